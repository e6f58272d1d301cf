package registry

import (
	"bytes"
	"cmp"
	"slices"

	"k8s.io/client-go/tools/cache"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// Index holds the objects of every kind, also those of other shards and unselected kinds: any may be referred to.
// What each reads is taken from its spec, so it is known before the object is reconciled and while it is deleted.
type Index struct {
	kinds *Registry
	// Scope says which objects are served here.
	Scope object.Scope
	store cache.ThreadSafeStore
}

type indexed struct {
	*object.Object
	// sources is what the spec reads under that kind's model, and published what it publishes.
	kind               *Kind
	sources, published []object.Key
	// shared are the sources that its peers refer to too.
	shared []object.Key
}

const (
	byStack       = "stack"
	byLocation    = "location"
	byFlight      = "flight"
	bySource      = "source"
	byPublished   = "published"
	byPredecessor = "predecessor"
)

// NewIndex returns an empty index.
func NewIndex(kinds *Registry, scope object.Scope) *Index {
	served := func(values func(*indexed) []string) cache.IndexFunc {
		return func(item any) ([]string, error) {
			if e, ok := item.(*indexed); ok && scope.Serves(e.Kind, e.Labels) {
				return values(e), nil
			}
			return nil, nil
		}
	}
	location := func(e *indexed, include bool) []string {
		if e.Status.Target == nil || !include {
			return nil
		}
		return []string{stack.LocationOf(e.Status.Target).String()}
	}
	return &Index{kinds: kinds, Scope: scope, store: cache.NewThreadSafeStore(cache.Indexers{
		byStack:    served(func(e *indexed) []string { return []string{e.StackName(scope.Cluster)} }),
		byLocation: served(func(e *indexed) []string { return location(e, true) }),
		byFlight:   served(func(e *indexed) []string { return location(e, stack.InFlight(&e.Status)) }),
		bySource: func(item any) ([]string, error) {
			e, _ := item.(*indexed)
			return names(e.sources), nil
		},
		byPublished: func(item any) ([]string, error) {
			e, _ := item.(*indexed)
			return names(e.published), nil
		},
		byPredecessor: func(item any) ([]string, error) {
			e, _ := item.(*indexed)
			if key, ok := e.Predecessor(); ok {
				return []string{key.String()}, nil
			}
			return nil, nil
		},
	}, cache.Indices{})}
}

func names(keys []object.Key) (all []string) {
	for _, key := range keys {
		all = append(all, key.String())
	}
	return all
}

// Put stores an object, or removes it if obj is nil, and returns the one that was there. Calls must not overlap.
func (x *Index) Put(key object.Key, obj *object.Object) (before *object.Object) {
	old := x.entry(key)
	if obj == nil {
		x.store.Delete(key.String())
		return old.Object
	}
	next := &indexed{Object: obj, kind: x.kinds.Get(key.Kind).Kind}
	// What an object refers to must still wait for it when its model has gone.
	if old.Object != nil && (old.kind == next.kind || next.kind == nil || next.kind.compile == nil) && bytes.Equal(old.Spec, obj.Spec) {
		next.sources, next.published, next.shared = old.sources, old.published, old.shared
	} else {
		x.readSpec(next)
	}
	x.store.Update(key.String(), next)
	return old.Object
}

// readSpec leaves an object whose model or spec is broken, even so that it panics, for its reconcile to report.
func (x *Index) readSpec(e *indexed) {
	defer func() { _ = recover() }()
	m, _ := e.kind.Model()
	if m == nil {
		return
	}
	for kind, name := range m.PublishedNames(e.Name, e.Options.Publish) {
		e.published = append(e.published, object.Key{Kind: kind, Namespace: e.Namespace, Name: name})
	}
	if spec, err := render.Parse(e.Object, m.Model, x.Scope.DefaultNamespace); err == nil {
		e.sources, e.shared = spec.Sources(), spec.SharedSources()
	}
}

func (x *Index) entry(key object.Key) indexed {
	item, _ := x.store.Get(key.String())
	if e, ok := item.(*indexed); ok {
		return *e
	}
	return indexed{}
}

// Get returns an object, served here or not; nil if there is none.
func (x *Index) Get(key object.Key) *object.Object { return x.entry(key).Object }

// Serves reports whether this instance reconciles the object.
func (x *Index) Serves(obj *object.Object) bool { return x.Scope.Serves(obj.Kind, obj.Labels) }

// Select returns the objects that match, served here or not.
func (x *Index) Select(match func(*object.Object) bool) []*object.Object {
	return objects(x.store.List(), match)
}

// ByStack returns the served objects whose stack has, or is about to have, that name.
func (x *Index) ByStack(name string) []*object.Object { return x.by(byStack, name) }

// At returns the served objects that are pinned to a location.
func (x *Index) At(at stack.Location) []*object.Object { return x.by(byLocation, at.String()) }

// CountAt is the length of At.
func (x *Index) CountAt(at stack.Location) int {
	keys, _ := x.store.IndexKeys(byLocation, at.String())
	return len(keys)
}

// InFlight returns the served objects in a location whose stack is at work.
func (x *Index) InFlight(at stack.Location) []*object.Object { return x.by(byFlight, at.String()) }

// Readers returns the served objects that read a source.
func (x *Index) Readers(source object.Key) []*object.Object { return x.by(bySource, source.String()) }

// Published returns the ConfigMap, Secret and Service that an object's spec publishes.
func (x *Index) Published(key object.Key) []object.Key { return x.entry(key).published }

// Publishers returns the objects, served here or not, whose specs publish a ConfigMap, Secret or Service.
func (x *Index) Publishers(published object.Key) (keys []object.Key) {
	items, _ := x.store.ByIndex(byPublished, published.String())
	for _, obj := range objects(items, func(*object.Object) bool { return true }) {
		keys = append(keys, obj.Key())
	}
	return keys
}

func (x *Index) by(index, value string) []*object.Object {
	// ByIndex fails only for an index that was never declared.
	items, _ := x.store.ByIndex(index, value)
	return objects(items, x.Serves)
}

// objects are sorted, so that the same state always leads to the same order of work.
func objects(items []any, match func(*object.Object) bool) []*object.Object {
	var found []*object.Object
	for _, item := range items {
		if e, ok := item.(*indexed); ok && match(e.Object) {
			found = append(found, e.Object)
		}
	}
	slices.SortFunc(found, func(a, b *object.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return found
}
