// Package parse reads a ModelDefinition and compiles it. Built-in kinds, ModelDefinitions and the generator all go through it.
package parse

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/model/expr"
	"github.com/aws-operator/aws-operator/internal/template"
)

// Load compiles a ModelDefinition in YAML or JSON, renders it once, and checks its CRD as an API server would.
// The error joins one *template.Error for each mistake.
func Load(filename string, data []byte) (*model.Model, error) {
	doc, err := readOne(filename, data)
	if err != nil {
		return nil, err
	}
	return LoadDocument(filename, doc)
}

// LoadDocument is Load for one of the documents that template.Read returned.
func LoadDocument(filename string, doc *yaml.Node) (*model.Model, error) {
	p := newProblems(filename)
	m, s := compile(p, doc)
	if p.any() {
		return p.result(m)
	}
	if _, err := m.Template(); err != nil {
		p.add(s.template.Line, "every model must; a required field takes its example there", "the model does not render with no spec: %v", err)
		return p.result(m)
	}
	for _, err := range crd.Validate(m) {
		p.addError(0, err)
	}
	return p.result(m)
}

// LoadTrusted is Load without the trial render and the check of the CRD, which are slow.
// It is for models that have already been through Load.
func LoadTrusted(filename string, data []byte) (*model.Model, error) {
	doc, err := readOne(filename, data)
	if err != nil {
		return nil, err
	}
	p := newProblems(filename)
	m, _ := compile(p, doc)
	return p.result(m)
}

func readOne(filename string, data []byte) (*yaml.Node, error) {
	return template.ReadOne(filename, data, "the file", "it should hold a ModelDefinition")
}

// compile stops between stages, since one mistake would cause many in the next.
func compile(p *problems, doc *yaml.Node) (m *model.Model, s sections) {
	root, err := template.Convert(p.file, doc)
	if p.addError(0, err) {
		return m, s
	}
	if m, s = decodeModel(p, root); p.any() {
		return m, s
	}
	if checkField(p, m, m.Spec); p.any() {
		return m, s
	}
	env, err := expr.NewEnv(m.Spec, p.budget)
	if p.addError(0, err) {
		return m, s
	}
	compileFields(p, env, m.Spec)
	compileStepRules(p, env, m)
	if m.Symbols, m.RunRules = newSymbols(p, env, m.Spec, s), crd.RuleRunner(m); m.Passthrough || p.any() {
		return m, s
	}
	inTemplate := p.within(s.template, isBlock(doc, s.template.Line))
	if m.Compiled = compileTemplate(inTemplate, env, m.Symbols, s.template.Text); m.Compiled == nil || !p.spend(s.template.Line, 0, 0) {
		return m, s
	}
	decodeOutputs(p, m, s.outputAliases)
	decodeKeep(p, m, s.keep)
	if decodePublish(p, m, s.publish); !p.any() {
		reportUnused(p, m.Spec, env.Used)
		checkProtections(p, m.Spec, env)
	}
	return m, s
}

// isBlock reports whether a "|" scalar starts on that line. Only then are its lines the file's.
func isBlock(n *yaml.Node, line int) bool {
	return n.Line == line && n.Style&yaml.LiteralStyle != 0 || slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return isBlock(child, line) })
}

// compileCEL returns nil after reporting a mistake.
func compileCEL(p *problems, env *expr.Env, line int, source string, want model.Type) *expr.Expression {
	if p.full() {
		return nil
	}
	x, err := env.Compile(source, want)
	p.addError(line, err)
	return x
}

// compileFields compiles the CEL that fields and rules carry.
func compileFields(p *problems, env *expr.Env, spec *model.Field) {
	spec.Walk(func(f *model.Field) {
		if f.DefaultFrom != "" {
			f.DefaultExpr = compileCEL(p, env, f.Line, f.DefaultFrom, f.Type)
		}
		if f.Ref != nil && f.Ref.When != "" {
			holder := f.Parent // self is the object that holds the field
			for holder.Type != model.Object {
				holder = holder.Parent
			}
			inner, err := env.With("self", expr.TypeOf(holder))
			p.addError(f.Line, err)
			f.WhenExpr = compileCEL(p, inner, f.Line, f.Ref.When, model.Boolean)
		}
	})
	forRules := env.ForRules()
	for i, r := range spec.Rules {
		if r.Scope == model.ScopeRender {
			spec.Rules[i].Expr = compileCEL(p, forRules, r.Line, r.Rule, model.Boolean)
		}
	}
}

func reportUnused(p *problems, parent *model.Field, used map[*model.Field]bool) {
	for _, f := range parent.Fields {
		isUsed := f.Find(func(below *model.Field) bool { return used[below] || below.Unused || below.Driver != "" }) != nil ||
			slices.ContainsFunc(parent.Fields, func(sibling *model.Field) bool { return sibling.From != nil && sibling.From.Field == f.Name })
		switch {
		case f.Driver == model.DriverOnly && used[f]:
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
	if element := parent.Element(); element != nil {
		reportUnused(p, element, used)
	}
}
