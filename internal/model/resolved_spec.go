package model

import "maps"

// ResolvedSpec returns the spec with its defaults, valuesFrom and references filled in, and with the fields that
// every kind has. It holds no secret. Nobody may change what is below its top level.
func (v *Values) ResolvedSpec() map[string]any {
	fields, _ := v.spec.(map[string]any)
	spec := make(map[string]any, len(fields)+len(v.reserved))
	maps.Copy(spec, fields)
	maps.Copy(spec, v.reserved)
	return spec
}
