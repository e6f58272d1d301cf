package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/aws-operator/aws-operator/internal/object"
)

// lister lists and watches one kind. An API server that cannot stream a listing sends it whole, and as
// unstructured maps a large one would take several times the memory that the operator otherwise needs.
type lister struct {
	clients           *Clients
	plural, namespace string
}

func (l lister) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return l.clients.Dynamic.Resource(Resource(l.plural)).Namespace(l.namespace).Watch(ctx, options)
}

func (l lister) List(ctx context.Context, options metav1.ListOptions) (*internalversion.List, error) {
	result := l.clients.raw.Get().AbsPath("/apis", object.APIVersion).NamespaceIfScoped(l.namespace, l.namespace != "").Resource(l.plural).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		// A CRD is not served for a moment after it is created, and never if its names are taken.
		crd, _ := l.clients.CRD(ctx, l.plural)
		return nil, cmp.Or(NamesRefused(crd), err)
	} else if err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	var page struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []*listed       `json:"items"`
	}
	if err := json.Unmarshal(body, &page); err != nil {
		return nil, fmt.Errorf("list %s: %w", l.plural, err)
	}
	list := &internalversion.List{ListMeta: page.Metadata}
	for _, item := range page.Items {
		list.Items = append(list.Items, item)
	}
	return list, nil
}

// listed carries an object through an informer's listing, which takes only runtime.Objects.
type listed struct{ *object.Object }

func (l *listed) UnmarshalJSON(data []byte) (err error) {
	l.Object, err = object.Decode(data)
	return err
}

func (*listed) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject shares the object, as nobody changes one.
func (l *listed) DeepCopyObject() runtime.Object { return &listed{l.Object} }

// compact turns what is listed or watched into what is cached.
func compact(item any) (any, error) {
	switch item := item.(type) {
	case *listed:
		return item.Object, nil
	case *unstructured.Unstructured:
		return object.FromUnstructured(item)
	}
	return item, nil
}
