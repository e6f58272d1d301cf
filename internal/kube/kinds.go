package kube

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/aws-operator/aws-operator/internal/object"
)

// schemaSettling is how long the API servers are given to take up a CRD's new schema.
const schemaSettling = 5 * time.Second

// watchedKind is replaced, never changed.
type watchedKind struct {
	plural string
	crd    types.UID
	// schema is the CRD's generation. stale is true while the informer dates from an earlier one.
	schema   int64
	stale    bool
	informer cache.SharedIndexInformer
	stop     context.CancelFunc
}

// Watch caches a kind, and keeps the cache in step with its CRD. Calls must not overlap.
func (o *Objects) Watch(ctx context.Context, kind, plural string, crd metav1.Object) {
	o.mu.Lock()
	current := o.kinds[kind]
	known := current != nil && current.crd == crd.GetUID()
	if known && current.schema != crd.GetGeneration() {
		stale := *current
		stale.schema, stale.stale = crd.GetGeneration(), true
		o.kinds[kind] = &stale
		go o.rewatch(ctx, kind, &stale)
	}
	o.mu.Unlock()
	if known {
		return
	}
	o.Unwatch(plural)
	w := o.start(ctx, watchedKind{plural: plural, crd: crd.GetUID(), schema: crd.GetGeneration()})
	o.mu.Lock()
	o.kinds[kind] = w
	o.mu.Unlock()
	OnChange(w.informer, o.changed)
}

func (o *Objects) start(ctx context.Context, w watchedKind) *watchedKind {
	w.informer = NewInformer(lister{o.clients, w.plural, o.scope.Namespace}, &unstructured.Unstructured{}, Selector{}, compact, o.indexers())
	ctx, w.stop = context.WithCancel(ctx)
	go w.informer.RunWithContext(ctx)
	return &w
}

// rewatch lists a kind afresh. A watch opened under the old schema has the new fields pruned from its events,
// and resuming it would never bring them back: an edit that set one would be lost.
func (o *Objects) rewatch(ctx context.Context, kind string, stale *watchedKind) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(schemaSettling):
	}
	fresh := o.start(ctx, watchedKind{plural: stale.plural, crd: stale.crd, schema: stale.schema})
	cache.WaitForCacheSync(ctx.Done(), func() bool { return o.kind(kind) != stale || fresh.informer.HasSynced() })
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.kinds[kind] != stale {
		fresh.stop()
		return
	}
	stale.stop()
	o.kinds[kind] = fresh
	OnChange(fresh.informer, o.changed)
}

// Stale reports whether a kind's cached objects may lack fields that its CRD has just gained.
func (o *Objects) Stale(kind string) bool {
	w := o.kind(kind)
	return w != nil && w.stale
}

// Unwatch stops caching a kind, and reports what was left of it as gone.
func (o *Objects) Unwatch(plural string) {
	var left []*object.Object
	o.mu.Lock()
	for kind, w := range o.kinds {
		if w.plural == plural {
			w.stop()
			delete(o.kinds, kind)
			left = Typed[*object.Object](w.informer.GetStore().List())
		}
	}
	o.mu.Unlock()
	for _, obj := range left {
		o.changed(obj, nil)
	}
}
