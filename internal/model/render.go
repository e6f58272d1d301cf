package model

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

// Input is what a render depends on.
type Input struct {
	Name, Namespace, ClusterName string
	Values                       *Values
	// Override is the body of the CloudFormationTemplate that spec.cloudFormationTemplateName names, or "".
	Override string
}

// Rendered is what CloudFormation is sent.
type Rendered struct {
	Body             string // canonical, compact and deterministic
	URL              string // instead of Body, for a Stack with templateURL
	Parameters       map[string]string
	SecretParameters []string // sorted names of the parameters whose value came from a Secret
	Capabilities     []string
}

type renderRule struct {
	expression *expression
	message    string
}

// Render returns the template and parameters for one object. An error means that the input must change.
func (m *Model) Render(in Input) (*Rendered, error) {
	if in.Values == nil || in.Values.model != m {
		return nil, errors.New("the values to render must come from this model's Merge")
	}
	if name := in.Values.Text(fieldTemplateName); name != "" && in.Override == "" {
		return nil, fmt.Errorf("the CloudFormationTemplate %q holds no template; put one in its data.template", name)
	}
	if m.Passthrough {
		return m.renderPassthrough(in)
	}
	if in.Values.external {
		if err := m.checkRules(ScopeObject, in.Name, in.Values); err != nil {
			return nil, err
		}
	}
	s, err := m.newScope(in, in.Values.spec, in.Override == "")
	if err != nil {
		return nil, err
	}
	if in.Override != "" {
		return m.renderOverride(s)
	}
	if err := m.checkComplete(s); err != nil {
		return nil, err
	}
	a, err := m.blueprint.build(s)
	if err != nil {
		return nil, err
	}
	r, lists := &Rendered{Body: a.body, Parameters: map[string]string{}, Capabilities: slices.Clone(m.blueprint.capabilities)}, map[string]bool{}
	for _, p := range a.parameters {
		if err := r.send(p, s); err != nil {
			return nil, err
		}
		lists[p.name] = p.list
	}
	return r.finish(a.joins, lists)
}

// checkComplete makes the checks that wait for the driver's values and the object's name.
func (m *Model) checkComplete(s *scope) error {
	for _, f := range m.lookedUp {
		if lookUp(s.spec, f.steps()) == nil && !slices.Contains(s.in.Values.filled, f.Path) {
			return invalid(f.Path, "is unset and was not looked up; set it")
		}
	}
	if s.in.Values.madeUp {
		return nil
	}
	for _, rule := range m.renderRules {
		if ok, err := rule.expression.test(s); err != nil {
			return err
		} else if !ok {
			return errors.New(rule.message)
		}
	}
	return nil
}

// newScope fills in the fields that have defaultFrom, and prepares what CEL sees.
func (m *Model) newScope(in Input, spec any, checkDefaults bool) (*scope, error) {
	s := &scope{render: newRender(in, spec)}
	for _, f := range m.defaulted {
		if lookUp(s.spec, f.steps()) != nil {
			continue
		}
		n, err := f.defaultFrom.node(s)
		if err != nil {
			return nil, err
		}
		value := n.Value()
		if checkDefaults {
			if value, err = m.normalizer().normalize(f, value, f.Path); err != nil {
				return nil, fmt.Errorf("%w; its default %s does not fit, so set the field", err, n.JSON())
			}
		}
		if s.spec, err = replace(s.spec, f.steps(), value); err != nil {
			return nil, err
		}
		s.variables[string(viewSpec)] = s.spec
	}
	var err error
	if m.Driver != "" && in.Override == "" {
		s.variables[string(viewSpec)], err = viewSpec.visible(m.Spec, s.spec)
	}
	if m.usesProperties && err == nil {
		s.variables[string(viewProperties)], err = viewProperties.visible(m.Spec, s.spec)
	}
	return s, err
}

func (b *blueprint) build(s *scope) (*assembly, error) {
	if b.static != nil {
		return b.static()
	}
	expanded, err := b.expandRoot(s)
	if err != nil {
		return nil, err
	}
	return b.assemble(expanded)
}

// send gives a parameter of the model's own template its value.
func (r *Rendered) send(p *parameter, s *scope) error {
	text, isSet, err := p.value(s)
	switch {
	case err != nil:
		return err
	case isSet:
		r.set(p.name, text, p.secret())
	case !p.secret():
		r.Parameters[p.name], _ = p.defaultText()
	}
	return nil
}

func (r *Rendered) set(name, text string, secret bool) {
	r.Parameters[name] = text
	if secret {
		r.SecretParameters = append(r.SecretParameters, name)
	}
}

// finish makes the checks that need all the parameters.
func (r *Rendered) finish(joins []*template.Node, lists map[string]bool) (*Rendered, error) {
	slices.Sort(r.SecretParameters)
	if err := checkJoins(joins, r.Parameters, lists); err != nil {
		return nil, err
	}
	return r, nil
}

func (p *parameter) value(s *scope) (text string, isSet bool, err error) {
	var value any
	switch {
	case p.secret():
		text, isSet = s.in.Values.secrets[p.field.Path]
		if isSet {
			value = text
		}
	case p.field != nil:
		value = lookUp(s.spec, p.field.steps())
	case p.presence != nil:
		items, isList := lookUp(s.spec, p.presence.steps()).([]any)
		value = strconv.FormatBool(len(items) > 0 || !isList && lookUp(s.spec, p.presence.steps()) != nil)
	case p.computed != nil:
		n, err := p.computed.data(s)
		if err != nil {
			return "", false, err
		}
		value = n.Value()
	default:
		value = map[string]string{"ResourceName": s.in.Name, "Namespace": s.in.Namespace, "ClusterName": s.in.ClusterName}[p.name]
	}
	items, _ := value.([]any)
	if slices.ContainsFunc(items, func(item any) bool { return strings.Contains(textOf(item), ",") }) {
		return "", false, fmt.Errorf("an item of %s holds a comma, where CloudFormation would split it; give separate items", p.subject())
	}
	if text = textOf(value); len(text) > maxParameterBytes {
		return "", false, fmt.Errorf("%s is longer than the %d bytes that a CloudFormation parameter takes; shorten it", p.subject(), maxParameterBytes)
	}
	return text, value != nil, nil
}

func (p *parameter) subject() string {
	if p.field != nil {
		return "spec." + p.field.Path
	}
	return "the parameter " + p.name
}

// Template returns the render with no spec, its parameters described and constrained; Root.YAML prints it.
// It is nil for a Passthrough model. The caller must not change it.
func (m *Model) Template() (*template.Template, error) {
	if m.Passthrough {
		return nil, nil
	}
	spec, err := normalizer{trusted: true, unchecked: true}.normalize(m.Spec, m.placeholders(), "")
	if err != nil {
		return nil, err
	}
	s, err := m.newScope(Input{Name: "example", Namespace: "default", ClusterName: "example", Values: &Values{}}, spec, false)
	if err != nil {
		return nil, err
	}
	a, err := m.blueprint.build(s)
	if err != nil {
		return nil, err
	}
	parameters := &template.Node{Kind: template.Map}
	for _, p := range a.parameters {
		text, _, err := p.value(s)
		if err != nil {
			return nil, err
		}
		parameters.Add(p.name, p.documented(text))
	}
	return &template.Template{File: m.Plural, Root: withSection(a.root, "Parameters", parameters)}, nil
}

func (m *Model) checkRender(p *problems) {
	if _, err := m.Template(); err != nil {
		p.add(m.templateLine, "every model must; a required field takes its example there", "the model does not render with no spec: %v", err)
	}
}
