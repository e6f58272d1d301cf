package expr

import (
	"errors"
	"maps"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// checkWithin parses and type-checks source. The checker cannot be stopped midway, so its cost is spent first.
// An error that is not the budget's is the first issue that CEL found.
func checkWithin(env *cel.Env, source string, budget *limit.Budget, rewrite func(*ast.AST)) (*cel.Ast, error) {
	if err := budget.Spend(10*len(source), 0); err != nil {
		return nil, err
	}
	tree, issues := env.Parse(source)
	if issues.Err() == nil {
		rewrite(tree.NativeRep())
		if err := spendOnChecking(tree.NativeRep().Expr(), budget); err != nil {
			return nil, err
		}
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		return nil, errors.New(strings.TrimSuffix(issues.Errors()[0].Message, " (in container '')"))
	}
	// Fn::Each hands the type on to other expressions, in which it can grow further.
	size := typeSize(tree.OutputType())
	return tree, budget.Spend(10*size*size, 0)
}

// spendOnChecking follows the checker's habits: it copies all that it knows at each call, and prints a type at each
// of its levels.
func spendOnChecking(root ast.Expr, budget *limit.Budget) error {
	var c typeGrowth
	c.visit(root, nil)
	return budget.Spend(c.nodes*(20+c.largest*c.largest/10)+c.calls*c.calls/2, 400*c.nodes)
}

func typeSize(t *types.Type) int {
	size := 1
	for _, parameter := range t.Parameters() {
		size += typeSize(parameter)
	}
	return size
}

// typeGrowth estimates how large an expression's types get. Each {x: x} doubles one.
type typeGrowth struct{ nodes, calls, largest int }

// visit returns the size of e's type, given those of the variables that e's loops declare.
func (c *typeGrowth) visit(e ast.Expr, variables map[string]int) (size int) {
	largestOf := func(all ...ast.Expr) (size int) {
		for _, part := range all {
			size = max(size, c.visit(part, variables))
		}
		return size
	}
	switch c.nodes++; e.Kind() {
	case ast.IdentKind:
		size = variables[e.AsIdent()]
	case ast.SelectKind:
		size = largestOf(e.AsSelect().Operand())
	case ast.ListKind:
		size = 1 + largestOf(e.AsList().Elements()...)
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			size = max(size, 1+largestOf(entry.AsMapEntry().Key())+largestOf(entry.AsMapEntry().Value()))
		}
	case ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			largestOf(field.AsStructField().Value())
		}
	case ast.CallKind:
		c.calls++
		size = largestOf(argumentsOf(e.AsCall())...)
		if name := e.AsCall().FunctionName(); name == "type" || strings.HasPrefix(name, "of") || strings.HasPrefix(name, "optional.of") {
			size++
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		item, result := largestOf(loop.IterRange())-1, largestOf(loop.AccuInit())
		outer := variables
		variables = map[string]int{}
		maps.Copy(variables, outer)
		variables[loop.IterVar()], variables[loop.IterVar2()], variables[loop.AccuVar()] = item, item, result
		variables[loop.AccuVar()] = max(result, largestOf(loop.LoopCondition(), loop.LoopStep()))
		if loop.AccuInit().Kind() == ast.MapKind && loop.AccuVar() == parser.HiddenAccumulatorName {
			variables[loop.AccuVar()] += item // transformMap keeps the keys
		}
		size = largestOf(loop.Result())
	default:
	}
	size = min(max(size, 1), 1<<16) // far beyond any budget, and safe to square
	c.largest = max(c.largest, size)
	return size
}
