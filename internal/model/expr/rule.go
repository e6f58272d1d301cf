package expr

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// ruleLibrary has the functions of an API server's rules, without its cost limit. Its self is of any type.
var ruleLibrary = sync.OnceValues(func() (*cel.Env, error) {
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv()
	return cel.NewCustomEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.EagerlyValidateDeclarations(true),
		cel.FunctionDecls(slices.Collect(maps.Values(base.Functions()))...), cel.VariableDecls(base.Variables()...),
		cel.Macros(base.Macros()...), cel.CustomTypeProvider(base.CELTypeProvider()),
		cel.Variable("self", cel.DynType), cel.Variable("oldSelf", cel.DynType),
	)
})

// Rule is a Kubernetes validation rule, or its messageExpression, compiled to find out what it costs.
// Kubernetes' own validator gives the verdict, but cannot stop a single call that takes gigabytes or years.
type Rule struct{ x *Expression }

// CompileRule fails only if the rule is too costly to compile. Kubernetes reports other mistakes, and runs no such rule.
func CompileRule(source string, budget *limit.Budget) (Rule, error) {
	env, err := ruleLibrary()
	if err != nil {
		return Rule{}, fmt.Errorf("setting up CEL: %w", err)
	}
	tree, err := checkWithin(env, source, budget, func(*ast.AST) {})
	if err == nil {
		keepPatterns(tree.NativeRep().Expr(), budget)
	}
	if err != nil || budget.Err() != nil {
		return Rule{}, budget.Err()
	}
	return Rule{&Expression{source: source, program: sync.OnceValues(func() (*hooked, error) { return plan(env, tree, true) })}}, nil
}

// keepPatterns counts the constant patterns, which Kubernetes compiles with the rule even if it never runs.
func keepPatterns(root ast.Expr, budget *limit.Budget) {
	keepLiteral := ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.LiteralKind {
			_, _ = budget.KeepPattern(fmt.Sprintf("%s", e.AsLiteral().Value())) // the budget keeps its error
		}
	})
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		if call := e.AsCall(); slices.Contains([]string{"matches", "find", "findAll"}, call.FunctionName()) {
			// A conversion of a literal is constant too.
			ast.PostOrderVisit(argumentsOf(call)[1], keepLiteral)
		}
	}))
}

// Try runs the rule, and reports whether it holds. The only error is that of a limit.
func (r Rule) Try(self ref.Val, budget *limit.Budget) (bool, error) {
	if r.x == nil {
		return false, nil
	}
	value, _ := r.x.eval(ruleActivation{self, budget})
	return value == types.True, budget.Err()
}

// ruleActivation gives self for oldSelf too, as an API server does when it checks a default.
type ruleActivation struct {
	self   ref.Val
	budget *limit.Budget
}

func (a ruleActivation) ResolveName(name string) (any, bool) {
	return a.self, name == "self" || name == "oldSelf"
}

func (a ruleActivation) Budget() *limit.Budget { return a.budget }
