package model_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

func TestAnErrorAboutAFieldCarriesItsPath(t *testing.T) {
	widget, stack := modeltest.Widget(t), modeltest.StackKind(t)
	unset := modeltest.MustLoad(t, modeltest.Small("a: {type: boolean, default: false}, b: {type: string}", `P: !CEL "spec.a ? spec.b : ''"`))
	for _, c := range []struct {
		m            *model.Model
		spec         map[string]any
		values       []model.Value
		path         string
		inValuesFrom bool
	}{
		{m: widget, spec: modeltest.WidgetSpec(t, "network: {port: 80, subnets: [subnet-a, b]}"), path: "network.subnets[1]"},
		{m: widget, spec: modeltest.WidgetSpec(t, "network: {subnets: subnet-a}"), path: "network.port"},
		{m: widget, spec: modeltest.WidgetSpec(t, "buckets: [{name: 'arn:a'}]"), path: "buckets[0].name"},
		{m: widget, spec: modeltest.WidgetSpec(t, "note: "+strings.Repeat("x", 5000)), path: "note"},
		{m: widget, spec: modeltest.WidgetSpec(t, "cloudFormationTemplateName: a"), path: "cloudFormationTemplateName"},
		{m: widget, spec: modeltest.WidgetSpec(t, ""), values: []model.Value{{Path: "ratio", Text: "2"}}, path: "ratio"},
		{m: widget, spec: modeltest.WidgetSpec(t, ""), values: []model.Value{{Path: "ratio", Text: "x"}}, path: "ratio", inValuesFrom: true},
		{m: widget, spec: modeltest.WidgetSpec(t, ""), values: []model.Value{{Path: "autoScalingGroup.minSize", Text: "5"}}, path: "autoScalingGroup"},
		{m: widget, spec: modeltest.WidgetSpec(t, ""), values: []model.Value{{Path: "network.port", Text: "22"}}, path: ""},
		{m: stack, spec: modeltest.Object(t, "template: 'a: b'"), path: "template"},
		{m: stack, spec: map[string]any{"template": declaring("A: {Type: String}", "")}, path: "parameters"},
		{m: unset, spec: modeltest.Object(t, "a: true"), path: "b"},
	} {
		_, err := modeltest.RenderSpec(c.m, c.spec, "", c.values...)
		if got, ok := errors.AsType[*model.FieldError](err); !ok || got.Path != c.path || got.InValuesFrom != c.inValuesFrom {
			t.Errorf("%v: got %#v, want the path %q", err, got, c.path)
		}
	}
}

func TestAFieldErrorConcernsWhatIsAboveAndBelowIt(t *testing.T) {
	err := &model.FieldError{Path: "network.subnets"}
	for path, want := range map[string]bool{
		"network": true, "network.subnets": true, "network.subnets[0]": true, "net": false, "subnets": false, "network.subnetsV6": false,
	} {
		if got := err.Concerns(path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
