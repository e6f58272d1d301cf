package model

import (
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"slices"

	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/template"
)

// Fingerprint hashes the user's values that feed the render. It leaves out spec.stack, rollbackCount, secrets,
// driver-only fields, what With added, and each value that is the same as if it had been left out, so it survives a
// model that gains a defaulted field. It covers the name of an override template, but not its text.
// Statuses store it, so it must not change.
func (v *Values) Fingerprint() string {
	defer limit.TakeTurn()()
	chosen, _ := withoutDefaults(v.model.Spec, v.user).(map[string]any)
	for _, name := range []string{FieldTemplateName, FieldTemplateNamespace} {
		if text := v.Text(name); text != "" {
			chosen[name] = text
		}
	}
	sum := sha256.Sum256([]byte(template.JSONOf(chosen)))
	return hex.EncodeToString(sum[:16])
}

// Defaults lists what Fingerprint leaves out, in a form that is only for comparing.
func (m *Model) Defaults() string {
	defaults := map[string]any{}
	for _, f := range m.Spec.Find(func(f *Field) bool { return f.Default != nil }) {
		defaults[f.Path] = f.Default
	}
	return template.JSONOf(defaults)
}

// ExplicitDefault returns the field's default without the nested defaults that were filled into it.
func (f *Field) ExplicitDefault() any { return withoutDefaults(f, f.Default) }

// withoutDefaults returns a copy of value without what the model would have supplied anyway.
func withoutDefaults(f *Field, value any) any {
	switch v := value.(type) {
	case []any:
		if f.Items == nil {
			return v
		}
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = withoutDefaults(f.Items, item)
		}
		return items
	case map[string]any:
		if f.Type != Map && f.Type != Object {
			return v
		}
		chosen := make(map[string]any, len(v))
		for key, entry := range v {
			if f.Type == Map {
				chosen[key] = withoutDefaults(f.Values, entry)
			} else if choice := explicitValue(f.Child(key), entry); choice != nil {
				chosen[key] = choice
			}
		}
		return chosen
	}
	return value
}

// explicitValue returns nil for a field in which the user chose nothing.
func explicitValue(f *Field, value any) any {
	if f.Driver == DriverOnly || reflect.DeepEqual(value, f.EffectiveDefault) {
		return nil
	}
	choice := withoutDefaults(f, value)
	// An object that is merely present is a choice, since has() can tell, unless it is present anyway
	// or only for the driver's sake.
	if rest, _ := choice.(map[string]any); f.Type == Object && f.Default == nil && len(rest) == 0 {
		given, _ := value.(map[string]any)
		forDriver := func(child *Field) bool { return child.Driver == DriverOnly && given[child.Name] != nil }
		if f.EffectiveDefault != nil || slices.ContainsFunc(f.Fields, forDriver) {
			return nil
		}
	}
	return choice
}
