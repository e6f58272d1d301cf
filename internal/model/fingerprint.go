package model

import (
	"crypto/sha256"
	"encoding/hex"
	"reflect"
)

// Fingerprint hashes the user's values that feed the render. It leaves out spec.stack, rollbackCount, secrets,
// driver-only fields, what With added, and each value that is the same as if it had been left out, so it survives a
// model that gains a defaulted field. It covers the name of an override template, but not its text.
// Statuses store it, so it must not change.
func (v *Values) Fingerprint() string {
	chosen, _ := choices(v.model.Spec, v.user).(map[string]any)
	for _, name := range []string{fieldTemplateName, fieldTemplateNamespace} {
		if text := v.Text(name); text != "" {
			chosen[name] = text
		}
	}
	sum := sha256.Sum256([]byte(canonical(chosen)))
	return hex.EncodeToString(sum[:16])
}

// choices returns a copy of value without what the model would have supplied anyway.
func choices(f *Field, value any) any {
	switch v := value.(type) {
	case []any:
		if f.Items == nil {
			return v
		}
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = choices(f.Items, item)
		}
		return items
	case map[string]any:
		if f.Type != Map && f.Type != Object {
			return v
		}
		chosen := make(map[string]any, len(v))
		for key, entry := range v {
			if f.Type == Map {
				chosen[key] = choices(f.Values, entry)
			} else if choice := fieldChoice(f.Child(key), entry); choice != nil {
				chosen[key] = choice
			}
		}
		return chosen
	}
	return value
}

// fieldChoice returns nil for a field in which the user chose nothing.
func fieldChoice(f *Field, value any) any {
	if f.Driver == DriverOnly || reflect.DeepEqual(value, f.implied) {
		return nil
	}
	choice := choices(f, value)
	// An object that is merely present is a choice, since has() can tell, unless it is present anyway
	// or only for the driver's sake.
	if rest, _ := choice.(map[string]any); f.Type == Object && f.Default == nil && len(rest) == 0 {
		if f.implied != nil || holdsDriverOnly(f, value) {
			return nil
		}
	}
	return choice
}

func holdsDriverOnly(f *Field, value any) bool {
	given, _ := value.(map[string]any)
	for _, child := range f.Fields {
		if child.Driver == DriverOnly && given[child.Name] != nil {
			return true
		}
	}
	return false
}
