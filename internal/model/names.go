package model

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/aws-operator/aws-operator/internal/template"
)

// parameter is something that a template can Ref. With none of field, presence and computed, it is built in.
type parameter struct {
	name     string
	field    *Field
	presence *Field // a structure: the parameter says whether it is set
	computed *expression

	list, boolean bool
	optional      bool   // "" stands for unset, so a Ref needs its condition
	clash         string // what else has the name; a mistake only if the name is used
}

// condition is one that the compiler writes when a template uses it.
type condition struct {
	parameter *parameter
	isTrue    bool // tests for "true" rather than for any value
}

// names holds the parameters and conditions that a model offers to templates.
type names struct {
	parameters map[string]*parameter
	ordered    []*parameter
	conditions map[string]condition
	overrides  map[string]*parameter // for override templates alone
}

func newNames(p *problems, env *environment, spec *Field, s sections) *names {
	n := &names{parameters: map[string]*parameter{}, conditions: map[string]condition{}, overrides: map[string]*parameter{}}
	var structures []*Field
	spec.Walk(func(f *Field) {
		switch {
		case f.Parameter != "":
			n.addField(p, f)
		case f.parent != nil && !f.repeated():
			structures = append(structures, f)
		}
	})
	for _, pair := range s.parameters {
		if taken := n.parameters[pair.Key]; taken != nil {
			p.add(pair.Line, "rename one", "the parameter %s is also %s", pair.Key, taken.describe())
		} else if computed := computedParameter(p, env, pair); computed != nil {
			n.add(computed)
		}
	}
	// What only an override reads does not count as used.
	forOverrides := *env
	forOverrides.used, forOverrides.cache = map[*Field]bool{}, map[string]*expression{}
	for _, pair := range s.overrideParameters {
		n.overrides[pair.Key] = computedParameter(p, &forOverrides, pair)
	}
	for _, name := range BuiltinParameters {
		switch taken := n.parameters[name]; {
		case taken == nil:
			n.add(&parameter{name: name})
		case taken.field != nil && !taken.field.claimsParameter:
			taken.clash = "a built-in parameter"
		}
	}
	for _, f := range structures {
		has, presence := "Has"+f.stem(), &parameter{name: f.stem() + "IsSet", presence: f, boolean: true}
		if _, taken := n.conditions[has]; !taken && n.parameters[presence.name] == nil {
			n.parameters[presence.name], n.ordered = presence, append(n.ordered, presence)
			n.conditions[has] = condition{presence, true}
		}
	}
	return n
}

func (n *names) add(p *parameter) {
	n.parameters[p.name], n.ordered = p, append(n.ordered, p)
	n.conditions["Has"+p.name] = condition{parameter: p}
	if p.boolean {
		n.conditions["Is"+p.name] = condition{p, true}
	}
}

func (n *names) addField(p *problems, f *Field) {
	if taken := n.parameters[f.Parameter]; taken != nil {
		taken.clash = "the field " + f.Path
		if f.claimsParameter || taken.field.claimsParameter || f.Secret || taken.field.Secret {
			p.add(f.Line, "give one another parameter", "%s and %s are both the parameter %s", taken.field.Path, f.Path, f.Parameter)
		}
		return
	}
	optional := !f.alwaysSet() && !f.AllowEmpty && f.Default == nil && f.ParameterDefault == nil
	if optional && strings.HasPrefix(f.ParameterType, "AWS::SSM::Parameter::Value") {
		p.add(f.Line, "make it required or give it a default", "%s names an SSM parameter, so it cannot be unset", f.Path)
	}
	list := f.Items != nil || template.Parameter{Type: f.ParameterType}.IsList()
	n.add(&parameter{name: f.Parameter, field: f, list: list, boolean: f.Type == Boolean, optional: optional})
}

func computedParameter(p *problems, env *environment, pair template.Pair) *parameter {
	if !logicalID.MatchString(pair.Key) {
		p.add(pair.Line, "use letters and digits", "%q cannot be a parameter's name", pair.Key)
	}
	x := env.compile(p, pair.Line, pair.Value.Text, nil)
	if x == nil {
		return nil
	}
	t, optional := unwrap(x.result)
	list := t.Kind() == types.ListKind
	if list {
		t = t.Parameters()[0]
	}
	if !slices.Contains([]types.Kind{types.StringKind, types.IntKind, types.UintKind, types.DoubleKind, types.BoolKind, types.DynKind}, t.Kind()) {
		p.add(pair.Line, "give a scalar or a list of scalars", "the parameter %s cannot be of the type %s", pair.Key, x.result)
	}
	return &parameter{name: pair.Key, computed: x, list: list, boolean: !list && t.Kind() == types.BoolKind, optional: optional}
}

func (p *parameter) describe() string {
	switch {
	case p.field != nil:
		return "the field " + p.field.Path
	case p.presence != nil:
		return "the test for " + p.presence.Path
	case p.computed != nil:
		return "a computed parameter"
	}
	return "a built-in parameter"
}

func (p *parameter) secret() bool { return p.field != nil && p.field.Secret }

func (c condition) node() *template.Node {
	value := template.NewCall("Ref", template.NewString(c.parameter.name))
	if c.isTrue {
		return template.NewCall("Fn::Equals", template.NewList(value, template.NewString("true")))
	}
	if c.parameter.list {
		value = template.NewCall("Fn::Join", template.NewList(template.NewString(""), value))
	}
	return template.NewCall("Fn::Not", template.NewList(template.NewCall("Fn::Equals", template.NewList(value, template.NewString("")))))
}

// Parameter returns the parameter name of the field at path, or "" if it has none.
func (m *Model) Parameter(path string) string {
	if f := m.Field(path); f != nil {
		return f.Parameter
	}
	return ""
}
