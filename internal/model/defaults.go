package model

import (
	"fmt"
	"slices"
)

// ResolveDefaults checks the enum, default and example like typed input, and works out EffectiveDefault.
// The compiler calls it once for each field, children first.
func (f *Field) ResolveDefaults() (errs []error) {
	for i, member := range f.Enum {
		var err error
		if f.Enum[i], err = scalarOf(f.Type, member); err != nil {
			return []error{fmt.Errorf("the enum is invalid: %w", invalid(f.Path, "%v", err))}
		}
	}
	normalize := func(keyword string, given any) any {
		value, err := normalizer{trusted: true}.normalize(f, given, f.Path)
		if err != nil {
			errs = append(errs, fmt.Errorf("the %s is invalid: %w", keyword, err))
		}
		return value
	}
	normalize("example", f.Example)
	if f.Default == nil {
		f.EffectiveDefault = objectDefaults(f)
	} else if f.Default = normalize("default", f.Default); !f.Secret {
		f.EffectiveDefault = f.Default
	}
	return errs
}

// objectDefaults returns the defaults of an object that is left out, or nil if it then stays absent.
func objectDefaults(f *Field) any {
	if f.Type != Object || f.Name == "" && f.Parent != nil {
		return nil
	}
	needsInput := slices.ContainsFunc(f.Fields, func(child *Field) bool { return child.Required })
	if f.Parent != nil && needsInput && (!f.Required || f.Repeated()) {
		return nil
	}
	defaults := map[string]any{}
	for _, child := range f.Fields {
		if child.EffectiveDefault != nil {
			defaults[child.Name] = child.EffectiveDefault
		}
	}
	if len(defaults) == 0 && f.Parent != nil {
		return nil
	}
	return defaults
}
