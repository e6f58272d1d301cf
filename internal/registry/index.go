package registry

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/aws-operator/aws-operator/internal/multimap"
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

	mu sync.RWMutex
	// An entry keeps its address for as long as its object exists.
	entries map[object.Key]*indexed
	// These three have only the objects that are served here.
	byStack              multimap.Map[string, *indexed]
	byLocation, inFlight multimap.Map[stack.Location, *indexed]

	bySource, byPublished, byPredecessor multimap.Map[object.Key, *indexed]
}

type indexed struct {
	*object.Object
	// sources is what the spec reads under that kind's model, and published what it publishes.
	kind               *Kind
	sources, published []object.Key
	// shared are the sources that its peers refer to too.
	shared []object.Key
}

// NewIndex returns an empty index.
func NewIndex(kinds *Registry, scope object.Scope) *Index {
	return &Index{
		kinds: kinds, Scope: scope, entries: map[object.Key]*indexed{}, byStack: multimap.Map[string, *indexed]{},
		byLocation: multimap.Map[stack.Location, *indexed]{}, inFlight: multimap.Map[stack.Location, *indexed]{},
		bySource: multimap.Map[object.Key, *indexed]{}, byPublished: multimap.Map[object.Key, *indexed]{}, byPredecessor: multimap.Map[object.Key, *indexed]{},
	}
}

// Put stores an object, or removes it if obj is nil, and returns the one that was there. Calls must not overlap,
// and a stored object must never change: its keys are worked out from it again when it goes.
func (x *Index) Put(key object.Key, obj *object.Object) (before *object.Object) {
	old := x.entry(key)
	next := x.nextEntry(old, obj)
	had, has := x.keysOf(old.Object), x.keysOf(obj)

	x.mu.Lock()
	defer x.mu.Unlock()
	e := x.entries[key]
	if e == nil {
		e = &indexed{}
		x.entries[key] = e
	}
	if *e = next; obj == nil {
		delete(x.entries, key)
	}
	x.byStack.Move(e, had.stack, has.stack)
	x.byLocation.Move(e, had.location, has.location)
	x.inFlight.Move(e, had.flight, has.flight)
	x.byPredecessor.Move(e, had.predecessor, has.predecessor)
	x.bySource.Move(e, old.sources, next.sources)
	x.byPublished.Move(e, old.published, next.published)
	return old.Object
}

// nextEntry returns the entry of an object's next state.
func (x *Index) nextEntry(old indexed, obj *object.Object) (next indexed) {
	if obj == nil {
		return next
	}
	next.Object, next.kind = obj, x.kinds.Get(obj.Kind).Kind
	// What an object refers to must still wait for it when its model has gone.
	if old.Object != nil && (old.kind == next.kind || next.kind == nil || next.kind.compile == nil) && bytes.Equal(old.Spec, obj.Spec) {
		next.sources, next.published, next.shared = old.sources, old.published, old.shared
	} else {
		x.readSpec(&next)
	}
	return next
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

// indexKeys are the keys that need no model. Each list has one, or none.
type indexKeys struct {
	stack            []string
	location, flight []stack.Location
	predecessor      []object.Key
}

func (x *Index) keysOf(obj *object.Object) (keys indexKeys) {
	if obj == nil {
		return keys
	}
	if key, ok := obj.Predecessor(); ok {
		keys.predecessor = []object.Key{key}
	}
	if !x.Serves(obj) {
		return keys
	}
	keys.stack = []string{obj.StackName(x.Scope.Cluster)}
	if obj.Status.Target != nil {
		if keys.location = []stack.Location{stack.LocationOf(obj.Status.Target)}; stack.InFlight(&obj.Status) {
			keys.flight = keys.location
		}
	}
	return keys
}

func (x *Index) entry(key object.Key) indexed {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if e := x.entries[key]; e != nil {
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
	x.mu.RLock()
	all := objectsOf(slices.Collect(maps.Values(x.entries)))
	x.mu.RUnlock()
	return sorted(only(all, match))
}

// ByStack returns the served objects whose stack has, or is about to have, that name.
func (x *Index) ByStack(name string) []*object.Object { return lookUp(x, x.byStack, name) }

// At returns the served objects that are pinned to a location.
func (x *Index) At(at stack.Location) []*object.Object { return lookUp(x, x.byLocation, at) }

// CountAt is the length of At.
func (x *Index) CountAt(at stack.Location) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.byLocation[at])
}

// InFlight returns the served objects in a location whose stack is at work.
func (x *Index) InFlight(at stack.Location) []*object.Object { return lookUp(x, x.inFlight, at) }

// Readers returns the served objects that read a source.
func (x *Index) Readers(source object.Key) []*object.Object {
	return only(lookUp(x, x.bySource, source), x.Serves)
}

// Published returns the ConfigMap, Secret and Service that an object's spec publishes.
func (x *Index) Published(key object.Key) []object.Key { return x.entry(key).published }

// Publishers returns the objects, served here or not, whose specs publish a ConfigMap, Secret or Service.
func (x *Index) Publishers(published object.Key) (keys []object.Key) {
	for _, obj := range lookUp(x, x.byPublished, published) {
		keys = append(keys, obj.Key())
	}
	return keys
}

// lookUp returns the objects under any of the keys, each once.
func lookUp[K comparable](x *Index, index multimap.Map[K, *indexed], keys ...K) (found []*object.Object) {
	x.mu.RLock()
	for _, key := range keys {
		found = append(found, objectsOf(index[key])...)
	}
	x.mu.RUnlock()
	return slices.Compact(sorted(found))
}

// objectsOf must be called with the lock held.
func objectsOf(entries []*indexed) []*object.Object {
	objects := make([]*object.Object, len(entries))
	for i, e := range entries {
		objects[i] = e.Object
	}
	return objects
}

func only(objects []*object.Object, match func(*object.Object) bool) []*object.Object {
	return slices.DeleteFunc(objects, func(obj *object.Object) bool { return !match(obj) })
}

// sorted makes the same state always lead to the same order of work.
func sorted(objects []*object.Object) []*object.Object {
	slices.SortFunc(objects, func(a, b *object.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return objects
}
