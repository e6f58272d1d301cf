package crd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	structuralmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/expr"
	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// trial runs a schema's rules within a budget, before Kubernetes' validator is trusted with them: see expr.Rule.
type trial map[string]expr.Rule

// newTrial compiles the rules at and below a schema.
func newTrial(s *schema.Structural, budget *limit.Budget) (t trial, err error) {
	t = trial{}
	compile := schema.Visitor{Structural: func(s *schema.Structural) bool {
		for _, r := range s.XValidations {
			for _, source := range []string{r.Rule, r.MessageExpression} {
				// A rule that is repeated counts each time, as Kubernetes compiles each.
				if source != "" && err == nil {
					t[source], err = expr.CompileRule(source, budget)
					err = ruleOverLimit(source, err)
				}
			}
		}
		return false
	}}
	compile.Visit(s)
	return t, err
}

func ruleOverLimit(source string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the rule %s failed: %w", model.QuoteCEL(source), err)
}

// run tries each rule that a value would meet.
func (t trial) run(s *schema.Structural, value any, budget *limit.Budget) error {
	if s == nil || value == nil {
		return nil
	}
	for _, r := range s.XValidations {
		self := common.UnstructuredToVal(value, meteredSchema{&structuralmodel.Structural{Structural: s}, budget})
		holds, err := t[r.Rule].Try(self, budget)
		if err == nil && !holds {
			// The validator keeps a message for each.
			_, err = t[r.MessageExpression].Try(self, budget)
			err = cmp.Or(err, budget.Spend(0, limit.BytesPerNode+4*len(r.Message)))
		}
		if err != nil {
			return ruleOverLimit(r.Rule, err)
		}
	}
	items, _ := value.([]any)
	for _, item := range items {
		if err := t.run(s.Items, item, budget); err != nil {
			return err
		}
	}
	entries, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := t.run(entrySchema(s, key), entries[key], budget); err != nil {
			return err
		}
	}
	return nil
}

func entrySchema(s *schema.Structural, key string) *schema.Structural {
	if property, ok := s.Properties[key]; ok {
		return &property
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return nil
}

// meteredSchema counts the copy of an object's whole schema that Kubernetes makes for each field that a rule reads.
type meteredSchema struct {
	common.Schema
	budget *limit.Budget
}

func (s meteredSchema) below(inner common.Schema) common.Schema {
	if inner == nil {
		return nil
	}
	return meteredSchema{inner, s.budget}
}

func (s meteredSchema) Properties() map[string]common.Schema {
	properties := s.Schema.Properties()
	_ = s.budget.Spend(2*len(properties), 0) // the budget keeps the error
	for name, property := range properties {
		properties[name] = s.below(property)
	}
	return properties
}

func (s meteredSchema) Items() common.Schema { return s.below(s.Schema.Items()) }

func (s meteredSchema) AdditionalProperties() common.SchemaOrBool {
	if values := s.Schema.AdditionalProperties(); values != nil {
		return meteredValues{values, s}
	}
	return nil
}

type meteredValues struct {
	common.SchemaOrBool
	of meteredSchema
}

func (v meteredValues) Schema() common.Schema { return v.of.below(v.SchemaOrBool.Schema()) }

// tryDefaults compiles all of a model's rules, and tries them on each default as the validation of a CRD does.
func tryDefaults(m *model.Model) error {
	root, err := ruleSchema(m)
	if err != nil {
		return err
	}
	t, err := newTrial(root, &limit.Budget{})
	budget := &limit.Budget{}
	try := schema.Visitor{Structural: func(s *schema.Structural) bool {
		if err == nil {
			err = spendOnPattern(s, budget)
		}
		if err == nil {
			err = t.run(s, s.Default.Object, budget)
		}
		return false
	}}
	try.Visit(root)
	return err
}

// spendOnPattern counts a pattern for each field that has it, as the validation of a CRD compiles each and keeps none.
func spendOnPattern(s *schema.Structural, budget *limit.Budget) error {
	if s.ValueValidation == nil || s.ValueValidation.Pattern == "" {
		return nil
	}
	_, memory, err := new(limit.Budget).MeasurePattern(s.ValueValidation.Pattern)
	return cmp.Or(err, budget.Spend(memory/100, 0))
}
