package expr

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// orderedFunction is put around what every comprehension walks. No source can spell its name.
const orderedFunction = "@ordered"

// library is the environment that all models extend. A function that is not linear needs a row in estimates.
var library = sync.OnceValues(func() (*cel.Env, error) {
	t := cel.TypeParamType("T")
	return cel.NewEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.EnableIdentifierEscapeSyntax(),
		cel.EagerlyValidateDeclarations(true),
		ext.Strings(), ext.Lists(), ext.Sets(), ext.Math(), ext.Encoders(), ext.Bindings(), ext.TwoVarComprehensions(),
		jsonFunction("json", func(text string) string { return text }),
		jsonFunction("hash", model.ShortHash),
		stringFunction("quoteYAML", template.Quote),
		stringFunction("quoteTOML", template.Quote),
		stringFunction("quoteShell", func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }),
		cel.Function(orderedFunction, cel.Overload("ordered", []*cel.Type{t}, t, cel.UnaryBinding(ordered))),
	)
})

func stringFunction(name string, apply func(string) string) cel.EnvOption {
	return cel.Function(name, cel.Overload(name+"_string", []*cel.Type{cel.StringType}, cel.StringType,
		cel.UnaryBinding(func(v ref.Val) ref.Val { return types.String(apply(template.TextOf(v.Value()))) })))
}

func jsonFunction(name string, apply func(string) string) cel.EnvOption {
	return cel.Function(name, cel.Overload(name+"_dyn", []*cel.Type{cel.DynType}, cel.StringType,
		cel.UnaryBinding(func(v ref.Val) ref.Val {
			n, err := nodeOf(v)
			if err != nil {
				return types.WrapErr(err)
			}
			return types.String(apply(n.JSON()))
		})))
}

// orderComprehensions makes every macro walk maps in key order. Go's order is random, and so would the digest be.
func orderComprehensions(tree *ast.AST) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.ComprehensionKind || e.AsComprehension().IterRange().Kind() == ast.ListKind {
			return
		}
		c := e.AsComprehension()
		id++
		e.SetKindCase(factory.NewComprehensionTwoVar(e.ID(), factory.NewCall(id, orderedFunction, c.IterRange()),
			c.IterVar(), c.IterVar2(), c.AccuVar(), c.AccuInit(), c.LoopCondition(), c.LoopStep(), c.Result()))
	}))
}

func ordered(v ref.Val) ref.Val {
	if m, ok := v.(traits.Mapper); ok {
		return orderedMap{m}
	}
	return v
}

type orderedMap struct{ traits.Mapper }

func (m orderedMap) Iterator() traits.Iterator {
	return types.NewRefValList(types.DefaultTypeAdapter, sortedKeys(m.Mapper)).Iterator()
}

func sortedKeys(m traits.Mapper) []ref.Val {
	var keys []ref.Val
	for it := m.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int { return strings.Compare(template.TextOf(a.Value()), template.TextOf(b.Value())) })
	return keys
}

// nodeOf turns a CEL value into a node, or nil for an empty optional. The value's size must have been checked.
func nodeOf(value ref.Val) (*template.Node, error) {
	switch v := value.(type) {
	case *types.Optional:
		if !v.HasValue() {
			return nil, nil
		}
		return nodeOf(v.GetValue())
	case types.Null:
		return &template.Node{}, nil
	case types.String:
		return template.NewString(string(v)), nil
	case types.Bool, types.Int, types.Uint, types.Double:
		return template.FromValue(v.Value())
	case traits.Mapper:
		n := &template.Node{Kind: template.Map}
		for _, key := range sortedKeys(v) {
			child, err := nodeOf(v.Get(key))
			if err != nil {
				return nil, err
			}
			if child != nil {
				n.Add(template.TextOf(key.Value()), child)
			}
		}
		return n, nil
	case traits.Lister:
		n := template.NewList()
		for it := v.Iterator(); it.HasNext() == types.True; {
			child, err := nodeOf(it.Next())
			if err != nil {
				return nil, err
			}
			if child != nil {
				n.Items = append(n.Items, child)
			}
		}
		return n, nil
	}
	return nil, fmt.Errorf("a template cannot hold a value of the type %s; convert it with string()", value.Type().TypeName())
}
