package model

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/aws-operator/aws-operator/internal/template"
)

// maxCost limits all the CEL of one render.
const maxCost = 5_000_000

// environment type-checks a model's expressions, and notes which fields they read.
type environment struct {
	checker  *cel.Env
	planner  *cel.Env // the checker without loop variables, which programs need not keep alive
	types    *structures
	used     map[*Field]bool
	cache    map[string]*expression
	compiled *int // how many expressions the model has so far
}

func newEnvironment(spec *Field) (*environment, error) {
	base, err := library()
	if err != nil {
		return nil, fmt.Errorf("setting up CEL: %w", err)
	}
	s := &structures{Provider: base.CELTypeProvider(), byName: map[string]*structure{}}
	s.addFields(viewSpec, spec)
	s.addFields(viewProperties, spec)
	identity := s.add("the object", map[string]*types.Type{"name": types.StringType, "namespace": types.StringType, "clusterName": types.StringType})
	env, err := base.Extend(
		cel.CustomTypeProvider(s), cel.Variable("object", identity),
		cel.Variable(string(viewSpec), viewSpec.typeOf(spec)), cel.Variable(string(viewProperties), viewProperties.typeOf(spec)),
	)
	if err != nil {
		return nil, fmt.Errorf("setting up CEL: %w", err)
	}
	return &environment{checker: env, planner: env, types: s, used: map[*Field]bool{}, cache: map[string]*expression{}, compiled: new(int)}, nil
}

// with returns the environment with one more variable.
func (e *environment) with(p *problems, line int, name string, t *types.Type) *environment {
	if p.full() {
		return e
	}
	checker, err := e.checker.Extend(cel.Variable(name, t))
	if err != nil {
		p.add(line, "choose another name", "cannot declare the variable %s: %v", name, err)
		return e
	}
	inner := *e
	inner.checker, inner.cache = checker, map[string]*expression{}
	return &inner
}

// expression is checked CEL. Its program is planned on first use, since each takes tens of kilobytes.
type expression struct {
	source  string
	result  *types.Type
	program func() (cel.Program, error)
}

// compile returns nil after reporting a mistake. A nil want takes any type.
func (e *environment) compile(p *problems, line int, source string, want *types.Type) *expression {
	x := e.cache[source]
	if x == nil && !p.full() {
		x = e.check(p, line, source)
		e.cache[source] = x
	}
	if x != nil && want != nil && x.result.Kind() != types.DynKind && !want.IsAssignableType(x.result) {
		p.add(line, "", "the CEL %s gives %s where %s is needed", brief(source), x.result, want)
		return nil
	}
	return x
}

func (e *environment) compileBool(p *problems, line int, source string) *expression {
	return e.compile(p, line, source, types.BoolType)
}

// compileWhen compiles a reference's condition, whose self is the object that holds the field.
func (e *environment) compileWhen(p *problems, f *Field) *expression {
	holder := f.parent
	for holder.Type != Object {
		holder = holder.parent
	}
	return e.with(p, f.Line, "self", celType(holder)).compileBool(p, f.Line, f.Ref.When)
}

func (e *environment) check(p *problems, line int, source string) *expression {
	if *e.compiled++; *e.compiled > maxExpressions {
		p.add(line, "pass whole structures with properties", "the model has more than the limit of %d CEL expressions", maxExpressions)
		return nil
	}
	tree, issues := e.checker.Parse(source)
	if issues.Err() == nil {
		orderComprehensions(tree.NativeRep())
		tree, issues = e.checker.Check(tree)
	}
	if issues.Err() != nil {
		message := strings.TrimSuffix(issues.Errors()[0].Message, " (in container '')")
		p.add(line, e.hint(message), "the CEL %s is invalid: %s", brief(source), message)
		return nil
	}
	e.noteReads(tree.NativeRep())
	planner := e.planner
	return &expression{source: source, result: tree.OutputType(), program: sync.OnceValues(func() (cel.Program, error) {
		return planner.Program(tree, cel.CostLimit(maxCost))
	})}
}

var undefinedField = regexp.MustCompile(`^undefined field '(.*)'`)

func (e *environment) hint(message string) string {
	if strings.HasPrefix(message, "undeclared reference") {
		return "templates see spec, properties, object and the variables of Fn::Each"
	}
	match := undefinedField.FindStringSubmatch(message)
	if match == nil || e.types == nil {
		return ""
	}
	var known []string
	for _, name := range slices.Sorted(maps.Keys(e.types.byName)) {
		s := e.types.byName[name]
		if s.field != nil && s.field.Child(match[1]) != nil && s.field.Child(match[1]).Secret {
			return "CEL cannot see a secret, so use !Ref " + s.field.Child(match[1]).Parameter
		}
		known = append(known, slices.Sorted(maps.Keys(s.members))...)
	}
	slices.Reverse(known) // spec before properties
	return template.Suggest(match[1], slices.DeleteFunc(known, func(name string) bool { return name == match[1] }))
}

// noteReads marks the fields that an expression selects, and all below a structure that it hands on whole.
func (e *environment) noteReads(tree *ast.AST) {
	if e.types == nil {
		return
	}
	selected := func(operand ast.Expr, key string) {
		if s := e.structureIn(tree.GetType(operand.ID())); s != nil {
			e.used[s.fields[key]] = true
		}
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(x ast.Expr) {
		var whole []ast.Expr
		switch call := x.AsCall(); {
		case x.Kind() == ast.IdentKind && x.AsIdent() == string(viewProperties):
			e.types.usesProperties = true
		case x.Kind() == ast.SelectKind:
			selected(x.AsSelect().Operand(), x.AsSelect().FieldName())
		case call.FunctionName() == operators.OptSelect:
			selected(call.Args()[0], textOf(call.Args()[1].AsLiteral().Value()))
		case slices.Contains([]string{"json", "hash", "dyn", "json.encode"}, call.FunctionName()):
			whole = call.Args()
		case x.Kind() == ast.ListKind && e.structureIn(tree.GetType(x.ID())) == nil:
			whole = x.AsList().Elements()
		case x.Kind() == ast.MapKind:
			for _, entry := range x.AsMap().Entries() {
				whole = append(whole, entry.AsMapEntry().Value())
			}
		}
		for _, part := range whole {
			e.noteWhole(tree.GetType(part.ID()))
		}
	}))
}

func (e *environment) noteWhole(t *types.Type) {
	s := e.structureIn(t)
	if s == nil {
		return
	}
	for key, m := range s.members {
		if f := s.fields[key]; f != nil && f.Driver != DriverOnly {
			e.used[f] = true
		}
		e.noteWhole(m.Type)
	}
}

// structureIn returns the struct type that t is, or is a list, map or optional of.
func (e *environment) structureIn(t *types.Type) *structure {
	for len(t.Parameters()) > 0 {
		t = t.Parameters()[len(t.Parameters())-1]
	}
	return e.types.byName[t.TypeName()]
}

// unwrap returns the type inside an optional.
func unwrap(t *types.Type) (inner *types.Type, optional bool) {
	if t.Kind() == types.OpaqueKind && t.TypeName() == types.OptionalType.TypeName() && len(t.Parameters()) == 1 {
		return t.Parameters()[0], true
	}
	return t, false
}

// brief quotes an expression on one short line.
func brief(source string) string {
	return fmt.Sprintf("`%.80s`", strings.Join(strings.Fields(source), " "))
}

func (x *expression) eval(s *scope) (ref.Val, error) {
	program, err := x.program()
	if err != nil {
		return nil, fmt.Errorf("the CEL %s cannot run: %w", brief(x.source), err)
	}
	value, details, err := program.Eval(s)
	if err != nil {
		return nil, fmt.Errorf("the CEL %s failed: %w", brief(x.source), err)
	}
	if cost := details.ActualCost(); cost != nil {
		s.cost += *cost
	}
	if s.cost > maxCost {
		return nil, fmt.Errorf("the CEL %s takes the render over its cost limit; use shorter lists", brief(x.source))
	}
	return value, nil
}

// node returns the expression's value, or nil for null and an empty optional.
func (x *expression) node(s *scope) (*template.Node, error) {
	value, err := x.eval(s)
	if err != nil {
		return nil, err
	}
	n, err := nodeOf(value, &s.room)
	if err != nil {
		return nil, fmt.Errorf("the CEL %s failed: %w", brief(x.source), err)
	}
	if n.Is(template.Null) {
		return nil, nil
	}
	return n, nil
}

func (x *expression) test(s *scope) (bool, error) {
	value, err := x.eval(s)
	return value == types.True, err
}
