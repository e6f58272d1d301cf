package crd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// RuleRunner returns the function for a model's RunRules. Compiled rules are large, and only objects with
// valuesFrom need them, so each scope's are compiled on first use.
func RuleRunner(m *model.Model) func(scope model.Scope, name string, spec map[string]any) (field.ErrorList, error) {
	validators := map[model.Scope]func() (*schemacel.Validator, error){}
	for _, scope := range []model.Scope{model.ScopeField, model.ScopeObject} {
		validators[scope] = sync.OnceValues(func() (*schemacel.Validator, error) { return newValidator(m, scope, scope == model.ScopeField) })
	}
	return func(scope model.Scope, name string, given map[string]any) (field.ErrorList, error) {
		validator, err := validators[scope]()
		if validator == nil {
			return nil, err
		}
		options, _ := given[model.FieldStack].(map[string]any)
		spec, stack := maps.Clone(given), stackDefaults(m)
		maps.Copy(stack, options)
		// A rule that excuses itself while valuesFrom is pending must now hold.
		delete(stack, "valuesFrom")
		spec[model.FieldStack] = stack
		return runRules(validator, name, spec), nil
	}
}

// newValidator compiles the model's rules of one scope, and if nested is true its fields'. It is nil if there are none.
func newValidator(m *model.Model, scope model.Scope, nested bool) (*schemacel.Validator, error) {
	root := objectSchema(m, false)
	var internal apiextensions.JSONSchemaProps
	convertErr := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&root, &internal, nil)
	structural, err := schema.NewStructural(&internal)
	if err := cmp.Or(convertErr, err); err != nil {
		return nil, fmt.Errorf("converting the schema of %s: %w", m.Kind, err)
	}
	removeRules := schema.Visitor{Structural: func(s *schema.Structural) bool { s.XValidations = nil; return true }}
	spec := structural.Properties["spec"]
	for name, child := range spec.Properties {
		if !nested || name == model.FieldStack {
			removeRules.Visit(&child)
			spec.Properties[name] = child
		}
	}
	if scope == model.ScopeObject {
		spec.XValidations = nil
	} else {
		structural.XValidations = nil
	}
	structural.Properties["spec"] = spec
	return schemacel.NewValidator(structural, true, celconfig.PerCallLimit), nil
}

func runRules(validator *schemacel.Validator, name string, spec map[string]any) field.ErrorList {
	object := map[string]any{"metadata": map[string]any{"name": name}, "spec": spec}
	errs, _ := validator.Validate(context.Background(), nil, nil, object, nil, celconfig.RuntimeCELCostBudget)
	return errs
}

// ruleAgainstDefaults returns the message of a top-level rule that an empty spec breaks, or "".
func ruleAgainstDefaults(m *model.Model) string {
	// Validate reports a schema that does not convert.
	if validator, _ := newValidator(m, model.ScopeField, false); validator != nil {
		if errs := runRules(validator, "", specDefaults(m)); len(errs) > 0 {
			return template.OneLine(errs[0].Detail)
		}
	}
	return ""
}
