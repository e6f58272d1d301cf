package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const apiVersion = v1alpha1.GroupName + "/" + v1alpha1.Version

// Limits that keep Load quick.
const (
	MaxFields      = 5000
	maxRules       = 500
	maxExpressions = 2000
)

var (
	kindName     = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,58}$`)
	resourceName = regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
)

// sections are the parts of a model that wait until its fields are known.
type sections struct {
	template, outputAliases, publish *template.Node
	parameters, overrideParameters   []template.Pair
}

func decodeModel(p *problems, root *template.Node) (*Model, sections) {
	top := readMapping(p, root, "the model")
	if top.get("kind").Scalar() != KindModelDefinition || top.get("apiVersion").Scalar() != apiVersion {
		hint := "start it with apiVersion: " + apiVersion + " and kind: " + KindModelDefinition
		if root.Get("Resources") != nil {
			hint = "make a model of a template with aws-operator generate --from-template"
		}
		p.add(top.line("kind"), hint, "this is not a ModelDefinition")
		return nil, sections{}
	}
	metadata := readMapping(p, top.get("metadata"), "metadata")
	spec := readMapping(p, top.get("spec"), "spec")
	top.get("status")
	top.done()

	m := &Model{
		Plural:      metadata.requiredText("name", "set it to the kind's plural, in lower case"),
		Kind:        spec.requiredText("kind", "name the kind, as in kind: LogSink"),
		ShortNames:  spec.texts("shortNames"),
		Description: strings.TrimSpace(spec.text("description")),
		Stateful:    spec.flag("stateful"),
		Driver:      spec.text("driver"),
		Passthrough: spec.flag("passthrough"),
		Spec:        &Field{Type: Object, Line: spec.line("kind")},
	}
	m.Spec.Fields = decodeFields(p, spec.typed("fields", template.Map), m.Spec)
	m.Spec.Rules = decodeRules(p, spec.typed("rules", template.List), true)
	s := sections{
		template:           spec.get("template"),
		parameters:         spec.textPairs("parameters"),
		overrideParameters: spec.textPairs("overrideParameters"),
		outputAliases:      spec.get("outputAliases"),
		publish:            spec.get("publish"),
	}
	spec.done()

	switch {
	case m.Passthrough && m.Kind != "Stack":
		p.add(spec.line("passthrough"), "give the model a template instead", "passthrough is for the built-in kind Stack")
	case m.Passthrough:
	case s.template == nil:
		p.add(spec.line("template"), `add "template: |" with the CloudFormation below it`, "spec has no template")
	case !s.template.Is(template.String):
		p.add(spec.line("template"), `write "template: |", or kubectl will strip tags such as !Ref`, "the template is %s, not a string", s.template.Kind)
	}
	m.checkNames(metadata, spec)
	m.checkSize(spec)
	m.checkDriver(spec)
	return m, s
}

func (m *Model) checkNames(metadata, spec *mapping) {
	const labelHint = "use up to 63 lower-case letters, digits and hyphens, starting with a letter"
	p := spec.p
	if m.Plural != "" && !resourceName.MatchString(m.Plural) {
		p.add(metadata.line("name"), labelHint, "metadata.name is the kind's plural, and %q cannot be one", m.Plural)
	}
	if m.Kind != "" && !kindName.MatchString(m.Kind) {
		p.add(spec.line("kind"), "use up to 59 letters and digits, starting with a capital", "%q cannot be a kind", m.Kind)
	}
	for _, support := range []string{KindModelDefinition, KindCloudFormationTemplate} {
		if strings.EqualFold(m.Kind, support) || m.Plural == strings.ToLower(support)+"s" {
			p.add(spec.line("kind"), "choose another kind and plural", "%s is built in and cannot be redefined", support)
		}
	}
	for i, name := range m.ShortNames {
		if !resourceName.MatchString(name) || slices.Contains(m.ShortNames[:i], name) {
			p.add(spec.line("shortNames"), labelHint, "the short name %q is invalid or repeated", name)
		}
	}
}

func (m *Model) checkSize(spec *mapping) {
	fields, rules := 0, 0
	m.Spec.Walk(func(f *Field) { fields, rules = fields+1, rules+len(f.Rules) })
	if fields > MaxFields || rules > maxRules {
		spec.p.add(spec.line("fields"), "make large structures free-form with type: object",
			"the model has %d fields and %d rules; the limits are %d and %d", fields, rules, MaxFields, maxRules)
	}
}

func (m *Model) checkDriver(spec *mapping) {
	if m.Driver == "" {
		return
	}
	if m.Driver != DriverNodeGroup {
		spec.p.add(spec.line("driver"), "the only one is "+DriverNodeGroup, "there is no driver %q", m.Driver)
	} else if f := m.Field(nodeGroupSize); f == nil || f.Type != Integer {
		spec.p.add(spec.line("driver"), "add the field, or remove the driver", "the driver needs the integer field %s", nodeGroupSize)
	}
}

func decodeRules(p *problems, list *template.Node, top bool) []Rule {
	var rules []Rule
	for _, item := range list.Elements() {
		k := readMapping(p, item, "a rule")
		r := Rule{
			Rule:              strings.TrimSpace(k.requiredText("rule", "write {rule: CEL, message: TEXT}")),
			Message:           strings.Join(strings.Fields(k.text("message")), " "),
			MessageExpression: k.text("messageExpression"),
			FieldPath:         k.text("fieldPath"),
			Scope:             Scope(k.text("scope")),
			Line:              item.Line,
		}
		k.done()
		switch {
		case r.Scope != ScopeField && r.Scope != ScopeObject && r.Scope != ScopeRender:
			p.add(k.line("scope"), "use object or render, or leave it out", "there is no scope %q", r.Scope)
		case r.Scope != ScopeField && !top:
			p.add(k.line("scope"), "move the rule to spec.rules", "a field's rule cannot have a scope")
		case r.Scope == ScopeRender && (r.MessageExpression != "" || r.FieldPath != ""):
			p.add(r.Line, "give it only a message", "a render rule has no messageExpression or fieldPath")
		}
		if r.Message == "" && r.MessageExpression == "" {
			r.Message = "failed rule: " + strings.Join(strings.Fields(r.Rule), " ")
		}
		rules = append(rules, r)
	}
	return rules
}
