package model

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// validators holds the model's own rules as the API server compiles them. They are large, and only objects with
// valuesFrom need them, so each is built on first use.
type validators struct {
	mutex   sync.Mutex
	byScope map[Scope]*schemacel.Validator

	once            sync.Once
	againstDefaults string
}

// newValidator compiles the model's rules of one scope; it is nil if there are none.
func (m *Model) newValidator(scope Scope, deep bool) (*schemacel.Validator, error) {
	root := m.objectSchema(false)
	spec := root.Properties["spec"]
	for name, child := range spec.Properties {
		if !deep || scope == ScopeObject || name == fieldStack {
			spec.Properties[name] = withoutRules(child)
		}
	}
	if scope == ScopeObject {
		spec.XValidations = nil
	} else {
		root.XValidations = nil
	}
	root.Properties["spec"] = spec
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&root, &internal, nil); err != nil {
		return nil, fmt.Errorf("converting the schema of %s: %w", m.Kind, err)
	}
	structural, err := schema.NewStructural(&internal)
	if err != nil {
		return nil, fmt.Errorf("converting the schema of %s: %w", m.Kind, err)
	}
	return schemacel.NewValidator(structural, true, celconfig.PerCallLimit), nil
}

func withoutRules(s props) props {
	s.XValidations = nil
	for name, child := range s.Properties {
		s.Properties[name] = withoutRules(child)
	}
	if s.Items != nil {
		*s.Items.Schema = withoutRules(*s.Items.Schema)
	}
	if s.AdditionalProperties != nil {
		*s.AdditionalProperties.Schema = withoutRules(*s.AdditionalProperties.Schema)
	}
	return s
}

func (m *Model) validator(scope Scope) (*schemacel.Validator, error) {
	m.validators.mutex.Lock()
	defer m.validators.mutex.Unlock()
	if v, ok := m.validators.byScope[scope]; ok {
		return v, nil
	}
	v, err := m.newValidator(scope, true)
	if err != nil {
		return nil, err
	}
	if m.validators.byScope == nil {
		m.validators.byScope = map[Scope]*schemacel.Validator{}
	}
	m.validators.byScope[scope] = v
	return v, nil
}

// checkRules runs the model's rules on a spec that valuesFrom has changed.
func (m *Model) checkRules(scope Scope, name string, v *Values) error {
	validator, err := m.validator(scope)
	if validator == nil {
		return err
	}
	typed, _ := v.typed.(map[string]any)
	options, _ := v.reserved[fieldStack].(map[string]any)
	spec, stack := maps.Clone(typed), m.stackDefaults()
	maps.Copy(spec, v.reserved)
	maps.Copy(stack, options)
	// A rule that excuses itself while valuesFrom is pending must now hold.
	delete(stack, "valuesFrom")
	spec[fieldStack] = stack
	var messages []string
	for _, e := range runRules(validator, name, spec) {
		messages = append(messages, strings.TrimPrefix(e.Field+": ", "<nil>: ")+e.Detail)
	}
	if len(messages) == 0 {
		return nil
	}
	slices.Sort(messages)
	return errors.New("with the values from valuesFrom, " + strings.Join(messages, "; "))
}

func runRules(validator *schemacel.Validator, name string, spec map[string]any) field.ErrorList {
	object := map[string]any{"metadata": map[string]any{"name": name}, "spec": spec}
	errs, _ := validator.Validate(context.Background(), nil, nil, object, nil, celconfig.RuntimeCELCostBudget)
	return errs
}

// ruleAgainstDefaults returns the message of a top-level rule that an empty spec breaks, or "".
func (m *Model) ruleAgainstDefaults() string {
	m.validators.once.Do(func() {
		if len(authorRules(m.Spec, ScopeField)) == 0 {
			return
		}
		// A schema that does not convert is reported by checkCRD.
		if validator, _ := m.newValidator(ScopeField, false); validator != nil {
			if errs := runRules(validator, "", m.specDefaults()); len(errs) > 0 {
				m.validators.againstDefaults = oneLine(errs[0].Detail)
			}
		}
	})
	return m.validators.againstDefaults
}
