package kube

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/tools/cache"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Scope says which objects an instance of the operator serves.
type Scope struct {
	Cluster string
	// Namespace is the only one watched; empty means all.
	Namespace string
	Shard     string
	// Kinds are the lower-case kinds served; empty means all.
	Kinds []string
}

// Objects caches the objects of every kind, also those of other shards and unserved kinds: any may be referred to.
type Objects struct {
	clients *Clients
	scope   Scope
	changed func(before, after *object.Object)

	mu    sync.RWMutex
	kinds map[string]*watchedKind
}

// NewObjects returns a cache that watches no kind yet, and calls changed for each change that it sees.
func NewObjects(clients *Clients, scope Scope, changed func(before, after *object.Object)) *Objects {
	return &Objects{clients: clients, scope: scope, changed: changed, kinds: map[string]*watchedKind{}}
}

// Serves reports whether this instance reconciles the object.
func (o *Objects) Serves(obj *object.Object) bool { return o.scope.Serves(obj.Kind, obj.Labels) }

const (
	byStack    = "stack"
	byLocation = "location"
	byFlight   = "flight"
)

func (o *Objects) indexers() cache.Indexers {
	index := func(value func(*object.Object) string) cache.IndexFunc {
		return func(item any) ([]string, error) {
			if obj, ok := item.(*object.Object); ok && o.Serves(obj) {
				if v := value(obj); v != "" {
					return []string{v}, nil
				}
			}
			return nil, nil
		}
	}
	location := func(obj *object.Object) string {
		if obj.Status.Target == nil {
			return ""
		}
		return stack.LocationOf(obj.Status.Target).String()
	}
	return cache.Indexers{
		byStack:    index(func(obj *object.Object) string { return obj.StackName(o.scope.Cluster) }),
		byLocation: index(location),
		byFlight: index(func(obj *object.Object) string {
			if !stack.InFlight(&obj.Status) {
				return ""
			}
			return location(obj)
		}),
	}
}

func (o *Objects) kind(name string) *watchedKind {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return o.kinds[name]
}

func (o *Objects) watched() []*watchedKind {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return slices.Collect(maps.Values(o.kinds))
}

// Synced reports whether every watched kind has been listed.
func (o *Objects) Synced() bool {
	return !slices.ContainsFunc(o.watched(), func(w *watchedKind) bool { return !w.informer.HasSynced() })
}

// Watching reports whether a kind is watched and has been listed.
func (o *Objects) Watching(kind string) bool {
	w := o.kind(kind)
	return w != nil && w.informer.HasSynced()
}

// Cached returns an object, served here or not; nil if there is none.
func (o *Objects) Cached(key object.Key) *object.Object {
	w := o.kind(key.Kind)
	if w == nil {
		return nil
	}
	return Cached[*object.Object](w.informer, key.Namespace, key.Name)
}

// All returns the served objects.
func (o *Objects) All() []*object.Object {
	var all []*object.Object
	for _, w := range o.watched() {
		all = append(all, Typed[*object.Object](w.informer.GetStore().List())...)
	}
	return slices.DeleteFunc(all, func(obj *object.Object) bool { return !o.Serves(obj) })
}

// ByStack returns the served objects whose stack has, or is about to have, that name.
func (o *Objects) ByStack(name string) []*object.Object { return o.indexed(byStack, name) }

// At returns the served objects that are pinned to a location.
func (o *Objects) At(at stack.Location) []*object.Object { return o.indexed(byLocation, at.String()) }

// InFlight returns the served objects in a location whose stack is at work.
func (o *Objects) InFlight(at stack.Location) []*object.Object {
	return o.indexed(byFlight, at.String())
}

func (o *Objects) indexed(index, value string) []*object.Object {
	var found []*object.Object
	for _, w := range o.watched() {
		found = append(found, Indexed[*object.Object](w.informer, index, value)...)
	}
	return found
}

// ServesKind reports whether the kind is among those selected.
func (s Scope) ServesKind(kind string) bool {
	return len(s.Kinds) == 0 || slices.ContainsFunc(s.Kinds, func(k string) bool { return strings.EqualFold(k, kind) })
}

// Serves reports whether an object of that kind, with those labels, is this instance's.
func (s Scope) Serves(kind string, labels map[string]string) bool {
	return labels[v1alpha1.LabelShard] == s.Shard && s.ServesKind(kind)
}
