package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Live reads an object from the API server; nil if there is none.
func (o *Objects) Live(ctx context.Context, key object.Key) (*object.Object, error) {
	obj, err := o.request(ctx, key, o.Clients.raw.Get())
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return obj, err
}

// WriteStatus replaces the status. It fails with a conflict if obj is not the latest version.
func (o *Objects) WriteStatus(ctx context.Context, obj *object.Object, status *v1alpha1.ObjectStatus) (*object.Object, error) {
	body, err := statusPatch(obj, status)
	if err != nil {
		return nil, err
	}
	return o.request(ctx, obj.Key(), o.Clients.raw.Patch(types.JSONPatchType).SubResource("status").Body(body))
}

// SetFinalizer adds or drops the operator's finalizer. It fails with a conflict if obj is not the latest version.
func (o *Objects) SetFinalizer(ctx context.Context, obj *object.Object, present bool) (*object.Object, error) {
	body, err := finalizerPatch(obj, present)
	if err != nil {
		return nil, err
	}
	return o.request(ctx, obj.Key(), o.Clients.raw.Patch(types.JSONPatchType).Body(body))
}

func (o *Objects) request(ctx context.Context, key object.Key, r *rest.Request) (*object.Object, error) {
	w := o.kind(key.Kind)
	if w == nil {
		return nil, apierrors.NewNotFound(Resource(key.Kind).GroupResource(), key.Name)
	}
	result := r.AbsPath("/apis", object.APIVersion).Namespace(key.Namespace).Resource(w.plural).Name(key.Name).
		Param("fieldManager", FieldManager).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	return object.Decode(body)
}

// KindTerminating asks the API server whether a kind's CRD is being deleted, or is gone.
func (o *Objects) KindTerminating(ctx context.Context, kind string) (bool, error) {
	w := o.kind(kind)
	if w == nil {
		return true, nil
	}
	crd, err := o.Clients.Metadata.Resource(crdResource).Get(ctx, CRDName(w.plural), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("read the CRD of %s: %w", kind, err)
	}
	return crd.DeletionTimestamp != nil || crd.UID != w.crd, nil
}

// Warn records a Warning about an object.
type Warn func(obj *object.Object, reason, message string)

// PatchStatus replaces the status of a ModelDefinition or CloudFormationTemplate, if it differs. If obj is not the
// latest version it does nothing, as the watch is about to bring that one.
func PatchStatus[S any](ctx context.Context, c *Clients, warn Warn, plural string, obj *unstructured.Unstructured, status *S) error {
	if before, _ := StatusOf[S](obj); equality.Semantic.DeepEqual(before, status) {
		return nil
	}
	err := ReplaceStatus(ctx, c, plural, obj, status)
	if message, refused := StatusRefusal(err); refused {
		about := metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
		warn(&object.Object{Kind: obj.GetKind(), ObjectMeta: about}, v1alpha1.ReasonStatusRefused, message)
	}
	return ignoreOutOfDate(err)
}

// ReplaceStatus writes the status of an object that runs no stack. It fails with a conflict if obj is not the latest version.
func ReplaceStatus[S any](ctx context.Context, c *Clients, plural string, obj metav1.Object, status *S) error {
	body, err := statusPatch(obj, status)
	if err != nil {
		return err
	}
	_, err = c.Dynamic.Resource(Resource(plural)).Namespace(obj.GetNamespace()).
		Patch(ctx, obj.GetName(), types.JSONPatchType, body, metav1.PatchOptions{FieldManager: FieldManager}, "status")
	return err
}

// PatchFinalizer adds or drops the finalizer of a ModelDefinition, on the same terms.
func PatchFinalizer(ctx context.Context, c *Clients, plural string, obj metav1.Object, present bool) error {
	body, err := finalizerPatch(obj, present)
	if err != nil {
		return err
	}
	_, err = c.Dynamic.Resource(Resource(plural)).Patch(ctx, obj.GetName(), types.JSONPatchType, body, metav1.PatchOptions{FieldManager: FieldManager})
	return ignoreOutOfDate(err)
}

func ignoreOutOfDate(err error) error {
	if IsConflictOrNotFound(err) {
		return nil
	}
	return err
}

// IsConflictOrNotFound reports whether a write met a newer version of its object, or none.
func IsConflictOrNotFound(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err)
}

// IsTooLarge reports whether the API server or etcd had no room for a write. etcd's refusals come as plain 500s.
func IsTooLarge(err error) bool {
	return err != nil && (apierrors.IsRequestEntityTooLargeError(err) ||
		strings.Contains(err.Error(), "request is too large") || strings.Contains(err.Error(), "message larger than max"))
}

// StatusRefusal words a write of status that the API server has answered with no, for an Event.
func StatusRefusal(err error) (message string, refused bool) {
	if !errors.As(err, new(*apierrors.StatusError)) || IsConflictOrNotFound(err) {
		return "", false
	}
	next := "Check the operator's RBAC rights and any admission policy; it keeps trying."
	if IsTooLarge(err) {
		next = fmt.Sprintf("An object with its status may take %d bytes; make the spec smaller.", object.MaxSize)
	}
	return fmt.Sprintf("The API server refused the status, so it may be out of date: %v. %s", err, next), true
}

// StatusOf decodes the status of an object that runs no stack.
func StatusOf[S any](u *unstructured.Unstructured) (*S, error) {
	status := new(S)
	fields, _ := u.Object["status"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, status); err != nil {
		return nil, fmt.Errorf("decode the status of %s: %w", u.GetName(), err)
	}
	return status, nil
}

func statusPatch[S any](obj metav1.Object, status S) ([]byte, error) {
	return guardedPatch(obj, "/status", status)
}

func finalizerPatch(obj metav1.Object, present bool) ([]byte, error) {
	finalizers := slices.DeleteFunc(append([]string{}, obj.GetFinalizers()...), func(f string) bool { return f == v1alpha1.Finalizer })
	if present {
		finalizers = append(finalizers, v1alpha1.Finalizer)
	}
	return guardedPatch(obj, "/metadata/finalizers", finalizers)
}

// guardedPatch sets one path and leaves the spec alone. Writing the resource version makes it a precondition.
func guardedPatch[V any](obj metav1.Object, path string, value V) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", path, err)
	}
	return fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":%q,"value":%s}]`,
		obj.GetResourceVersion(), path, encoded), nil
}
