package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/object"
)

// listDeadline is how long a first listing may take before it counts as failed. It goes on all the same.
const listDeadline = 30 * time.Second

// ListWatcher is the part of a typed, dynamic or metadata client that an informer needs.
type ListWatcher[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Selector narrows an informer. The zero value takes everything.
type Selector struct{ Labels, Fields string }

// Informer is an informer that can say why it does not work, so that nobody has to wait for it in vain.
type Informer struct {
	// Name is what it watches.
	Name     string
	shared   cache.SharedIndexInformer
	handlers []cache.DoneChecker

	mu     sync.Mutex
	listed bool
	err    error
	// hopeless is true once waiting for the first listing makes no sense.
	hopeless bool
	changed  func()
}

// NewInformer returns an informer that keeps each object as shape returns it; a nil shape only slims it.
func NewInformer[L runtime.Object](name string, client ListWatcher[L], example runtime.Object, selector Selector, shape cache.TransformFunc, indexers cache.Indexers) *Informer {
	i := &Informer{Name: name}
	narrow := func(o metav1.ListOptions) metav1.ListOptions {
		o.LabelSelector, o.FieldSelector = selector.Labels, selector.Fields
		return o
	}
	i.shared = cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, narrow(o))
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			w, err := client.Watch(ctx, narrow(o))
			if listed, _ := i.State(); listed && err == nil {
				i.report(true, false, nil)
			}
			return w, err
		},
	}, example, 0, indexers)
	if shape == nil {
		shape = slim
	}
	// Both fail only on an informer that has started.
	_ = i.shared.SetTransform(shape)
	_ = i.shared.SetWatchErrorHandlerWithContext(func(ctx context.Context, _ *cache.Reflector, err error) {
		// A CRD is not served for a moment after it is created.
		if ctx.Err() == nil && !apierrors.IsNotFound(err) {
			i.report(false, apierrors.IsForbidden(err) || errors.Is(err, errNamesRefused), err)
		}
	})
	return i
}

func slim(item any) (any, error) {
	if meta, ok := item.(metav1.Object); ok {
		object.Slim(meta)
	}
	return item, nil
}

// Start runs the informer until ctx ends. changed is called whenever State or Settled has something new to say.
func (i *Informer) Start(ctx context.Context, clock clock.WithDelayedExecution, changed func()) {
	i.changed = changed
	go i.shared.RunWithContext(ctx)
	go func() {
		late := clock.AfterFunc(listDeadline, func() {
			if listed, err := i.State(); !listed {
				i.report(false, true, cmp.Or(err, fmt.Errorf("the API server has not listed %s in %s", i.Name, listDeadline)))
			}
		})
		defer late.Stop()
		if cache.WaitFor(ctx, "", append(i.handlers, i.shared.HasSyncedChecker())...) {
			i.report(true, false, nil)
		}
	}()
}

// State reports whether the handlers have seen the first listing, and why the informer does not work now.
func (i *Informer) State() (listed bool, err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.listed, i.err
}

// Settled reports whether the first listing has succeeded, been refused or missed its deadline.
func (i *Informer) Settled() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.listed || i.hopeless
}

func (i *Informer) report(listed, hopeless bool, err error) {
	i.mu.Lock()
	isNews := listed && !i.listed || hopeless && !i.hopeless || fmt.Sprint(err) != fmt.Sprint(i.err)
	i.listed, i.hopeless, i.err = i.listed || listed, i.hopeless || hopeless, err
	i.mu.Unlock()
	if isNews {
		i.changed()
	}
}

// OnChange calls handle with each object's state before and after a change; the zero T stands for "absent".
// It must be called before Start.
func OnChange[T any](i *Informer, handle func(before, after T)) {
	cast := func(item any) T {
		if gone, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = gone.Obj
		}
		typed, _ := item.(T)
		return typed
	}
	// Only an informer that has stopped refuses a handler.
	registration, _ := i.shared.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { handle(cast(nil), cast(item)) },
		UpdateFunc: func(before, after any) { handle(cast(before), cast(after)) },
		DeleteFunc: func(item any) { handle(cast(item), cast(nil)) },
	})
	i.handlers = append(i.handlers, registration.HasSyncedChecker())
}

// Cached returns an informer's object, or the zero T. namespace is empty for a cluster-scoped one.
func Cached[T any](i *Informer, namespace, name string) T {
	item, _, _ := i.shared.GetStore().GetByKey(cache.NewObjectName(namespace, name).String())
	typed, _ := item.(T)
	return typed
}

// All returns an informer's objects.
func All[T any](i *Informer) []T { return typed[T](i.shared.GetStore().List()) }

// Indexed returns an informer's objects that have a value in an index.
func Indexed[T any](i *Informer, index, value string) []T {
	// ByIndex fails only for an index that was never declared.
	items, _ := i.shared.GetIndexer().ByIndex(index, value)
	return typed[T](items)
}

func typed[T any](items []any) []T {
	all := make([]T, 0, len(items))
	for _, item := range items {
		if t, ok := item.(T); ok {
			all = append(all, t)
		}
	}
	return all
}
