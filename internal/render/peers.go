package render

import (
	"maps"
	"slices"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
)

// ref returns the reference that an input comes from, or an empty one.
func (s *Spec) ref(in Input) model.Ref {
	if f := s.model.Field(in.Path); in.Reference && f != nil {
		if f.From != nil {
			// It goes with the item that its sibling names.
			return model.Ref{DropWhenGone: f.Parent.Child(f.From.Field).Ref.DropWhenGone}
		}
		return *f.Ref
	}
	return model.Ref{}
}

// SharedSources returns the objects that the spec names in fields with peers. The others that name the same one in
// such a field, of any kind, are its peers.
func (s *Spec) SharedSources() (sources []object.Key) {
	for _, in := range s.Inputs {
		if s.ref(in).Peers.Output != "" {
			sources = append(sources, in.Source)
		}
	}
	return sources
}

// Peers is what the objects that share a resource with this one add to it.
type Peers struct {
	// Unknown names the peers that have nothing to add yet.
	Unknown []string

	byValue map[string][]string
	// Switching isolation on or off is no edit, so what only counts under it is hashed apart.
	always, whenIsolated []string
	dependOnIsolation    bool
}

// peers takes the values of the spec's inputs, in their order.
func (l Live) peers(spec *Spec, values []model.Value) (all Peers) {
	for i, in := range spec.Inputs {
		own := spec.ref(in).Peers
		if own.Output == "" {
			continue
		}
		all.dependOnIsolation = all.dependOnIsolation || own.SameUnlessIsolated && l.Isolated
		for _, peer := range l.Dependents(in.Source) {
			alike := own.SameUnlessIsolated && peer.Kind == spec.object.Kind
			if peer.Namespace != spec.object.Namespace || peer.Key() == spec.object.Key() || alike && !l.Isolated {
				continue
			}
			added, unknown := l.addedBy(peer, in.Source, spec.shared)
			if unknown {
				all.Unknown = append(all.Unknown, peer.Kind+"/"+peer.Name)
			}
			all.add(values[i].Text, added, alike)
		}
	}
	for _, list := range slices.AppendSeq([][]string{all.always, all.whenIsolated}, maps.Values(all.byValue)) {
		slices.Sort(list)
	}
	return all
}

func (p *Peers) add(value string, added []string, onlyWhenIsolated bool) {
	for _, text := range added {
		if p.byValue == nil {
			p.byValue = map[string][]string{}
		}
		if p.byValue[value] = append(p.byValue[value], text); onlyWhenIsolated {
			p.whenIsolated = append(p.whenIsolated, text)
		} else {
			p.always = append(p.always, value+" "+text)
		}
	}
}

// addedBy returns a peer's output, which says what its stack runs whatever has become of its spec, and what its field
// refers to, which is known before it has outputs. It returns nothing for an object that is no peer.
func (l Live) addedBy(peer *object.Object, source object.Key, shared string) (added []string, unknown bool) {
	m := l.Model(peer.Kind)
	if m == nil {
		return nil, false
	}
	theirs, err := Parse(peer, m, shared)
	if err != nil {
		return nil, false
	}
	gives := theirs.peersOf(source)
	if gives.Output == "" {
		return nil, false
	}
	referenced, isReference := l.referenced(theirs, gives.Field)
	added = slices.DeleteFunc([]string{peer.Status.Outputs[gives.Output], referenced}, func(value string) bool { return value == "" })
	// Two that give ARNs would wait for each other's outputs for ever, and so would two that adopt their stacks.
	return added, len(added) == 0 && (isReference || gives.Field == "" && !peer.Options.Adopt)
}

// peersOf returns ref.peers of the field that takes its value from the source, if only by way of valuesFrom or of
// a ConfigMap that the source publishes.
func (s *Spec) peersOf(source object.Key) model.Peers {
	for _, in := range s.Inputs {
		if f := s.model.Field(in.Path); f != nil && f.Ref != nil && f.Ref.Peers.Output != "" && (in.Source == source || !in.IsOutput()) {
			return f.Ref.Peers
		}
	}
	return model.Peers{}
}

// referenced returns the output that a field refers to, or "" if that is not known yet.
func (l Live) referenced(spec *Spec, path string) (output string, isReference bool) {
	i := slices.IndexFunc(spec.Inputs, func(in Input) bool { return in.Reference && in.Path == path })
	if i < 0 {
		return "", false
	}
	if source := l.Object(spec.Inputs[i].Source); source != nil && !source.StatusUnverified() {
		output = source.Status.Outputs[spec.Inputs[i].Key]
	}
	return output, true
}
