package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aws-operator/aws-operator/internal/controller/resource"
	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/notify"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/policy"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	rivalName = "staging"
	oneOwner  = "a stack has one owner among two clusters"
)

var rivalTheme = theme{
	name: "two clusters", weight: 2, actions: slices.Concat(without(actions, "move namespace"), rivalActions), alwaysOpens: true,
	effects: []string{"taken by the other cluster", "taken back", "other cluster refused"},
	corners: map[string]corner{
		"the stack is handed over":    {"taken by the other cluster", []step{then("create", 1, 0), at("rival", 1, 0, 4*tick), then("resize", 1, 0)}},
		"it is handed over, and back": {"taken back", []step{then("create", 0, 0), then("rival", 0, 0), then("take back", 0, 0)}},
		"the other may not adopt":     {"other cluster refused", []step{then("create", 1, 0), then("rival", 1, 3), then("rival deletes", 1, 0), then("rival", 1, 3)}},
	},
}

var rivalActions = []action{
	{"rival", 14, true, (*world).applyInRival},
	{"rival deletes", 3, true, func(w *world, s *subject, _ int) {
		if obj := w.rival.get(s.key); obj != nil && !obj.Deleting() {
			next := *obj
			next.DeletionTimestamp = &metav1.Time{Time: w.now}
			w.rival.put(next)
		}
	}},
	{"take back", 8, false, editing(func(s *spec, by int) {
		s.Stack.Adopt, s.Stack.AdoptFromCluster = true, pick(by, rivalName, rivalName, "")
	})},
}

// rival is another cluster with a real operator, which polls and meets no trap. Its user approves every plan, and
// stops adopting once that has worked. To the first cluster it is an outsider.
type rival struct {
	// The first cluster stands in for the Events, and for the inputs that no spec here reads.
	*cluster
	clock      *simClock
	cancel     context.CancelFunc
	controller *resource.Controller
	objects    map[object.Key]*object.Object
	changed    []object.Key
	current    *subject
	// misled is true if the reconcile could not check its read against the stack's events.
	misled bool
}

func startRival(w *world) *rival {
	v := &rival{cluster: w.cluster, clock: &simClock{w: w}, objects: map[object.Key]*object.Object{}}
	ctx, cancel := context.WithCancel(context.Background())
	kinds, scheduler := editions[w.edition], &schedule.Scheduler{Clock: v.clock}
	r := &resource.Reconciler{
		Options: resource.Options{Flags: policy.Flags{Cluster: rivalName, Region: regions[0], AllowAdoption: true}},
		Clock:   v.clock, Kinds: kinds, Index: registry.NewIndex(kinds, object.Scope{Cluster: rivalName}), Cloud: newProvider(v, cloudClock{w: w}, nil),
		Store: v, Sources: v, Recorder: v, Publisher: v, Guardrails: v,
	}
	r.Notifier = notify.NewStackWatcher(ctx, notify.Options{Cluster: rivalName, SyncPeriod: syncPeriod}, scheduler, r.Index, r)
	v.cancel, v.controller = cancel, resource.NewController(r, scheduler, 1, func(ctx context.Context, key object.Key) (schedule.Result, error) {
		w.countReconcile()
		v.current, v.misled = w.subjectOf(key), false
		return r.Reconcile(ctx, key)
	})
	scheduler.Start(ctx)
	return v
}

// applyInRival creates or edits the subject's namesake in the other cluster.
func (w *world) applyInRival(s *subject, by int) {
	if w.rival == nil {
		w.rival = startRival(w)
	}
	obj := object.Object{Kind: s.key.Kind, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: s.key.Name, UID: types.UID(w.cluster.nextVersion())}}
	if old := w.rival.get(s.key); old != nil {
		obj = *old
	}
	next := spec{Size: 25 + by/4, Flavor: s.last.Flavor, Extra: s.last.Extra}
	if next.Stack.Name = s.stackName; by%4 != 3 {
		next.Stack.Adopt, next.Stack.AdoptFromCluster = true, clusterName
	}
	w.rival.apply(obj, next)
}

func (v *rival) get(key object.Key) *object.Object {
	if v == nil {
		return nil
	}
	return v.objects[key]
}

func (v *rival) apply(obj object.Object, next spec) {
	obj.Generation, obj.Spec, obj.Options = obj.Generation+1, must(json.Marshal(next)), next.Stack
	v.put(obj)
}

// stopAdopting ends a handover. Two clusters that both go on adopting take the stack from each other for ever.
func (v *rival) stopAdopting(key object.Key) {
	if obj := v.get(key); obj != nil && obj.Options.Adopt {
		next := specOf(obj)
		next.Stack.Adopt, next.Stack.AdoptFromCluster = false, ""
		v.apply(*obj, next)
	}
}

func (v *rival) put(obj object.Object) *object.Object {
	obj.ResourceVersion = v.nextVersion()
	if v.objects[obj.Key()], v.changed = &obj, append(v.changed, obj.Key()); obj.Deleting() && len(obj.Finalizers) == 0 {
		delete(v.objects, obj.Key())
	}
	return &obj
}

// work does all that is due now.
func (v *rival) work() {
	for busy := true; busy && v.w.aborted == nil; busy = v.clock.step() || len(v.changed) > 0 {
		changed := v.changed
		v.changed = nil
		for _, key := range changed {
			obj := v.objects[key]
			v.controller.ObjectChanged(key, obj)
			if obj == nil {
				continue
			}
			if obj.Ready() && obj.Options.Adopt {
				v.stopAdopting(key)
			} else if plan := obj.Status.Plan; plan != nil && plan.ID != obj.Annotations[v1alpha1.AnnotationApprove] {
				approved := *obj
				approved.Annotations = map[string]string{v1alpha1.AnnotationApprove: plan.ID}
				v.put(approved)
			}
		}
	}
}

func (v *rival) Live(_ context.Context, key object.Key) (*object.Object, error) {
	return v.objects[key], nil
}

func (v *rival) WriteStatus(_ context.Context, obj *object.Object, status *v1alpha1.ObjectStatus) (*object.Object, error) {
	return v.write(obj, func(next *object.Object) { next.Status = asStored(must(json.Marshal(status))) })
}

func (v *rival) SetFinalizer(_ context.Context, obj *object.Object, present bool) (*object.Object, error) {
	return v.write(obj, func(next *object.Object) {
		if next.Finalizers = nil; present {
			next.Finalizers = []string{v1alpha1.Finalizer}
		}
	})
}

func (v *rival) write(obj *object.Object, edit func(*object.Object)) (*object.Object, error) {
	current := v.objects[obj.Key()]
	if current == nil || current.ResourceVersion != obj.ResourceVersion {
		return nil, apierrors.NewConflict(schema.GroupResource{}, obj.Name, errors.New("the object has been modified"))
	}
	next := *current
	edit(&next)
	v.w.activity++
	return v.put(next), nil
}

func (*rival) Sync(context.Context, *object.Object, []model.Publication) []error { return nil }

func (*rival) Current() (guardrail.Set, error) { return nil, nil }

// RoundTrip judges the other operator's calls, and counts them as an outsider's.
func (v *rival) RoundTrip(req *http.Request) (*http.Response, error) {
	w, c := v.w, v.w.readCall(req)
	if !c.mutates() {
		response := must(w.aws.RoundTrip(req))
		w.logf("  %s from %s: %s", c.action, rivalName, response.Status)
		v.misled = v.misled || c.action == "DescribeStackEvents" && response.StatusCode == http.StatusForbidden && v.current.mayStepBack
		return response, nil
	}
	st := w.stackIn(c.at, c.Get("StackName"))
	if st != nil && c.action != "CreateStack" {
		w.require(st.Tags["ClusterName"] == rivalName || v.objects[v.current.key].Options.Adopt || v.misled, oneOwner,
			"%s from %s, to a stack with the tags %v", c.action, rivalName, st.Tags)
	}
	response := must(w.aws.RoundTrip(req))
	w.logf("  %s from %s for %s: %s", c.action, rivalName, v.current.key.Name, response.Status)
	switch {
	case response.StatusCode != http.StatusOK:
	case strings.HasSuffix(c.action, "ChangeSet") && c.action != "ExecuteChangeSet":
		v.current.forgotten++
	default:
		w.count("taken by the other cluster", v.current.owns(st))
		w.noteTampering(v.current)
	}
	w.mail.collect()
	return response, nil
}

// judge compares what the other cluster says of the subject's stack with its tags.
func (v *rival) judge(s *subject) {
	obj := v.get(s.key)
	if obj == nil {
		return
	}
	st := v.w.stack(s)
	theirs := st != nil && st.Tags["ClusterName"] == rivalName
	v.w.require(!obj.Ready() || theirs, oneOwner, "%s is Ready in %s, without its stack", s.key, rivalName)
	v.w.count("other cluster refused", obj.ReadyReason() == v1alpha1.ReasonNotOwned)
}

func (v *rival) stop() {
	if v != nil {
		v.cancel()
	}
}
