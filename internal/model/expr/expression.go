package expr

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// maxCost limits all the CEL of one render.
const maxCost = 5_000_000

// Expression is checked CEL, and a model.Expression. Its program is planned on first use, since each takes tens of kilobytes.
type Expression struct {
	source  string
	result  *types.Type
	program func() (cel.Program, error)
}

// Source returns the expression as it was written.
func (x *Expression) Source() string { return x.source }

// Parameter returns the parameter that the expression computes, and an error if its type suits none.
func (x *Expression) Parameter(name string) (*model.Parameter, error) {
	t, optional := unwrap(x.result)
	p := &model.Parameter{Name: name, Computed: x, List: t.Kind() == types.ListKind, Boolean: t.Kind() == types.BoolKind, Optional: optional}
	if p.List {
		t = t.Parameters()[0]
	}
	if !slices.Contains([]types.Kind{types.StringKind, types.IntKind, types.UintKind, types.DoubleKind, types.BoolKind, types.DynKind}, t.Kind()) {
		return p, &template.Error{Message: fmt.Sprintf("the parameter %s cannot be of the type %s", name, x.result), Hint: "give a scalar or a list of scalars"}
	}
	return p, nil
}

type activation struct{ model.Activation }

func (activation) Parent() cel.Activation { return nil }

func (x *Expression) eval(a model.Activation) (ref.Val, error) {
	program, err := x.program()
	if err != nil {
		return nil, fmt.Errorf("the CEL %s cannot run: %w", model.QuoteCEL(x.source), err)
	}
	value, details, err := program.Eval(activation{a})
	if err != nil {
		return nil, fmt.Errorf("the CEL %s failed: %w", model.QuoteCEL(x.source), err)
	}
	if a.Budget().Cost += *details.ActualCost(); a.Budget().Cost > maxCost {
		return nil, fmt.Errorf("the CEL %s takes the render over its cost limit; use shorter lists", model.QuoteCEL(x.source))
	}
	return value, nil
}

// Node returns the expression's value, or nil for null and an empty optional.
func (x *Expression) Node(a model.Activation) (*template.Node, error) {
	value, err := x.eval(a)
	if err != nil {
		return nil, err
	}
	n, err := nodeOf(value, &a.Budget().TemplateBytes)
	if err != nil {
		return nil, fmt.Errorf("the CEL %s failed: %w", model.QuoteCEL(x.source), err)
	}
	if n.Is(template.Null) {
		return nil, nil
	}
	return n, nil
}

// Test reports whether the expression is true.
func (x *Expression) Test(a model.Activation) (bool, error) {
	value, err := x.eval(a)
	return value == types.True, err
}

// Each visits the items of a list, or the entries of a map in key order.
func (x *Expression) Each(a model.Activation, visit func(model.Item) error) error {
	value, err := x.eval(a)
	if err != nil {
		return err
	}
	if optional, ok := value.(*types.Optional); ok {
		if !optional.HasValue() {
			return nil
		}
		value = optional.GetValue()
	}
	collection, ok := ordered(value).(traits.Iterable)
	if !ok {
		return fmt.Errorf("the CEL %s gives neither a list nor a map to repeat over", model.QuoteCEL(x.source))
	}
	for it := collection.Iterator(); err == nil && it.HasNext() == types.True; {
		next := it.Next()
		item := model.Item{Value: next}
		if entries, ok := value.(traits.Mapper); ok {
			item = model.Item{Value: map[string]any{"key": next, "value": entries.Get(next)}, IsEntry: true}
		}
		if item.Node, err = nodeOf(types.DefaultTypeAdapter.NativeToValue(item.Value), new(int)); err != nil {
			return fmt.Errorf("the CEL %s failed: %w", model.QuoteCEL(x.source), err)
		}
		err = visit(item)
	}
	return err
}
