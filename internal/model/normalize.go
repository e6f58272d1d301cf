package model

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/template"
)

// normalizer checks values against their fields and returns them in one form: defaults applied, unset values
// left out, integers as int64, numbers as float64 and stringLists as lists. The result shares nothing with the
// input. No error quotes a value, since it may be a secret.
type normalizer struct {
	// trusted values come from someone who may write templates, so they may hold CloudFormation's own syntax.
	trusted bool
	// unchecked scalars and lists need only have the right type.
	unchecked bool

	budget *limit.Budget
	size   *limit.Size // of the result so far
	depth  int
}

func newNormalizer(trusted bool, budget *limit.Budget) normalizer {
	return normalizer{trusted: trusted, budget: budget, size: &limit.Size{}}
}

// count adds a part to the result. Defaults are shared, so a small spec can stand for a huge one.
func (z normalizer) count(part limit.Size, path string) error {
	if z.size.Add(part); !z.size.FitsSpec() {
		return overLimit(path, z.budget.Refuse(limit.ErrSpec))
	}
	if err := z.budget.Spend(2+len(path)/limit.BytesPerStep, len(path)); err != nil {
		return overLimit(path, err)
	}
	return nil
}

// normalize returns nil for a value that is unset.
func (z normalizer) normalize(f *Field, value any, path string) (any, error) {
	// Items and values are never unset: they have no default to fall back on.
	keepEmpty := f.AllowEmpty || f.Name == "" && f.Parent != nil
	if value == nil || value == "" && !keepEmpty && (f.Type == String || f.Type == StringList) {
		return f.EffectiveDefault, z.count(f.defaultSize, path)
	}
	if !f.Type.IsScalar() && f.Type != FreeObject && f.Type != Any {
		if err := z.count(limit.Size{Nodes: 1}, path); err != nil {
			return nil, err
		}
	}
	switch f.Type {
	case Object:
		return z.object(f, value, path)
	case List, StringList:
		items, err := z.list(f, value, path)
		if err != nil || len(items) == 0 && !keepEmpty && f.Default == nil {
			return nil, err
		}
		return items, nil
	case Map:
		entries, err := z.entries(f, value, path)
		if err != nil || len(entries) == 0 && !keepEmpty && f.Default == nil {
			return nil, err
		}
		return entries, nil
	case FreeObject:
		entries, ok := value.(map[string]any)
		if !ok {
			return nil, invalid(path, "must be an object")
		}
		if err := checkCount(len(entries), f.MinProperties, f.MaxProperties, "keys"); err != nil {
			return nil, invalid(path, "%v", err)
		}
		return z.free(value, path)
	case Any:
		return z.free(value, path)
	default:
		return z.scalar(f, value, path)
	}
}

func (z normalizer) object(f *Field, value any, path string) (any, error) {
	given, ok := value.(map[string]any)
	if !ok {
		return nil, invalid(path, "must be an object")
	}
	if err := z.budget.Spend(len(given)*len(f.Fields)/64, 0); err != nil {
		return nil, overLimit(path, err)
	}
	for name := range given {
		if child := f.Child(name); (child == nil || !child.Inline()) && (f.Parent != nil || !slices.Contains(ReservedFields, name)) {
			return nil, unknownField(f, given, path)
		}
	}
	result := make(map[string]any, len(given))
	for _, child := range f.Fields {
		v, err := z.normalize(child, given[child.Name], JoinPath(path, child.Name))
		if err != nil {
			return nil, err
		}
		if v != nil {
			result[child.Name] = v
			z.size.Add(limit.Size{Nodes: 1, Bytes: len(child.Name)})
		}
	}
	return result, nil
}

// unknownField names the first stray key in order, so that the message is the same on every reconcile.
func unknownField(f *Field, given map[string]any, path string) error {
	known := f.InlineNames()
	if f.Parent == nil {
		known = append(known, ReservedFields...)
	}
	name := slices.DeleteFunc(slices.Sorted(maps.Keys(given)), func(name string) bool { return slices.Contains(known, name) })[0]
	if child := f.Child(name); child != nil && child.Secret {
		return invalid(JoinPath(path, name), "is a secret; fill it with a secretKeyRef in spec.stack.valuesFrom")
	}
	return invalid(JoinPath(path, name), "is not a field; %s", template.Suggest(name, known))
}

func (z normalizer) list(f *Field, value any, path string) ([]any, error) {
	if text, ok := value.(string); ok && f.Type == StringList {
		value = splitList(text)
	}
	given, ok := value.([]any)
	if !ok {
		return nil, invalid(path, "must be a list")
	}
	if err := checkCount(len(given), f.MinItems, f.MaxItems, "items"); err != nil && !z.unchecked {
		return nil, invalid(path, "%v", err)
	}
	items, seen := make([]any, len(given)), map[string]bool{}
	for i, item := range given {
		at := indexPath(path, i)
		if item == nil {
			return nil, invalid(at, "is null; remove it")
		}
		var err error
		if items[i], err = z.normalize(f.Items, item, at); err != nil {
			return nil, err
		}
		if (f.UniqueItems || len(f.Key) > 0) && !z.unchecked {
			key := template.JSONOf(itemKey(f.Key, items[i]))
			if seen[key] {
				return nil, invalid(at, "repeats an earlier item; remove one")
			}
			seen[key] = true
		}
	}
	return items, nil
}

// itemKey returns what identifies a list's item. Logical IDs are hashed from it, so it must not change.
func itemKey(fields []string, item any) any {
	object, _ := item.(map[string]any)
	switch len(fields) {
	case 0:
		return item
	case 1:
		return object[fields[0]]
	}
	key := make([]any, len(fields))
	for i, name := range fields {
		key[i] = object[name]
	}
	return key
}

func (z normalizer) entries(f *Field, value any, path string) (map[string]any, error) {
	given, ok := value.(map[string]any)
	if !ok {
		return nil, invalid(path, "must be a map")
	}
	if err := checkCount(len(given), f.MinProperties, f.MaxProperties, "keys"); err != nil {
		return nil, invalid(path, "%v", err)
	}
	result := make(map[string]any, len(given))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if err := z.key(key, path); err != nil {
			return nil, err
		}
		if f.KeyRegexp != nil && !f.KeyRegexp.Matches(key, z.budget) {
			return nil, z.unlessOverLimit(path, invalid(path, "has the key %q, which must match %s", key, f.KeyPattern))
		}
		v, err := z.normalize(f.Values, given[key], JoinPath(path, key))
		if err != nil {
			return nil, err
		}
		if v != nil {
			result[key] = v
		}
	}
	return result, nil
}

func (z normalizer) free(value any, path string) (result any, err error) {
	if z.depth++; z.depth > template.MaxDepth {
		return nil, overLimit(path, limit.ErrDepth)
	}
	if err := z.count(scalarSize(value), path); err != nil {
		return nil, err
	}
	switch v := value.(type) {
	case map[string]any:
		entries := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if err := z.key(key, path); err != nil {
				return nil, err
			}
			if entries[key], err = z.free(v[key], JoinPath(path, key)); err != nil {
				return nil, err
			}
		}
		return entries, nil
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			if items[i], err = z.free(item, indexPath(path, i)); err != nil {
				return nil, err
			}
		}
		return items, nil
	case string:
		return v, z.text(v, path)
	}
	n, err := template.FromValue(value)
	if err != nil {
		return nil, invalid(path, "is not JSON: %v", err)
	}
	return n.Value(), nil
}

// scalarSize returns the size of a scalar, and one node for anything else.
func scalarSize(value any) limit.Size {
	switch value.(type) {
	case string, float64:
		return limit.Size{Nodes: 1, Bytes: len(template.TextOf(value))}
	}
	return limit.Size{Nodes: 1}
}

// unlessOverLimit returns the error of a check, unless that failed for want of budget.
func (z normalizer) unlessOverLimit(path string, err error) error {
	if z.budget.Err() != nil {
		return overLimit(path, z.budget.Err())
	}
	return err
}

func (z normalizer) key(key, path string) error {
	z.size.Add(scalarSize(key))
	if !z.trusted && template.IsFunction(key) {
		return invalid(path, "has the key %q, which CloudFormation would run as a function; give the value itself", key)
	}
	return z.text(key, path)
}

func (z normalizer) text(text, path string) error {
	if !z.trusted && strings.Contains(text, DynamicReference) {
		return invalid(path, "%s", DynamicReferenceAdvice)
	}
	return nil
}

func (z normalizer) scalar(f *Field, given any, path string) (any, error) {
	if err := z.count(scalarSize(given), path); err != nil {
		return nil, err
	}
	value, err := scalarOf(f.Type, given)
	if text, ok := value.(string); ok {
		if err := z.text(text, path); err != nil {
			return nil, err
		}
	}
	if err == nil && !z.unchecked {
		switch v := value.(type) {
		case string:
			err = checkString(f, v, z.budget)
		case int64:
			err = checkNumber(f, float64(v))
		case float64:
			err = checkNumber(f, v)
		}
		if len(f.Enum) > 0 && (z.budget.Spend(len(f.Enum)/16, 0) != nil || !slices.Contains(f.Enum, value)) {
			err = errors.New("must be one of " + template.JSONOf(f.Enum))
		}
	}
	if err != nil {
		return nil, z.unlessOverLimit(path, invalid(path, "%v", err))
	}
	return value, nil
}
