package values

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aws-operator/aws-operator/internal/object"
)

// Dependencies records which objects read which sources. The zero value is ready to use.
type Dependencies struct {
	mu      sync.Mutex
	sources map[object.Key][]object.Key
	readers map[object.Key]sets.Set[object.Key]
}

// Set replaces the sources of an object; with none, the object is forgotten.
func (d *Dependencies) Set(reader object.Key, sources []object.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sources == nil {
		d.sources, d.readers = map[object.Key][]object.Key{}, map[object.Key]sets.Set[object.Key]{}
	}
	for _, source := range d.sources[reader] {
		if d.readers[source].Delete(reader).Len() == 0 {
			delete(d.readers, source)
		}
	}
	delete(d.sources, reader)
	for _, source := range sources {
		if d.readers[source] == nil {
			d.readers[source] = sets.New[object.Key]()
		}
		d.readers[source].Insert(reader)
		d.sources[reader] = sources
	}
}

// Readers returns the objects that read a source.
func (d *Dependencies) Readers(source object.Key) []object.Key {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.readers[source].UnsortedList()
}

// cycle returns a chain of references that leads from an object back to itself, or "".
func (r *Resolver) cycle(start *object.Object, inputs []input) string {
	seen := sets.New[object.Key]()
	var walk func(inputs []input, path []string) []string
	walk = func(inputs []input, path []string) []string {
		for _, in := range inputs {
			longer := append(slices.Clip(path), in.source.Kind+"/"+in.source.Name)
			if in.source == start.Key() {
				return longer
			}
			obj := r.Object(in.source)
			if obj == nil || seen.Has(in.source) {
				continue
			}
			seen.Insert(in.source)
			// An object whose own inputs are broken reports that itself, and leads nowhere.
			fields, _ := obj.Fields()
			next, _ := inputsOf(obj, r.Model(obj.Kind), fields)
			if found := walk(next, longer); found != nil {
				return found
			}
		}
		return nil
	}
	return strings.Join(walk(inputs, []string{start.Kind + "/" + start.Name}), " → ")
}
