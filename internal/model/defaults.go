package model

import (
	"fmt"
	"slices"

	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// ResolveDefaults checks the enum, default and example like typed input, and works out EffectiveDefault.
// The compiler calls it once for each field, children first.
func (f *Field) ResolveDefaults(budget *limit.Budget) (errs []error) {
	for i, member := range f.Enum {
		var err error
		if f.Enum[i], err = scalarOf(f.Type, member); err != nil {
			return []error{fmt.Errorf("the enum is invalid: %w", invalid(f.Path, "%v", err))}
		}
	}
	var size limit.Size
	normalize := func(keyword string, given any) any {
		z := newNormalizer(true, budget)
		value, err := z.normalize(f, given, f.Path)
		size = *z.size
		if err != nil {
			errs = append(errs, fmt.Errorf("the %s is invalid: %w", keyword, err))
		}
		return value
	}
	if f.Example != nil {
		normalize("example", f.Example)
	}
	if f.Default == nil {
		f.EffectiveDefault, f.defaultSize = objectDefaults(f)
	} else if f.Default = normalize("default", f.Default); !f.Secret {
		f.EffectiveDefault, f.defaultSize = f.Default, size
	}
	// The CRD repeats a default in that of each object above it.
	if err := budget.Spend(10*f.defaultSize.Steps(), f.defaultSize.Nodes*limit.BytesPerNode+4*f.defaultSize.Bytes); err != nil && errs == nil {
		errs = append(errs, fmt.Errorf("the default is invalid: %w", overLimit(f.Path, err)))
	}
	return errs
}

// objectDefaults returns the defaults of an object that is left out, or nil if it then stays absent.
func objectDefaults(f *Field) (value any, size limit.Size) {
	if f.Type != Object || f.Name == "" && f.Parent != nil {
		return nil, size
	}
	needsInput := slices.ContainsFunc(f.Fields, func(child *Field) bool { return child.Required })
	if f.Parent != nil && needsInput && (!f.Required || f.Repeated()) {
		return nil, size
	}
	defaults := map[string]any{}
	for _, child := range f.Fields {
		if child.EffectiveDefault != nil {
			defaults[child.Name] = child.EffectiveDefault
			size.Add(child.defaultSize)
			size.Add(limit.Size{Nodes: 1, Bytes: len(child.Name)})
		}
	}
	if len(defaults) == 0 && f.Parent != nil {
		return nil, size
	}
	size.Nodes++
	return defaults, size
}
