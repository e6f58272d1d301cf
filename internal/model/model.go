// Package model compiles a model file into a kind: its CRD, and the template and parameters for each object.
// Built-in kinds, ModelDefinitions and the generator all go through Load. The package does no I/O;
// docs/models.md describes the format.
package model

import (
	"go.yaml.in/yaml/v3"

	"github.com/aws-operator/aws-operator/internal/template"
)

// DriverNodeGroup is the name of the one driver.
const DriverNodeGroup = "nodeGroup"

// The kinds that run no stack.
const (
	KindModelDefinition        = "ModelDefinition"
	KindCloudFormationTemplate = "CloudFormationTemplate"
)

// Model is a compiled model. It is immutable and safe for concurrent use.
type Model struct {
	Kind, Plural, Description, Driver string
	ShortNames                        []string
	Stateful                          bool
	// Passthrough marks the kind Stack, which has no template of its own.
	Passthrough bool
	// Spec is the root of the field tree: an Object with the model's own fields and top-level rules.
	Spec *Field
	// DeclaredOutputs are the template's outputs, sorted by name.
	DeclaredOutputs []Output
	Publish         Publish

	names          *names
	blueprint      *blueprint // nil for Passthrough
	defaulted      []*Field   // the fields with defaultFrom
	lookedUp       []*Field   // the fields that the driver fills
	hasRefs        bool
	usesProperties bool
	templateLine   int
	renderRules    []renderRule
	validators     validators
}

// Load compiles a ModelDefinition in YAML or JSON, renders it once, and checks its CRD as an API server would.
// The error joins one *template.Error for each mistake.
func Load(filename string, data []byte) (*Model, error) {
	doc, err := readOne(filename, data)
	if err != nil {
		return nil, err
	}
	return LoadDocument(filename, doc)
}

// LoadDocument is Load for one of the documents that template.Read returned.
func LoadDocument(filename string, doc *yaml.Node) (*Model, error) {
	p := &problems{file: filename}
	m := compile(p, doc)
	if !p.any() {
		m.checkRender(p)
	}
	if !p.any() {
		m.checkCRD(p)
	}
	if p.any() {
		return nil, p.err()
	}
	return m, nil
}

// LoadTrusted is Load without the trial render and the check of the CRD, which are slow.
// It is for models that tests have already put through Load.
func LoadTrusted(filename string, data []byte) (*Model, error) {
	doc, err := readOne(filename, data)
	if err != nil {
		return nil, err
	}
	p := &problems{file: filename}
	m := compile(p, doc)
	if p.any() {
		return nil, p.err()
	}
	return m, nil
}

func readOne(filename string, data []byte) (*yaml.Node, error) {
	docs, err := template.Read(filename, data)
	switch {
	case err != nil:
		return nil, err
	case len(docs) == 0:
		return nil, &template.Error{File: filename, Message: "the file is empty", Hint: "it should hold a ModelDefinition"}
	case len(docs) > 1:
		return nil, &template.Error{File: filename, Line: docs[1].Line, Message: "a second document starts here", Hint: "keep one model in a file"}
	}
	return docs[0], nil
}

// compile stops between stages, since one mistake would cause many in the next.
func compile(p *problems, doc *yaml.Node) *Model {
	root, err := template.Convert(p.file, doc)
	if err != nil {
		p.adopt(err)
		return nil
	}
	m, s := decodeModel(p, root)
	if p.any() {
		return nil
	}
	if finishField(p, m, m.Spec); p.any() {
		return nil
	}
	env, err := newEnvironment(m.Spec)
	if err != nil {
		p.adopt(err)
		return nil
	}
	m.compileExpressions(p, env)
	m.names = newNames(p, env, m.Spec, s)
	if m.Passthrough || p.any() {
		return m
	}
	inTemplate := p.within(s.template, isBlock(doc, s.template.Line))
	if m.blueprint = compileTemplate(inTemplate, env, m.names, s.template.Text); m.blueprint == nil {
		return nil
	}
	m.templateLine, m.usesProperties = s.template.Line, env.types.usesProperties
	m.decodeOutputs(p, s.outputAliases)
	m.decodePublish(p, s.publish)
	if !p.any() {
		reportUnused(p, m.Spec, env.used)
	}
	return m
}

// isBlock reports whether a "|" scalar starts on that line. Only then are its lines the file's.
func isBlock(n *yaml.Node, line int) bool {
	for _, child := range n.Content {
		if isBlock(child, line) {
			return true
		}
	}
	return n.Line == line && n.Style&yaml.LiteralStyle != 0
}

// compileExpressions compiles the CEL that fields and rules carry.
func (m *Model) compileExpressions(p *problems, env *environment) {
	m.Spec.Walk(func(f *Field) {
		if f.DefaultFrom != "" {
			f.defaultFrom = env.compile(p, f.Line, f.DefaultFrom, celType(f))
			m.defaulted = append(m.defaulted, f)
		}
		if f.Driver == DriverFills {
			m.lookedUp = append(m.lookedUp, f)
		}
		m.hasRefs = m.hasRefs || f.Ref != nil
		if f.Ref != nil && f.Ref.When != "" {
			f.when = env.compileWhen(p, f)
		}
	})
	for _, r := range m.Spec.Rules {
		if r.Scope == ScopeRender {
			m.renderRules = append(m.renderRules, renderRule{env.compileBool(p, r.Line, r.Rule), r.Message})
		}
	}
}

func reportUnused(p *problems, parent *Field, used map[*Field]bool) {
	for _, f := range parent.Fields {
		isUsed := false
		f.Walk(func(below *Field) { isUsed = isUsed || used[below] || below.Unused || below.Driver != "" })
		for _, sibling := range parent.Fields {
			isUsed = isUsed || sibling.From != nil && sibling.From.Field == f.Name
		}
		switch {
		case f.Driver == DriverOnly && used[f]:
			p.add(f.Line, "use driver: reads", "%s is only for the driver, but the template uses it", f.Path)
		case f.Unused || f.Driver != "":
		case isUsed:
			reportUnused(p, f, used)
		case f.Parameter != "":
			p.add(f.Line, "write !Ref "+f.Parameter+" in the template, or remove the field", "nothing uses the field %s", f.Path)
		default:
			p.add(f.Line, "read it with !CEL or Fn::Each in the template, or remove it", "nothing uses the field %s", f.Path)
		}
	}
	if element := parent.element(); element != nil {
		reportUnused(p, element, used)
	}
}
