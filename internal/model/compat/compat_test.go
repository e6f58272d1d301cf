package compat_test

import (
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model/compat"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

func TestAMacrosResourcesMayNotBeRemoved(t *testing.T) {
	const transform = "    Transform: AWS::LanguageExtensions"
	old := modeltest.MustLoad(t, modeltest.Small("", "", "      Fn::ForEach::Queues: [N, [a], {'Q${N}': {Type: T}}]", transform))
	modeltest.WantError(t, "without the loop", compat.Check(old, modeltest.MustLoad(t, modeltest.Small("", "", transform))), "Fn::ForEach::Queues was removed")
}

func TestModelsOnlyGrow(t *testing.T) {
	source := modeltest.WidgetSource
	for _, c := range []struct{ from, to, want string }{
		{"[small, large]", "[small, large, huge]", ""},
		{"minLength: 3", "description: Looser.", ""},
		{`^key-\d+$'`, `^key-\d+$|^alias'`, ""},
		{"self.network.port != 22", "self.network.port != 22 || self.public", ""},
		{"  rules:\n    - {rule: self.network", "    extra: {type: integer, unused: true}\n  rules:\n    - {rule: '!has(self.extra) || self.public'}\n    - {rule: self.network", ""},
		{"    Outputs:", "      New: {Type: T}\n    Outputs:\n      New: {Value: a}", ""},
		{"kind: Widget", "kind: Gadget", "the kind Widget (widgets) became Gadget"},
		{"  stateful: true\n", "", "no longer stateful"},
		{"[wd]", "[w]", "short name wd"},
		{"    version: {type: string, driver: reads}\n", "", "spec.version was removed"},
		{"ratio: {type: number", "ratio: {type: integer", "type of spec.ratio changed"},
		{"default: small", "default: large", "default of spec.tier changed"},
		{"[small, large]", "[small]", "enum of spec.tier became stricter"},
		{"minLength: 3", "minLength: 4, required: true", "spec.note became required; minLength of spec.note became stricter"},
		{"maxItems: 10", "maxItems: 9\n      immutable: true", "spec.buckets became immutable; maxItems of spec.buckets became stricter"},
		{"write: {type: boolean, default: false, immutable: true}", "write: {type: boolean, default: true}", "default of spec.buckets[].write"},
		{"output: bucketARN", "output: bucketName", "what spec.buckets[].name refers to changed"},
		{"    policy:", "    extra: {type: string, required: true, unused: true}\n    policy:", "new field spec.extra is required"},
		{"    policy:", "    extra: {type: string, unused: true, from: {field: endpoint, output: o}}\n    policy:", "would take a value in existing objects"},
		{"port != 22", "port > 22", "could refuse existing objects"},
		{"WidgetARN:", "WidgetArn:", "the output widgetARN was removed"},
		{"Main", "Primary", "the resource Main was removed or renamed"},
		{"Test::Widget::Grant", "Test::Widget::Other", "type of the resource Grant"},
		{"Fn::Each: b in spec.buckets", "Fn::Each: b in spec.buckets\n        Fn::Key: hash(b.name)", "logical IDs of Grant changed"},
		{"link: link", "url: link", "ConfigMap's key link is no longer published"},
		{"    Size: spec.autoScalingGroup.?desiredCapacity\n", "", "override parameter Size"},
	} {
		if !strings.Contains(source, c.from) {
			t.Fatalf("the model has no %q", c.from)
		}
		next, err := parse.LoadTrusted("m.yaml", []byte(strings.ReplaceAll(source, c.from, c.to)))
		if err != nil {
			t.Fatalf("%s: %v", c.to, err)
		}
		modeltest.WantError(t, c.to, compat.Check(modeltest.Widget(t), next), c.want)
	}
}
