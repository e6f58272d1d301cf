package expr

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// NewGuardrailEnv returns the environment of a Guardrail's rules. Its spec has no schema, since a rule serves many kinds.
func NewGuardrailEnv(budget *limit.Budget) (*Env, error) {
	s := &structures{byName: map[string]*structure{}}
	identity := s.add("the object", map[string]*types.Type{
		"kind": types.StringType, "name": types.StringType, "namespace": types.StringType, "clusterName": types.StringType,
	})
	env, err := newEnv(s, budget, cel.Variable("spec", cel.MapType(cel.StringType, cel.DynType)), cel.Variable("object", identity), cel.Variable("region", cel.StringType))
	if err == nil {
		env.variablesHint = "rules see spec, object and region"
	}
	return env, err
}

// Reads returns each variable that a valid expression reads, with the fields that it selects from it by name, as in
// spec.engine.
func Reads(source string) (paths []string) {
	env, err := library()
	if err != nil {
		return nil
	}
	tree, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil
	}
	for _, e := range ast.MatchDescendants(ast.NavigateAST(tree.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		path := e.AsIdent()
		for parent, ok := e.Parent(); ok && selectedName(parent, e) != ""; parent, ok = e.Parent() {
			path, e = path+"."+selectedName(parent, e), parent
		}
		paths = append(paths, path)
	}
	return paths
}

// selectedName returns the name that e selects from operand, or "".
func selectedName(e, operand ast.Expr) string {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().FieldName()
	}
	switch call := e.AsCall(); call.FunctionName() {
	case operators.OptSelect, operators.Index, operators.OptIndex:
		if name, ok := call.Args()[1].AsLiteral().(types.String); ok && call.Args()[0].ID() == operand.ID() {
			return string(name)
		}
	}
	return ""
}
