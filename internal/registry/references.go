package registry

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aws-operator/aws-operator/internal/object"
)

// Dependents returns the other objects, served here or not, that read an object's outputs or what it publishes.
func (x *Index) Dependents(key object.Key) []*object.Object {
	readers := lookUp(x, x.bySource, append([]object.Key{key}, x.Published(key)...)...)
	return only(readers, func(obj *object.Object) bool { return obj.Key() != key && x.mayRead(obj.Namespace, key) })
}

// mayRead is false for a reference to another namespace that is not shared. It must have no effect on its source.
func (x *Index) mayRead(namespace string, source object.Key) bool {
	if source.Namespace == namespace {
		return true
	}
	obj := x.Get(source)
	return obj != nil && obj.SharedWith(namespace)
}

// Takers returns the objects, served here or not, whose spec.stack.adoptFrom names an object.
func (x *Index) Takers(key object.Key) []*object.Object { return lookUp(x, x.byPredecessor, key) }

// Dependencies is the inverse of Dependents. It may name objects that do not exist.
func (x *Index) Dependencies(key object.Key) (keys []object.Key) {
	for _, source := range x.entry(key).sources {
		if x.mayRead(key.Namespace, source) {
			keys = append(append(keys, source), x.Publishers(source)...)
		}
	}
	return keys
}

// SharedSources returns the objects whose other readers may be this one's peers.
func (x *Index) SharedSources(key object.Key) []object.Key { return x.entry(key).shared }

// DependsOn reports whether a chain of references leads from one object to another.
func (x *Index) DependsOn(from, to object.Key) bool {
	return x.chain(from, x.entry(from).sources, to) != nil
}

// Cycle returns a chain that leads from an object through its sources back to itself, or nil. A published
// ConfigMap or Secret leads on to the objects that publish it.
func (x *Index) Cycle(start object.Key, sources []object.Key) []object.Key {
	return x.chain(start, sources, start)
}

// DependenciesIfInCycle returns all that an object depends on, directly or not, if that includes the object itself.
func (x *Index) DependenciesIfInCycle(start object.Key) []object.Key {
	var reached []object.Key
	seen := sets.New[object.Key]()
	for next := x.Dependencies(start); len(next) > 0; next = next[1:] {
		if key := next[0]; !seen.Has(key) {
			seen.Insert(key)
			reached, next = append(reached, key), append(next, x.Dependencies(key)...)
		}
	}
	if !seen.Has(start) {
		return nil
	}
	return reached
}

func (x *Index) chain(start object.Key, sources []object.Key, end object.Key) []object.Key {
	seen := sets.New[object.Key]()
	var walk func(sources, path []object.Key) []object.Key
	walk = func(sources, path []object.Key) []object.Key {
		for _, source := range sources {
			if !x.mayRead(path[len(path)-1].Namespace, source) {
				continue
			}
			longer := append(slices.Clip(path), source)
			if source == end {
				return longer
			}
			if seen.Has(source) {
				continue
			}
			seen.Insert(source)
			next := x.entry(source).sources
			if source.Kind == object.KindConfigMap || source.Kind == object.KindSecret {
				next = x.Publishers(source)
			}
			if found := walk(next, longer); found != nil {
				return found
			}
		}
		return nil
	}
	return walk(sources, []object.Key{start})
}
