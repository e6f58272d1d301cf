package crd_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

const fromConfigMap = "configMapKeyRef: {name: c, key: k}"

func TestWhatTheCRDAcceptsAndRefuses(t *testing.T) {
	server := modeltest.NewAPIServer(t, crd.For(modeltest.Widget(t)))
	for spec, want := range map[string]string{
		"": "",
		`tier: "", note: "", keyID: "", stack: null, cloudFormationTemplateName: "", rollbackCount: 2`: "",
		"tier: huge":                     "Unsupported value",
		"note: ab":                       "at least 3",
		"keyID: x":                       "should match",
		"colour: red":                    "unknown fields [spec.colour]",
		"password: hello":                "unknown fields",
		"queueURL: x":                    "unknown fields",
		"autoScalingGroup: {minSize: 5}": "minSize is above maxSize",
		"network: {subnets: ' subnet-a , subnet-b,', port: 1}":                               "",
		"network: {subnets: [subnet-a, subnet-b], port: 1}":                                  "",
		"network: {subnets: 'subnet-a, vpc-b', port: 1}":                                     "should match",
		"network: {subnets: 'subnet-a,subnet-a,subnet-a,subnet-a', port: 1}":                 "should match",
		"network: {subnets: [vpc-b], port: 1}":                                               "should match",
		"network: {subnets: [1], port: 1}":                                                   "must be of type string",
		"network: {subnets: [], port: 1}":                                                    "at least 1",
		"network: {subnets: '', port: 1}":                                                    "at least 1",
		"network: {subnets: 1, port: 1}":                                                     "must not validate",
		"network: {subnets: true, port: 1}":                                                  "must not validate",
		"network: {subnets: {a: b}, port: 1}":                                                "must not validate",
		"network: {subnets: subnet-a, port: 22}":                                             "port 22 is closed",
		"network: {port: 1}":                                                                 "spec.network.subnets is required",
		"network: null":                                                                      "spec.network.port is required",
		"network: null, stack: {valuesFrom: [{targetPath: network, " + fromConfigMap + "}]}": "",
		"network: {subnets: subnet-a}, stack: {valuesFrom: [{targetPath: network.port, " + fromConfigMap + "}]}": "",
		"network: {port: 1}, stack: {valuesFrom: [{targetPath: 'network.subnets[0]', " + fromConfigMap + "}]}":   "",
		"range: {}":                                     "spec.range.name is required",
		"buckets: [{write: true}]":                      "Required value",
		"buckets: [{name: a}, {name: a}]":               "Duplicate value",
		"note: 'a{{resolve:ssm:x}}'":                    "dynamic reference",
		"labels: {a: '{{resolve:ssm:x}}'}":              "spec.labels",
		"labels: {Ref: a}":                              "may not be Ref",
		"labels: {'Fn::Sub': a}":                        "may not be Ref",
		"labels: {'a b': c}":                            "every key must match",
		"stack: {tags: {'cost centre': 'é/1'}}":         "",
		"stack: {tags: {a: ''}}":                        "at least 1",
		"stack: {tags: {a: 'b,c'}}":                     "should match",
		"stack: {tags: {'a,b': c}}":                     "a tag's key",
		"stack: {tags: {'AWS:a': b}}":                   "reserved",
		"stack: {tags: {Namespace: b}}":                 "reserved",
		"stack: {tags: {service-operator.aws/kind: b}}": "reserved",
		"stack: {name: 1a}":                             "should match",
		"stack: {region: us-gov-west-1}":                "",
		"stack: {adoptFromCluster: old}":                "needs adopt",
		"stack: {valuesFrom: [{targetPath: a}]}":        "exactly one",
		"stack: {valuesFrom: [{targetPath: a, secretKeyRef: {name: s, key: k}, " + fromConfigMap + "}]}": "exactly one",
		"stack: {publish: {secret: {keys: {'a b': c}}}}":                                                 "a key is letters",
	} {
		modeltest.WantError(t, spec, server.Apply(modeltest.WidgetSpec(t, spec), nil), want)
	}
	modeltest.WantError(t, "a null spec", server.Apply(nil, nil), "is required")
	server.Name = "admin"
	modeltest.WantError(t, "a rule on the name", server.Apply(modeltest.WidgetSpec(t, ""), nil), "admin must be large")
}

func TestImmutabilityCoversAddingAndRemoving(t *testing.T) {
	server := modeltest.NewAPIServer(t, crd.For(modeltest.Widget(t)))
	fill := func(path string) string {
		return "stack: {valuesFrom: [{targetPath: " + path + ", " + fromConfigMap + "}]}"
	}
	for _, c := range []struct{ one, other, want string }{
		{"", "note: abc, stack: {suspend: true, name: ''}", ""},
		{"", "tier: ''", ""},
		{"", "tier: large", "tier is immutable"},
		{"", "range: {name: a}", "range.name is immutable"},
		{"range: {name: a}", "range: {name: a, namespace: b}", ""},
		{"", "network: {subnets: subnet-b, port: 80}", "network.subnets is immutable"},
		{"", "stack: {name: a}", "stack.name is immutable"},
		{"stack: {region: eu-west-1}", "stack: null", "stack.region is immutable"},
		{"buckets: [{name: a}]", "buckets: [{name: b, write: true}, {name: a}]", ""},
		{"buckets: [{name: a}]", "buckets: [{name: a, write: true}]", "write is immutable"},
		{"", fill("tier"), "fills an immutable field"},
		{fill("tier"), fill("tier"), ""},
		{"", fill("note"), ""},
	} {
		modeltest.WantError(t, c.one+" to "+c.other, server.Apply(modeltest.WidgetSpec(t, c.other), modeltest.WidgetSpec(t, c.one)), c.want)
		modeltest.WantError(t, c.other+" to "+c.one, server.Apply(modeltest.WidgetSpec(t, c.one), modeltest.WidgetSpec(t, c.other)), c.want)
	}
}

func TestAMissingSpecGetsEveryDefault(t *testing.T) {
	server := modeltest.NewAPIServer(t, crd.For(modeltest.MustLoad(t, modeltest.Small("a: {fields: {b: {type: integer, default: 1}}}", "P: !Ref AB"))))
	want := modeltest.Object(t, "spec: {a: {b: 1}, stack: {approval: Never, deletionPolicy: Delete, drift: Ignore}}, status: {observedGeneration: -1}")
	for _, given := range []string{"", "spec: null", "spec: {a: null, stack: null}"} {
		if got, _ := server.Store(modeltest.Object(t, given)); !cmp.Equal(want, got) {
			t.Errorf("{%s} is stored as %v", given, got)
		}
	}
}

func TestAStackNeedsExactlyOneTemplate(t *testing.T) {
	server := modeltest.NewAPIServer(t, crd.For(modeltest.StackKind(t)))
	modeltest.WantError(t, "no spec", server.Apply(nil, nil), "exactly one")
	for spec, want := range map[string]string{
		"": "exactly one",
		"template: '{{resolve:ssm:a}}', parameters: {Ref: '{{resolve:ssm:b}}'}": "",
		"cloudFormationTemplateName: a":                                         "",
		"template: a, templateURL: 'https://b'":                                 "exactly one",
		"stack: {valuesFrom: [{targetPath: template, " + fromConfigMap + "}]}":  "",
	} {
		modeltest.WantError(t, spec, server.Apply(modeltest.Object(t, spec), nil), want)
	}
}

func TestALargeModelStaysWithinTheCostBudget(t *testing.T) {
	var fields strings.Builder
	for i := range 100 {
		fmt.Fprintf(&fields, "s%[1]d: {type: string, required: true, immutable: true}, l%[1]d: {immutable: true, items: {values: {items: {type: string}}}}, ", i)
	}
	m := modeltest.MustLoad(t, modeltest.Small(fields.String()+`in: {type: any, immutable: true, required: true},
	  a: {type: string, maxLength: 2147483647}, b: {values: {type: string}, maxProperties: 2147483647}`, "P: !CEL properties"))
	spec := m.ExampleSpec()
	spec["s99"] = "{{resolve:ssm:a}}"
	modeltest.WantError(t, "a string beyond the budget", modeltest.NewAPIServer(t, crd.For(m)).Apply(spec, nil), "spec.s99")
}

func TestAModelDefinitionIsStoredIntact(t *testing.T) {
	crds := crd.Support()
	given, _ := modeltest.Tree(t, modeltest.WidgetSource+"  misspelt: 1\n").Value().(map[string]any)
	server := modeltest.NewAPIServer(t, crds[0])
	stored, _ := server.Store(given)
	if diff := cmp.Diff(given["spec"], stored["spec"]); diff != "" || crds[0].Spec.Scope != apiextensionsv1.ClusterScoped {
		t.Errorf("scope %s, %s", crds[0].Spec.Scope, diff)
	}
	modeltest.WantError(t, "a template that is no string", server.Apply(modeltest.Object(t, "kind: A, template: [a]"), nil), "must be of type string")
	if _, unknown := modeltest.NewAPIServer(t, crds[1]).Store(modeltest.Object(t, "data: {key: a.yaml, template: b}")); len(unknown) > 0 {
		t.Errorf("a CloudFormationTemplate loses %v", unknown)
	}
}

func TestOnlyADriverBringsLiveStatusAndScale(t *testing.T) {
	for m, want := range map[*model.Model]bool{modeltest.Widget(t): true, modeltest.StackKind(t): false} {
		version := crd.For(m).Spec.Versions[0]
		status := version.Schema.OpenAPIV3Schema.Properties["status"]
		_, live := status.Properties["live"]
		columns, _ := json.Marshal(version.AdditionalPrinterColumns)
		if live != want || (version.Subresources.Scale != nil) != want || strings.Contains(string(columns), "InService") != want || status.Required != nil {
			t.Errorf("%s: live %v, scale %v, required %v, columns %s", m.Kind, live, version.Subresources.Scale, status.Required, columns)
		}
	}
}
