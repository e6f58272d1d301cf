// Package registry knows every kind, from any source, and the state that each is in. Its Index finds objects of
// all kinds. The operator and the commands share it, and so its rules for names.
package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/models"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// State is how a kind stands in a cluster.
type State string

// The states. They are the values of a metric's label.
const (
	Installing State = "installing"
	Serving    State = "serving"
	Failed     State = "failed"
)

// Entry is a kind with its state.
type Entry struct {
	*Kind
	State State
	// Cause says why the kind has failed.
	Cause string
	// WantedBy names a ModelDefinition that waits for the names of a later kind.
	WantedBy string
}

// holdsNames is false for a CRD that the API server has refused, or a definition that has never been served.
func (e Entry) holdsNames() bool { return e.Builtin || e.compile != nil || e.State == Serving }

// Registry holds one kind for each plural.
type Registry struct {
	mu       sync.RWMutex
	byPlural map[string]Entry
	// byKind has the entries that hold their names.
	byKind map[string]Entry
	// later has the later kinds, whether they have entries or not.
	later []*Kind
}

// New returns a registry of the built-in kinds.
func New() (*Registry, error) {
	r := Empty()
	r.later = []*Kind{{Names: GuardrailNames, Builtin: true, Later: true, support: crd.Guardrail()}}
	sources, err := models.Sources()
	for plural, source := range sources {
		k, err := FromSource(plural, source)
		if err != nil {
			return nil, err
		}
		if k.Builtin, k.Later = true, models.IsLater(plural); k.Later {
			r.later = append(r.later, k)
		}
		r.Put(Entry{Kind: k, State: Installing})
	}
	return r, err
}

// Empty returns a registry of only the two kinds that run no stack.
func Empty() *Registry {
	r := &Registry{byPlural: map[string]Entry{}, byKind: map[string]Entry{}}
	for _, c := range crd.Support() {
		names := c.Spec.Names
		r.Put(Entry{Kind: &Kind{Names: Names{names.Kind, names.Plural, names.ShortNames}, Builtin: true, support: c}, State: Installing})
	}
	return r
}

// Put adds an entry, or replaces the one of its plural. Ask Conflict first.
func (r *Registry) Put(e Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(e.Plural)
	r.byPlural[e.Plural] = e
	if _, held := r.byKind[e.Name]; e.holdsNames() && (!held || e.compile != nil) {
		r.byKind[e.Name] = e
	}
}

// Remove drops the entry of a plural.
func (r *Registry) Remove(plural string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.remove(plural)
}

func (r *Registry) remove(plural string) {
	if old, ok := r.byPlural[plural]; ok {
		if holder, held := r.byKind[old.Name]; held && holder.Plural == plural {
			delete(r.byKind, old.Name)
		}
		delete(r.byPlural, plural)
	}
}

// ByPlural returns the entry of a plural. Its Kind is nil if there is none.
func (r *Registry) ByPlural(plural string) Entry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byPlural[plural]
}

// Get returns the entry that holds a kind's name. Its Kind is nil if there is none.
func (r *Registry) Get(kind string) Entry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byKind[kind]
}

// RunsStacks reports whether there is a kind of that name whose objects run stacks.
func (r *Registry) RunsStacks(kind string) bool {
	e := r.Get(kind)
	return e.Kind != nil && e.RunsStacks()
}

// All returns the entries, sorted by plural.
func (r *Registry) All() []Entry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(r.byPlural), func(a, b Entry) int { return cmp.Compare(a.Plural, b.Plural) })
}

// ConflictError says that a name belongs to another kind.
type ConflictError struct {
	Name  string
	Owner *Kind
}

func (e *ConflictError) Error() string {
	switch {
	case e.Owner.Builtin:
		return fmt.Sprintf("the name %s belongs to the built-in kind %s", e.Name, e.Owner.Name)
	case e.Owner.compile != nil:
		return fmt.Sprintf("the name %s belongs to an earlier model of the kind %s", e.Name, e.Owner.Name)
	}
	return fmt.Sprintf("the name %s belongs to the kind %s, whose CRD %s is still in the cluster", e.Name, e.Owner.Name, e.Owner.Plural+"."+v1alpha1.GroupName)
}

// reserved are the kinds that specs read from, by lower-case name. An object of one could not be told from the real one.
var reserved = map[string]string{"configmap": object.KindConfigMap, "secret": object.KindSecret}

// Conflict returns the first of the names that another kind has, or nil. With replace, a kind of the same plural
// that is not built in is no other kind.
func (r *Registry) Conflict(names Names, replace bool) *ConflictError {
	return conflict(names, replace, r.All())
}

// LastingConflict is Conflict without the later kinds, which can yield.
func (r *Registry) LastingConflict(names Names, replace bool) *ConflictError {
	return conflict(names, replace, slices.DeleteFunc(r.All(), func(e Entry) bool { return e.Later }))
}

func conflict(names Names, replace bool, others []Entry) *ConflictError {
	for _, name := range names.all() {
		if kind, ok := reserved[name]; ok {
			return &ConflictError{name, &Kind{Names: Names{Name: kind}, Builtin: true}}
		}
		for _, other := range others {
			replaced := replace && !other.Builtin && other.Plural == names.Plural
			if !replaced && other.holdsNames() && slices.Contains(other.all(), name) {
				return &ConflictError{name, other.Kind}
			}
		}
	}
	return nil
}
