// Package kube is the operator's view of the cluster: lean caches for kinds that come and go at run time, and
// writes that carry their preconditions. It holds no rules.
package kube

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// FieldManager names the operator in managedFields and as the source of Events.
const FieldManager = "aws-operator"

// Clients are the API clients, which share one connection.
type Clients struct {
	Core     corev1client.CoreV1Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	// raw spares the hot path a trip through unstructured maps.
	raw rest.Interface
}

// NewClients builds the clients. It makes no call.
func NewClients(config *rest.Config) (*Clients, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("build the Kubernetes client: %w", err)
	}
	c := &Clients{}
	if c.Core, err = corev1client.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, fmt.Errorf("build the core client: %w", err)
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, fmt.Errorf("build the metadata client: %w", err)
	}
	if c.raw, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(config), httpClient); err != nil {
		return nil, fmt.Errorf("build the dynamic client: %w", err)
	}
	c.Dynamic = dynamic.New(c.raw)
	return c, nil
}

// Resource returns the resource of one of the operator's kinds.
func Resource(plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: v1alpha1.GroupName, Version: v1alpha1.Version, Resource: plural}
}

// ListWatcher is the part of a typed, dynamic or metadata client that an informer needs.
type ListWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Selector narrows an informer. The zero value takes everything.
type Selector struct{ Labels, Fields string }

// NewInformer returns an informer that keeps each object as shape returns it; a nil shape only slims it.
func NewInformer[L runtime.Object](client ListWatcher[L], example runtime.Object, selector Selector, shape cache.TransformFunc, indexers cache.Indexers) cache.SharedIndexInformer {
	narrow := func(o metav1.ListOptions) metav1.ListOptions {
		o.LabelSelector, o.FieldSelector = selector.Labels, selector.Fields
		return o
	}
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, narrow(o))
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return client.Watch(ctx, narrow(o))
		},
	}, example, 0, indexers)
	if shape == nil {
		shape = slim
	}
	// Both fail only on an informer that has started.
	_ = informer.SetTransform(shape)
	_ = informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
		// A CRD is not served for a moment after it is created.
		if apierrors.IsNotFound(err) {
			logr.FromContextOrDiscard(ctx).V(1).Info("A kind is not served yet", "error", err)
			return
		}
		cache.DefaultWatchErrorHandler(ctx, r, err)
	})
	return informer
}

func slim(item any) (any, error) {
	if meta, ok := item.(metav1.Object); ok {
		object.Slim(meta)
	}
	return item, nil
}

// OnChange calls handle with each object's state before and after a change; the zero T stands for "absent".
// The result reports whether handle has seen the first listing.
func OnChange[T any](informer cache.SharedIndexInformer, handle func(before, after T)) cache.InformerSynced {
	cast := func(item any) T {
		if gone, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = gone.Obj
		}
		typed, _ := item.(T)
		return typed
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { handle(cast(nil), cast(item)) },
		UpdateFunc: func(before, after any) { handle(cast(before), cast(after)) },
		DeleteFunc: func(item any) { handle(cast(item), cast(nil)) },
	})
	if err != nil {
		// Only a stopped informer refuses, and that one will never sync.
		return func() bool { return false }
	}
	return registration.HasSynced
}

// Cached returns an informer's object, or the zero T. namespace is empty for a cluster-scoped one.
func Cached[T any](informer cache.SharedIndexInformer, namespace, name string) T {
	item, _, _ := informer.GetStore().GetByKey(cache.NewObjectName(namespace, name).String())
	typed, _ := item.(T)
	return typed
}

// Indexed returns an informer's objects that have a value in an index.
func Indexed[T any](informer cache.SharedIndexInformer, index, value string) []T {
	// ByIndex fails only for an index that was never declared.
	items, _ := informer.GetIndexer().ByIndex(index, value)
	return Typed[T](items)
}

// Typed casts what a store lists.
func Typed[T any](items []any) []T {
	typed := make([]T, 0, len(items))
	for _, item := range items {
		if t, ok := item.(T); ok {
			typed = append(typed, t)
		}
	}
	return typed
}
