package model_test

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

func TestSamplesFitTheirFields(t *testing.T) {
	m := modeltest.MustLoad(t, modeltest.Small(`
	  cidr: {type: string, required: true, pattern: '^(\d{1,3}\.){3}\d{1,3}/(1[6-9]|2[0-8])$'},
	  long: {type: string, required: true, minLength: 20}, short: {type: string, required: true, maxLength: 2},
	  size: {type: integer, required: true, minimum: 7, multipleOf: 5}, below: {type: number, required: true, maximum: 0, exclusiveMaximum: true},
	  pair: {required: true, minItems: 2, key: k, items: {fields: {k: {type: string}}}},
	  token: {type: string, secret: true, required: true}, shown: {type: string, example: hi}, hidden: {type: string}`,
		"P: !CEL properties, T: !Ref Token"))
	spec := m.ExampleSpec()
	modeltest.WantError(t, "the sample", modeltest.NewAPIServer(t, crd.For(m)).Apply(spec, nil), "")
	v, err := m.Merge(spec, []model.Value{{Path: "token", Text: "t", Secret: true}})
	if err != nil || v.Text("shown") != "hi" || v.Text("hidden") != "" {
		t.Errorf("%v: %v", spec, err)
	}
}
