package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// cluster is an API server and the operator's cache of it, which a slow watch can leave behind.
type cluster struct {
	w              *world
	version        int
	stored, cached map[object.Key]*object.Object
	// unseen are the changes that the watch has yet to deliver, which it does not before frozenUntil.
	unseen      []change
	frozenUntil time.Time
	// secret is the one Secret; nil while it is deleted.
	secret                       *corev1.Secret
	guardrails, cachedGuardrails rails
	// tenancy and region are the namespace's annotations, and labels are its labels.
	tenancy
	region    string
	labels    map[string]string
	published map[object.Key][]model.Publication
}

// change is a watch event. obj is nil for a removal, and for the Secret, the namespace and the Guardrails.
type change struct {
	key        object.Key
	obj        *object.Object
	guardrails rails
}

var secretKey = object.Key{Kind: object.KindSecret, Namespace: namespace, Name: "password"}

func (c *cluster) nextVersion() string {
	c.version++
	return strconv.Itoa(c.version)
}

// put stores a new version of an object, or removes one that waited for its last finalizer.
func (c *cluster) put(obj object.Object) *object.Object {
	obj.ResourceVersion = c.nextVersion()
	if obj.Deleting() && len(obj.Finalizers) == 0 {
		c.remove(obj.Key())
		return &obj
	}
	c.stored[obj.Key()] = &obj
	c.unseen = append(c.unseen, change{key: obj.Key(), obj: &obj})
	return &obj
}

func (c *cluster) remove(key object.Key) {
	delete(c.stored, key)
	delete(c.published, key)
	c.unseen = append(c.unseen, change{key: key})
}

// deliver brings the cache up to date, and tells changed of each step, with the Guardrails as they were before.
func (c *cluster) deliver(changed func(next change, before rails)) {
	if c.w.now.Before(c.frozenUntil) {
		return
	}
	for _, next := range c.unseen {
		before := c.cachedGuardrails
		if c.cached[next.key] = next.obj; next.key == guardrailsKey {
			c.cachedGuardrails = next.guardrails
		}
		if source := c.w.subjects[0]; next.key == source.key && next.obj == nil && source.goneSince.IsZero() {
			source.goneSince = c.w.now
		}
		changed(next, before)
	}
	c.unseen = nil
}

// all returns the cached objects in a fixed order.
func (c *cluster) all() (objects []*object.Object) {
	for _, s := range c.w.subjects {
		if obj := c.cached[s.key]; obj != nil {
			objects = append(objects, obj)
		}
	}
	return objects
}

func (c *cluster) Stale(string) bool { return false }

func (c *cluster) KindTerminating(context.Context, string) (bool, error) { return false, nil }

func (c *cluster) Live(_ context.Context, key object.Key) (*object.Object, error) {
	if err := c.w.reach(point{name: "reading the object"}); err != nil {
		return nil, err
	}
	if current := &c.w.current; current.subject != nil && current.subject.key == key && c.stored[key] != nil {
		// A trap may have edited or created it since the reconcile began.
		current.authority = c.stored[key]
		if !current.looked && !current.lostWrite {
			c.w.noteDependencies(current.subject)
		}
	}
	return c.stored[key], nil
}

func (c *cluster) WriteStatus(_ context.Context, obj *object.Object, status *v1alpha1.ObjectStatus) (*object.Object, error) {
	text := must(json.Marshal(status))
	c.w.checkSecrecy("status", string(text))
	return c.write(obj, "writing status", func(next *object.Object) {
		next.Status = asStored(text)
		c.w.checkStatus(next)
	})
}

// asStored goes through JSON, to lose what the API server would, such as fractions of a second.
func asStored(text []byte) (status v1alpha1.ObjectStatus) {
	check(json.Unmarshal(text, &status))
	return status
}

func (c *cluster) SetFinalizer(_ context.Context, obj *object.Object, present bool) (*object.Object, error) {
	return c.write(obj, "writing the finalizer", func(next *object.Object) {
		if next.Finalizers = []string{v1alpha1.Finalizer}; !present {
			next.Finalizers = nil
			c.w.checkRelease(next)
		}
	})
}

func (c *cluster) write(obj *object.Object, what string, edit func(*object.Object)) (*object.Object, error) {
	if err := c.w.reachWrite(what); err != nil {
		return nil, err
	}
	c.w.activity++
	current := c.stored[obj.Key()]
	c.w.current.authority = current
	switch {
	case current == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{}, obj.Name)
	case current.ResourceVersion != obj.ResourceVersion:
		c.w.logf("    conflict %s", what)
		c.w.tally["conflict"]++
		c.w.current.lostWrite = true
		return nil, apierrors.NewConflict(schema.GroupResource{}, obj.Name, errors.New("the object has been modified"))
	}
	next := *current
	edit(&next)
	if !slices.Equal(next.Finalizers, current.Finalizers) || !reflect.DeepEqual(&next.Status, &current.Status) {
		if next.Status.Drift != nil && reflect.DeepEqual(withoutDrift(next.Status), withoutDrift(current.Status)) {
			// An object at rest still records its drift checks.
			c.w.activity--
		} else if c.w.current.subject.planMade && onlyLearnsChangeSetID(current.Status, next.Status) {
			// The look after a restart can be the first to find a former leader's change set.
			c.w.activity--
		}
		current = c.put(next)
	}
	c.w.current.authority = current
	if err := c.w.reach(point{name: "after " + what}); err != nil {
		return nil, err
	}
	return current, nil
}

func (c *cluster) setRegion(region string) {
	c.region, c.unseen = region, append(c.unseen, change{key: namespaceKey})
}

func (c *cluster) CachedNamespace(string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{Labels: c.labels, Annotations: map[string]string{
		v1alpha1.AnnotationRegion: c.region, v1alpha1.AnnotationRoleARN: c.role, v1alpha1.AnnotationStackRoleARN: c.serviceRole,
		v1alpha1.AnnotationAllowImport: "*", v1alpha1.AnnotationAllowARNs: "plain,mint",
	}}
}

func (c *cluster) Namespace(_ context.Context, name string) (*metav1.ObjectMeta, error) {
	return c.CachedNamespace(name), nil
}

func (c *cluster) CreateSecret(context.Context, object.Key, map[string]string) error {
	panic("no spec of the campaign generates a Secret")
}

func (c *cluster) Secret(_ context.Context, key object.Key) (*corev1.Secret, error) {
	if err := c.w.reach(point{name: "reading the Secret"}); err != nil {
		return nil, err
	}
	if c.secret == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	c.w.current.password = c.password()
	return c.secret, nil
}

func (c *cluster) ConfigMap(_ context.Context, key object.Key) (*corev1.ConfigMap, error) {
	return nil, apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (c *cluster) Template(_ context.Context, key object.Key) (object.Template, error) {
	return object.Template{}, apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (c *cluster) password() string {
	if c.secret == nil {
		return ""
	}
	return string(c.secret.Data["value"])
}

// rotateSecret gives the Secret a value that it never had.
func (c *cluster) rotateSecret() {
	version := c.nextVersion()
	c.setSecret(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{UID: "secret", ResourceVersion: version, Labels: map[string]string{v1alpha1.LabelInput: "true"}},
		Data:       map[string][]byte{"value": []byte(version + marker + version + "x")},
	})
}

func (c *cluster) setSecret(secret *corev1.Secret) {
	for _, s := range c.w.subjects {
		if s.last.usesSecret() {
			s.inputs++
		}
	}
	c.secret, c.unseen = secret, append(c.unseen, change{key: secretKey})
}

func (c *cluster) Sync(_ context.Context, owner *object.Object, wanted []model.Publication) []error {
	if !c.w.formerActs {
		c.published[owner.Key()] = wanted
	}
	return nil
}

func (c *cluster) CreateMissing(context.Context, *object.Object, []model.Publication) error {
	return nil
}

func (c *cluster) MayWrite(context.Context, object.Key, object.Key) (bool, error) { return true, nil }

func (c *cluster) Stack(_ *object.Object, _ stack.Event, reason string) {
	c.w.checkSecrecy("a stack's Event", reason)
}

func (c *cluster) Event(_ *object.Object, _ bool, _, message string) {
	c.w.checkSecrecy("an Event", message)
}

func (c *cluster) Warn(obj *object.Object, reason, message string) {
	if reason == v1alpha1.ReasonDeleting {
		c.w.subjectOf(obj.Key()).warnedOfLoss = true
	}
	c.Event(obj, true, reason, message)
}

func (c *cluster) annotate(obj *object.Object, key, value string) {
	next := *obj
	next.Annotations = map[string]string{}
	maps.Copy(next.Annotations, obj.Annotations)
	next.Annotations[key] = value
	c.put(next)
}
