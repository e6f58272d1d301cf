package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// apiServer runs the API server's own pruning, defaulting and validation for one CRD.
type apiServer struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	rules      *schemacel.Validator
	name       string
}

func newAPIServer(t *testing.T, crd *apiextensionsv1.CustomResourceDefinition) *apiServer {
	t.Helper()
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		t.Fatal(err)
	}
	if errs := crdvalidation.ValidateCustomResourceDefinition(context.Background(), &internal); len(errs) > 0 {
		t.Fatal(errs)
	}
	structural, err := schema.NewStructural(internal.Spec.Validation.OpenAPIV3Schema)
	openAPI, _, err2 := validation.NewSchemaValidator(internal.Spec.Validation.OpenAPIV3Schema)
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	return &apiServer{structural, openAPI, schemacel.NewValidator(structural, true, celconfig.PerCallLimit), "demo"}
}

// store returns an object as it would be stored, and the paths that were pruned.
func (a *apiServer) store(given map[string]any) (map[string]any, []string) {
	stored := runtime.DeepCopyJSON(given)
	unknown := pruning.PruneWithOptions(stored, a.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, a.structural)
	defaulting.Default(stored, a.structural)
	return stored, unknown
}

func (a *apiServer) wrap(spec map[string]any) map[string]any {
	wrapped := map[string]any{"metadata": map[string]any{"name": a.name}, "spec": nil}
	if spec != nil {
		wrapped["spec"] = spec
	}
	return wrapped
}

// apply creates an object, or updates one if old is not nil.
func (a *apiServer) apply(spec, old map[string]any) error {
	stored, unknown := a.store(a.wrap(spec))
	if len(unknown) > 0 {
		return fmt.Errorf("unknown fields %v", unknown)
	}
	errs := append(validation.ValidateCustomResource(nil, stored, a.openAPI), listtype.ValidateListSetsAndMaps(nil, a.structural, stored)...)
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	var before any
	if old != nil {
		before, _ = a.store(a.wrap(old))
	}
	errs, _ = a.rules.Validate(context.Background(), nil, a.structural, stored, before, celconfig.RuntimeCELCostBudget)
	return errs.ToAggregate()
}

const fromConfigMap = "configMapKeyRef: {name: c, key: k}"

func TestWhatTheCRDAcceptsAndRefuses(t *testing.T) {
	server := newAPIServer(t, widget(t).CRD())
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
		wantError(t, spec, server.apply(widgetSpec(t, spec), nil), want)
	}
	wantError(t, "a null spec", server.apply(nil, nil), "is required")
	server.name = "admin"
	wantError(t, "a rule on the name", server.apply(widgetSpec(t, ""), nil), "admin must be large")
}

func TestImmutabilityCoversAddingAndRemoving(t *testing.T) {
	server := newAPIServer(t, widget(t).CRD())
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
		wantError(t, c.one+" to "+c.other, server.apply(widgetSpec(t, c.other), widgetSpec(t, c.one)), c.want)
		wantError(t, c.other+" to "+c.one, server.apply(widgetSpec(t, c.one), widgetSpec(t, c.other)), c.want)
	}
}

func TestAMissingSpecGetsEveryDefault(t *testing.T) {
	server := newAPIServer(t, mustLoad(t, small("a: {fields: {b: {type: integer, default: 1}}}", "P: !Ref AB")).CRD())
	want := object(t, "spec: {a: {b: 1}, stack: {approval: Never, deletionPolicy: Delete, drift: Ignore}}, status: {observedGeneration: -1}")
	for _, given := range []string{"", "spec: null", "spec: {a: null, stack: null}"} {
		if got, _ := server.store(object(t, given)); !cmp.Equal(want, got) {
			t.Errorf("{%s} is stored as %v", given, got)
		}
	}
}

func TestAStackNeedsExactlyOneTemplate(t *testing.T) {
	server := newAPIServer(t, stackKind(t).CRD())
	wantError(t, "no spec", server.apply(nil, nil), "exactly one")
	for spec, want := range map[string]string{
		"": "exactly one",
		"template: '{{resolve:ssm:a}}', parameters: {Ref: '{{resolve:ssm:b}}'}": "",
		"cloudFormationTemplateName: a":                                         "",
		"template: a, templateURL: 'https://b'":                                 "exactly one",
		"stack: {valuesFrom: [{targetPath: template, " + fromConfigMap + "}]}":  "",
	} {
		wantError(t, spec, server.apply(object(t, spec), nil), want)
	}
}

func TestALargeModelStaysWithinTheCostBudget(t *testing.T) {
	var fields strings.Builder
	for i := range 100 {
		fmt.Fprintf(&fields, "s%[1]d: {type: string, required: true, immutable: true}, l%[1]d: {immutable: true, items: {values: {items: {type: string}}}}, ", i)
	}
	m := mustLoad(t, small(fields.String()+`in: {type: any, immutable: true, required: true},
	  a: {type: string, maxLength: 2147483647}, b: {values: {type: string}, maxProperties: 2147483647}`, "P: !CEL properties"))
	spec := m.LeastSpec()
	spec["s99"] = "{{resolve:ssm:a}}"
	wantError(t, "a string beyond the budget", newAPIServer(t, m.CRD()).apply(spec, nil), "spec.s99")
}

func TestAModelDefinitionIsStoredIntact(t *testing.T) {
	crds := SupportCRDs()
	given, _ := tree(t, readFile(t, "testdata/widgets.yaml")+"  misspelt: 1\n").Value().(map[string]any)
	server := newAPIServer(t, crds[0])
	stored, _ := server.store(given)
	if diff := cmp.Diff(given["spec"], stored["spec"]); diff != "" || crds[0].Spec.Scope != apiextensionsv1.ClusterScoped {
		t.Errorf("scope %s, %s", crds[0].Spec.Scope, diff)
	}
	wantError(t, "a template that is no string", server.apply(object(t, "kind: A, template: [a]"), nil), "must be of type string")
	if _, unknown := newAPIServer(t, crds[1]).store(object(t, "data: {key: a.yaml, template: b}")); len(unknown) > 0 {
		t.Errorf("a CloudFormationTemplate loses %v", unknown)
	}
}

func propertyPaths(s props, prefix string) []string {
	paths := []string{prefix + " " + s.Type}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		paths = append(paths, propertyPaths(s.Properties[name], prefix+"."+name)...)
	}
	if s.Items != nil {
		paths = append(paths, propertyPaths(*s.Items.Schema, prefix+"[]")...)
	}
	return paths
}

func TestTheStackSchemaFollowsStackOptions(t *testing.T) {
	if diff := cmp.Diff(propertyPaths(schemaOf(reflect.TypeFor[v1alpha1.StackOptions]()), ""), propertyPaths(widget(t).stackSchema(), "")); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyADriverBringsLiveStatusAndScale(t *testing.T) {
	for m, want := range map[*Model]bool{widget(t): true, stackKind(t): false} {
		version := m.CRD().Spec.Versions[0]
		status := version.Schema.OpenAPIV3Schema.Properties["status"]
		_, live := status.Properties["live"]
		columns, _ := json.Marshal(version.AdditionalPrinterColumns)
		if live != want || (version.Subresources.Scale != nil) != want || strings.Contains(string(columns), "InService") != want || status.Required != nil {
			t.Errorf("%s: live %v, scale %v, required %v, columns %s", m.Kind, live, version.Subresources.Scale, status.Required, columns)
		}
	}
}
