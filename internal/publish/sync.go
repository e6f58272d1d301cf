package publish

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/multimap"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// conflictRecheck is how soon a freed name is noticed; other people's Secrets and Services are not watched.
const conflictRecheck = 10 * time.Second

type item[T any] interface {
	comparable
	metav1.Object
	runtime.Object
	DeepCopy() T
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

type client[T any, L runtime.Object] interface {
	kube.ListWatcher[L]
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// kind publishes one kind of Kubernetes object. field is its name under spec.stack.publish.
type kind[T item[T], L runtime.Object] struct {
	name, field string
	blank       T
	fill        func(T, model.Publication)
	publishers  func(object.Key) []object.Key
	client      func(namespace string) client[T, L]
	informer    *kube.Informer

	mu sync.Mutex
	// names has the names of what each object has published.
	names multimap.Map[object.Key, string]
}

// ownerOf leaves out the owner's UID, so that an object restored from a backup takes its own back. It has no name
// if none of the operator's objects is the controller.
func ownerOf(published metav1.Object) object.Key {
	ref := metav1.GetControllerOfNoCopy(published)
	if ref == nil || ref.APIVersion != object.APIVersion {
		return object.Key{}
	}
	return object.Key{Kind: ref.Kind, Namespace: published.GetNamespace(), Name: ref.Name}
}

func (k *kind[T, L]) sync(ctx context.Context, owner *object.Object, wanted []model.Publication) []error {
	var errs []error
	for _, have := range k.ownedBy(owner.Key()) {
		if !slices.ContainsFunc(wanted, func(p model.Publication) bool { return p.Kind == k.name && p.Name == have.name }) {
			errs = append(errs, k.prune(ctx, k.unpack(have)))
		}
	}
	for _, p := range wanted {
		if p.Kind == k.name {
			errs = append(errs, k.apply(ctx, owner, p))
		}
	}
	return errs
}

func (k *kind[T, L]) prune(ctx context.Context, have T) error {
	uid, version := have.GetUID(), have.GetResourceVersion()
	err := k.client(have.GetNamespace()).Delete(ctx, have.GetName(),
		metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &version}})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete %s %s: %w", k.name, have.GetName(), err)
	}
	return nil
}

func (k *kind[T, L]) apply(ctx context.Context, owner *object.Object, p model.Publication) error {
	api := k.client(owner.Namespace)
	var absent T
	have := k.unpack(k.cached(owner.Namespace, p.Name))
	if have == absent {
		_, err := api.Create(ctx, k.shape(k.blank, owner, p), metav1.CreateOptions{FieldManager: kube.FieldManager})
		if !apierrors.IsAlreadyExists(err) {
			return k.explain("create", p, err)
		}
		if have, err = api.Get(ctx, p.Name, metav1.GetOptions{}); err != nil {
			return k.explain("read", p, err)
		}
	}
	if !k.belongsTo(owner.Key(), have) && !k.hasContentOf(have, p) {
		return k.conflict(have)
	}
	want := k.shape(have, owner, p)
	if k.name == object.KindSecret {
		// A new version of a Secret counts as an edit of all that read it, so the annotation alone is no reason to write.
		have = have.DeepCopy()
		have.SetAnnotations(want.GetAnnotations())
	}
	if equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	_, err := api.Update(ctx, want, metav1.UpdateOptions{FieldManager: kube.FieldManager})
	return k.explain("update", p, err)
}

func (k *kind[T, L]) createMissing(ctx context.Context, owner *object.Object, p model.Publication) error {
	if p.Kind != k.name || k.cached(owner.Namespace, p.Name) != nil {
		return nil
	}
	_, err := k.client(owner.Namespace).Create(ctx, k.shape(k.blank, owner, p), metav1.CreateOptions{FieldManager: kube.FieldManager})
	if apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err) {
		return nil
	}
	return k.explain("create", p, err)
}

// belongsTo goes by the controller. Backup tools and --cascade=orphan drop that, and then the annotation tells. The
// first release wrote none, so what it published belongs to the only object that wants its name.
func (k *kind[T, L]) belongsTo(owner object.Key, have T) bool {
	if metav1.GetControllerOfNoCopy(have) != nil {
		return ownerOf(have) == owner
	}
	if by, annotated := have.GetAnnotations()[v1alpha1.AnnotationPublishedBy]; annotated {
		return by == publishedBy(owner)
	}
	others := k.publishers(object.Key{Kind: k.name, Namespace: owner.Namespace, Name: have.GetName()})
	return isUnclaimed(have) && !slices.ContainsFunc(others, func(other object.Key) bool { return other != owner })
}

// hasContentOf settles between several objects that want a name: it goes to the one whose outputs are in it.
func (k *kind[T, L]) hasContentOf(have T, p model.Publication) bool {
	filled := have.DeepCopy()
	k.fill(filled, p)
	return isUnclaimed(have) && equality.Semantic.DeepEqual(have, filled)
}

// isUnclaimed is true for what was published, and does not say by whom.
func isUnclaimed(have metav1.Object) bool {
	return have.GetLabels()[v1alpha1.LabelPublished] == "true" && metav1.GetControllerOfNoCopy(have) == nil &&
		have.GetAnnotations()[v1alpha1.AnnotationPublishedBy] == ""
}

func publishedBy(owner object.Key) string { return owner.Kind + "/" + owner.Name }

func (k *kind[T, L]) mayWrite(ctx context.Context, owner, published object.Key) (bool, error) {
	if published.Kind != k.name {
		return false, nil
	}
	have, err := k.client(published.Namespace).Get(ctx, published.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return err == nil && k.belongsTo(owner, have), err
}

// shape returns a copy of base with the wanted content. Other people's labels and annotations stay.
func (k *kind[T, L]) shape(base T, owner *object.Object, p model.Publication) T {
	want := base.DeepCopy()
	want.SetName(p.Name)
	want.SetLabels(labels.Merge(want.GetLabels(), labels.Set{v1alpha1.LabelPublished: "true"}))
	want.SetAnnotations(labels.Merge(want.GetAnnotations(), labels.Set{v1alpha1.AnnotationPublishedBy: publishedBy(owner.Key())}))
	others := slices.DeleteFunc(want.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.Controller != nil && *ref.Controller })
	want.SetOwnerReferences(append(others,
		metav1.OwnerReference{APIVersion: object.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID, Controller: new(true)}))
	k.fill(want, p)
	return want
}

func (k *kind[T, L]) explain(verb string, p model.Publication, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsInvalid(err):
		return &stack.Problem{Reason: v1alpha1.ReasonInvalidInput, Stalled: true,
			Message: fmt.Sprintf("Cannot publish: %v. Correct spec.stack.publish.%s.", err, k.field)}
	}
	return fmt.Errorf("%s %s %s: %w", verb, k.name, p.Name, err)
}

func (k *kind[T, L]) conflict(have T) error {
	whose := "is not this object's"
	if ref := metav1.GetControllerOfNoCopy(have); ref != nil {
		whose = "belongs to " + ref.Kind + "/" + ref.Name
	} else if by := have.GetAnnotations()[v1alpha1.AnnotationPublishedBy]; by != "" {
		whose = fmt.Sprintf("was published by %q", stack.Clip(by, 320))
	}
	return &stack.Problem{Reason: v1alpha1.ReasonPublishConflict, Stalled: true, Recheck: conflictRecheck, Message: fmt.Sprintf(
		"%s %s exists and %s, so it was left alone. Set spec.stack.publish.%s.name to another name, or delete that %[1]s.",
		k.name, have.GetName(), whose, k.field)}
}
