package model

import "github.com/google/cel-go/interpreter"

// CloudFormation's limits.
const (
	maxTemplateBytes  = 1_000_000
	maxResources      = 500
	maxParameters     = 200
	maxParameterBytes = 4096
)

// render is the state of one render.
type render struct {
	in        Input
	spec      any            // normalised
	variables map[string]any // what CEL sees
	cost      uint64
	room      int                 // bytes that the template may still grow by
	copies    map[string][]*scope // of each repeated resource
}

func newRender(in Input, spec any) *render {
	return &render{in: in, spec: spec, room: maxTemplateBytes, variables: map[string]any{
		string(viewSpec): spec,
		"object":         map[string]any{"name": in.Name, "namespace": in.Namespace, "clusterName": in.ClusterName},
	}}
}

// scope is a render with the variables of the enclosing loops.
type scope struct {
	*render
	outer *scope
	name  string
	value any
	// The loop item and its key as JSON. The key is empty if it has none.
	item, key string
}

// ResolveName implements interpreter.Activation.
func (s *scope) ResolveName(name string) (any, bool) {
	for at := s; at != nil; at = at.outer {
		if at.name == name {
			return at.value, true
		}
	}
	value, ok := s.variables[name]
	return value, ok
}

// Parent implements interpreter.Activation.
func (*scope) Parent() interpreter.Activation { return nil }
