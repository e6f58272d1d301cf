package expr

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"

	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// NewGuardrailEnv returns the environment of a Guardrail's rules. Its spec has no schema, since a rule serves many kinds.
func NewGuardrailEnv(budget *limit.Budget) (*Env, error) {
	s := &structures{byName: map[string]*structure{}}
	identity := s.add("the object", map[string]*types.Type{
		"kind": types.StringType, "name": types.StringType, "namespace": types.StringType, "clusterName": types.StringType,
	})
	env, err := newEnv(s, budget, cel.Variable("spec", cel.MapType(cel.StringType, cel.DynType)), cel.Variable("object", identity), cel.Variable("region", cel.StringType))
	if err == nil {
		env.variablesHint = "rules see spec, object and region"
	}
	return env, err
}
