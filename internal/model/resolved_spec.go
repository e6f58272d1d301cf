package model

import (
	"maps"

	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// ResolvedSpec returns an object's spec with its defaults, valuesFrom and references filled in, and with the fields
// that every kind has. It holds no secret. Nobody may change what is below its top level.
func (v *Values) ResolvedSpec(name, namespace, cluster string) (map[string]any, error) {
	s, err := v.model.newScope(Input{Name: name, Namespace: namespace, ClusterName: cluster, Values: v}, v.spec, false, &limit.Budget{})
	if err != nil {
		return nil, err
	}
	fields, _ := s.spec.(map[string]any)
	spec := make(map[string]any, len(fields)+len(v.reserved))
	maps.Copy(spec, fields)
	maps.Copy(spec, v.reserved)
	return spec, nil
}
