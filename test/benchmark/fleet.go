package main

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// writers is how many requests the benchmark has under way at the API server.
const writers = 4

// fleet is the user's side of a case: it creates objects, and notes when a watch first shows each one Ready.
type fleet struct {
	api client.WithWatch

	mu sync.Mutex
	// readyAt is by stack ID.
	readyAt map[string]time.Time
	first   *v1alpha1.SQSQueue
	// edited is set once an object is Ready after an edit.
	edited bool
	err    error
}

// watchFleet watches until ctx ends.
func watchFleet(ctx context.Context, api client.WithWatch) (*fleet, error) {
	var list v1alpha1.SQSQueueList
	if err := api.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("list the objects: %w", err)
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return api.Watch(ctx, &v1alpha1.SQSQueueList{}, &client.ListOptions{Raw: &o})
		},
	})
	if err != nil {
		return nil, fmt.Errorf("watch the objects: %w", err)
	}
	f := &fleet{api: api, readyAt: map[string]time.Time{}}
	go func() {
		for event := range watcher.ResultChan() {
			f.note(event)
		}
	}()
	return f, nil
}

func (f *fleet) note(event watch.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	queue, ok := event.Object.(*v1alpha1.SQSQueue)
	if !ok {
		f.err = fmt.Errorf("the watch failed: %v", event.Object)
		return
	}
	status := queue.Status
	if stalled := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled); stalled != nil {
		f.err = fmt.Errorf("%s is stalled: %s", queue.Name, stalled.Message)
	}
	if status.ObservedGeneration != queue.Generation || !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
		return
	}
	if _, seen := f.readyAt[status.StackID]; !seen {
		f.readyAt[status.StackID] = time.Now()
	}
	if f.first == nil {
		f.first = queue
	}
	f.edited = f.edited || queue.Generation > 1
}

// tally is the fleet at one moment.
type tally struct {
	ready  int
	first  *v1alpha1.SQSQueue
	edited bool
}

func (f *fleet) tally() (tally, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return tally{len(f.readyAt), f.first, f.edited}, f.err
}

func (f *fleet) readySince(stackID string) (time.Time, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	at, ok := f.readyAt[stackID]
	return at, ok
}

func (f *fleet) create(ctx context.Context, s scenario) error {
	return createAll(ctx, f.api, s.objects, func(i int) client.Object {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": world.APIVersion, "kind": "SQSQueue",
			"metadata": map[string]any{"namespace": metav1.NamespaceDefault, "name": fmt.Sprintf("queue-%05d", i)},
			"spec":     map[string]any{"visibilityTimeout": 60, "stack": map[string]any{"region": s.regionOf(i)}},
		}}
	})
}

func (f *fleet) edit(ctx context.Context, queue *v1alpha1.SQSQueue) error {
	return f.api.Patch(ctx, queue.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"visibilityTimeout":90}}`)))
}

// createClutter creates n Secrets and n ConfigMaps of 4 KiB that have nothing to do with the operator.
func createClutter(ctx context.Context, api client.Client, n int) error {
	data := map[string][]byte{"data": bytes.Repeat([]byte("x"), 4096)}
	return createAll(ctx, api, 2*n, func(i int) client.Object {
		name := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprintf("unrelated-%05d", i)}
		if i%2 == 0 {
			return &corev1.Secret{ObjectMeta: name, Data: data}
		}
		return &corev1.ConfigMap{ObjectMeta: name, BinaryData: data}
	})
}

func createAll(ctx context.Context, api client.Client, n int, object func(int) client.Object) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := range n {
		group.Go(func() error { return api.Create(ctx, object(i)) })
	}
	return group.Wait()
}
