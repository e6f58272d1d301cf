package model

import (
	"maps"
	"slices"
	"strings"
)

// Output is an output of a model's template.
type Output struct {
	Name        string // in status.outputs
	LogicalID   string
	Description string
	Conditional bool
	Aliases     []string // other logical IDs that an override may use
}

// OutputNames maps sorted logical IDs to keys of status.outputs. An ID whose key is taken stays as it is.
func OutputNames(ids []string) map[string]string {
	taken := make(map[string]bool, len(ids))
	for _, id := range ids {
		taken[id] = true
	}
	names := make(map[string]string, len(ids))
	for _, id := range ids {
		name := LowerLeading(id)
		if taken[name] {
			name = id
		}
		names[id], taken[name] = name, true
	}
	return names
}

// Outputs turns a stack's outputs into status.outputs. One that the model does not declare fills a missing one that
// lists it as an alias or differs only in case.
func (m *Model) Outputs(stack map[string]string) map[string]string {
	if len(stack) == 0 {
		return nil
	}
	outputs, rest := make(map[string]string, len(stack)), maps.Clone(stack)
	for _, o := range m.DeclaredOutputs {
		if value, ok := rest[o.LogicalID]; ok {
			outputs[o.Name] = value
			delete(rest, o.LogicalID)
		}
	}
	ids := slices.Sorted(maps.Keys(rest))
	names := OutputNames(ids)
	for _, id := range ids {
		name := names[id]
		for _, o := range m.DeclaredOutputs {
			sameID := func(other string) bool { return strings.EqualFold(other, id) }
			if _, filled := outputs[o.Name]; !filled && (sameID(o.LogicalID) || slices.ContainsFunc(o.Aliases, sameID)) {
				name = o.Name
				break
			}
		}
		if _, taken := outputs[name]; taken {
			name = id
		}
		outputs[name] = rest[id]
	}
	return outputs
}
