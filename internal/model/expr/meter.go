package expr

import (
	"math"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/template"
)

// CEL's own cost limit counts a call once it has returned, counts a list by its length whatever is in it, and takes
// quadratic time in a long loop. So each program gets hooks instead, which spend from a budget before the work is done.

// No source can spell these names.
const (
	hookFunction  = "@hook"
	meterVariable = "@meter"
)

// meter is the state of one evaluation.
type meter struct {
	budget   *limit.Budget
	operands map[int64]operand // the latest value of each argument that an estimate needs
}

// operand is an argument of a call.
type operand struct {
	ref.Val
	size limit.Size
}

// check ends the evaluation after an error, by a panic as CEL's own limit does: || and && swallow an error value.
func (m *meter) check(err error) {
	if err != nil {
		panic(m.budget.Refuse(err))
	}
}

func (m *meter) spend(steps, memory int) { m.check(m.budget.Spend(steps, memory)) }

// read spends what reading all of a value costs.
func (m *meter) read(v ref.Val) limit.Size {
	size, err := sizeOf(v, m.budget)
	m.check(err)
	return size
}

// sizeOf measures a value, and refuses one beyond the limits.
func sizeOf(value any, budget *limit.Budget) (size limit.Size, err error) {
	if err := addSize(&size, value, 0); err != nil {
		return size, budget.Refuse(err)
	}
	return size, budget.Spend(size.Steps(), 0)
}

func addSize(size *limit.Size, value any, depth int) (err error) {
	size.Nodes++
	switch v := value.(type) {
	case types.String:
		size.Bytes += len(v)
	case string:
		size.Bytes += len(v)
	case types.Bytes:
		size.Bytes += len(v)
	case types.Double:
		size.Bytes += digits(float64(v))
	case float64:
		size.Bytes += digits(v)
	case *types.Optional, traits.Lister, traits.Mapper, []any, map[string]any:
		// Twice the limit on a spec's, so that an expression can wrap any spec.
		if depth > 2*template.MaxDepth {
			return limit.ErrDepth
		}
		eachPart(value, func(part any) bool {
			err = addSize(size, part, depth+1)
			return err == nil
		})
	}
	if err == nil && !size.FitsValue() {
		return limit.ErrValue
	}
	return err
}

// digits returns the least length of a number that is written with no exponent, as templates have it.
func digits(f float64) int {
	_, exponent := math.Frexp(f)
	return max(exponent, -exponent) * 3 / 10
}

// eachPart visits the items, keys and values directly in a value, until visit returns false.
func eachPart(value any, visit func(any) bool) {
	switch v := value.(type) {
	case *types.Optional:
		if v.HasValue() {
			visit(v.GetValue())
		}
	case []any:
		for _, item := range v {
			if !visit(item) {
				return
			}
		}
	case map[string]any:
		for key, entry := range v {
			if !visit(key) || !visit(entry) {
				return
			}
		}
	case traits.Lister:
		for i := range length(v) {
			if !visit(v.Get(types.Int(i))) {
				return
			}
		}
	case traits.Mapper:
		if native, ok := v.Value().(map[string]any); ok {
			eachPart(native, visit)
			return
		}
		for it := v.Iterator(); it.HasNext() == types.True; {
			if key := it.Next(); !visit(key) || !visit(v.Get(key)) {
				return
			}
		}
	}
}

// length returns the bytes of a string, the items of a list or the entries of a map, and otherwise 0.
func length(value ref.Val) int {
	switch v := value.(type) {
	case types.String:
		return len(v)
	case traits.Sizer:
		n, _ := v.Size().(types.Int)
		return int(n)
	}
	return 0
}

// activation adds the meter to an expression's variables.
type activation struct {
	model.Activation
	meter *meter
}

func (a activation) ResolveName(name string) (any, bool) {
	if name == meterVariable {
		return a.meter, true
	}
	if value, ok := a.Activation.ResolveName(name); ok {
		return value, true
	}
	if name == string(model.ViewProperties) {
		// A reference's condition lacks it, and each enclosing loop asks twice for a name that is not found.
		return types.NewErr("no such attribute(s): %s", name), true
	}
	return nil, false
}

func (activation) Parent() cel.Activation { return nil }
