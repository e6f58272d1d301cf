package model

import (
	"slices"
	"sync"

	"github.com/aws-operator/aws-operator/internal/template"
)

// The model format's own keys in a template.
const (
	MarkerCEL  = "Fn::CEL"
	MarkerEach = "Fn::Each"
	MarkerKey  = "Fn::Key"
)

// CompiledTemplate is a model's template with its markers compiled. The maps are keyed by its nodes.
type CompiledTemplate struct {
	*template.Template
	HasMacros      bool // a macro or module makes names that the compiler cannot know
	UsesProperties bool // some expression reads ViewProperties

	Resources   map[string]*template.Node
	Expressions map[*template.Node]Expression
	Loops       map[*template.Node]*Loop
	Renames     map[*template.Node]bool // strings that name a repeated resource; true for the text of an Fn::Sub

	prepared     sync.Once
	capabilities []string
	dynamic      map[*template.Node]bool // nodes with a marker at or below them
	static       *assembly               // the one result, when nothing is dynamic
	staticErr    error
}

// Loop is a compiled Fn::Each.
type Loop struct {
	Variable  string
	Over      Expression
	Key       Expression // Fn::Key
	KeyFields []string   // else the list's key
}

// Repeated reports whether a resource has Fn::Each.
func (t *CompiledTemplate) Repeated(resource string) bool {
	return t.Loops[t.Resources[resource]] != nil
}

func (t *CompiledTemplate) build(symbols *Symbols, s *scope) (*assembly, error) {
	t.prepared.Do(func() {
		t.capabilities, t.dynamic = t.Capabilities(), map[*template.Node]bool{}
		for name, r := range t.Resources {
			repeated := func(n *template.Node) bool { return t.Repeated(n.Scalar()) }
			t.dynamic[r] = t.Repeated(name) || slices.ContainsFunc(r.Get("DependsOn").OneOrMany(), repeated)
		}
		if !t.markDynamic(t.Root) {
			t.static, t.staticErr = t.assemble(symbols, t.Root)
		}
	})
	if !t.dynamic[t.Root] {
		return t.static, t.staticErr
	}
	expanded, err := t.expandRoot(s)
	if err != nil {
		return nil, err
	}
	return t.assemble(symbols, expanded)
}

func (t *CompiledTemplate) markDynamic(n *template.Node) bool {
	_, dynamic := t.Renames[n]
	for _, item := range n.Items {
		dynamic = t.markDynamic(item) || t.Loops[item] != nil || dynamic
	}
	for _, pair := range n.Pairs {
		dynamic = t.markDynamic(pair.Value) || dynamic
	}
	if dynamic || t.Expressions[n] != nil {
		t.dynamic[n] = true
	}
	return t.dynamic[n]
}
