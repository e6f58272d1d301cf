package expr

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// Expression is checked CEL, and a model.Expression. Its program is planned on first use.
type Expression struct {
	source  string
	result  *types.Type
	program func() (*hooked, error)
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

func (x *Expression) eval(a model.Activation) (ref.Val, error) {
	program, err := x.program()
	if err != nil {
		return nil, fmt.Errorf("the CEL %s cannot run: %w", model.QuoteCEL(x.source), err)
	}
	value, err := program.evaluate(a)
	if err != nil {
		return nil, x.failed(err)
	}
	return value, nil
}

func (x *Expression) failed(err error) error {
	return fmt.Errorf("the CEL %s failed: %w", model.QuoteCEL(x.source), err)
}

// Node returns the expression's value, or nil for null and an empty optional.
func (x *Expression) Node(a model.Activation) (*template.Node, error) {
	value, err := x.eval(a)
	if err != nil {
		return nil, err
	}
	size, err := sizeOf(value, a.Budget())
	if err == nil {
		err = a.Budget().AddToTemplate(size)
	}
	if err != nil {
		return nil, x.failed(err)
	}
	n, err := nodeOf(value)
	if err != nil {
		return nil, x.failed(err)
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
	// Each item is turned into nodes and text, and its loop keeps the text.
	size, err := sizeOf(value, a.Budget())
	if err == nil {
		err = a.Budget().Spend(8*size.Steps(), 8*size.Nodes+size.Bytes)
	}
	if err != nil {
		return x.failed(err)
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
		if item.Node, err = nodeOf(types.DefaultTypeAdapter.NativeToValue(item.Value)); err != nil {
			return x.failed(err)
		}
		err = visit(item)
	}
	return err
}
