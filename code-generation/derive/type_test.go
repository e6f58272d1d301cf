package derive

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/template"
)

const gadget = "Example::Shop::Gadget"

var gadgetOptions = TypeOptions{Names: Names{Kind: "Gadget"}}

func fromSchema(t *testing.T, text string) *Draft {
	t.Helper()
	draft, err := FromType(gadget, "s.json", []byte(text), gadgetOptions)
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func TestPropertiesBecomeFieldsAndOutputs(t *testing.T) {
	draft := fromSchema(t, testdata(t, "gadget.json"))
	expectFields(t, draft, `
clusterName: {type: string, required: true, immutable: true, pattern: '^[a-z]+$', parameter: ClusterName}
stackProperty: {type: integer, minimum: 1, maximum: 10, exclusiveMaximum: true, as: Stack}
kmsKeyId: {type: string, as: KMSKeyId}
policy: {type: any}
endless: {type: any}
login: {fields: {user: {type: string, immutable: true}, password: {type: string, secret: true}}}
rules: {maxItems: 5, items: {fields: {allow: {type: object}, id: {type: string}, not: {type: object}}}}
labels: {values: {type: string, enum: ["Y", "N"]}}
source: {as: source, fields: {bucket: {type: string}, inline: {type: boolean}}}
`)
	var outputs []string
	for _, output := range draft.Model.DeclaredOutputs {
		outputs = append(outputs, output.Name)
	}
	if want := []string{"arn", "nameServers", "physicalID"}; !slices.Equal(outputs, want) {
		t.Errorf("got the outputs %v, want %v", outputs, want)
	}
	for _, want := range []string{"free-form: Rules[].Not", "pattern of: KMSKeyId", "not immutable: Rules[].Id", "outputs: ClientSecret", "outputs: Login.Serial; --all-outputs"} {
		if !strings.Contains(draft.warnings(), want) {
			t.Errorf("no warning %q in %s", want, draft.warnings())
		}
	}
}

func TestDeletionProtectionIsMarkedAlsoAmongManyProperties(t *testing.T) {
	properties := `"DeletionProtection": {"type": "boolean"}`
	for i := range maxOptionalParameters {
		properties += fmt.Sprintf(`, "Flag%d": {"type": "boolean"}`, i)
	}
	m := fromSchema(t, `{"typeName": "`+gadget+`", "properties": {`+properties+`}}`).Model
	if !m.Field("deletionProtection").ProtectsDeletion || m.Field("flag0").ProtectsDeletion {
		t.Error("deletionProtection, and no other field, must have protectsDeletion")
	}
}

func TestASpecReachesTheResourceInCloudFormationsSpelling(t *testing.T) {
	m := fromSchema(t, testdata(t, "gadget.json")).Model
	var spec map[string]any
	if err := yaml.Unmarshal([]byte(`{clusterName: blue, rules: [{allow: {}, not: {Not: {Id: a}}}], source: {inline: false}}`), &spec); err != nil {
		t.Fatal(err)
	}
	values, err := m.Merge(spec, []model.Value{{Path: "login.password", Text: "hunter2", Secret: true}})
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := m.Render(model.Input{Name: "n", ClusterName: "operator", Values: values})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"Rules":[{"Allow":{},"Not":{"Not":{"Id":"a"}}}]`, `"source":{"Inline":false}`, `"Password":`} {
		if !strings.Contains(rendered.Body, want) {
			t.Errorf("no %s in %s", want, rendered.Body)
		}
	}
	if p := rendered.Parameters; p["ClusterName"] != "blue" || p["LoginPassword"] != "hunter2" || p["LoginIsSet"] != "true" || strings.Contains(rendered.Body, "hunter2") {
		t.Errorf("got the parameters %v for %s", p, rendered.Body)
	}
}

func TestAHugeTypeDegradesToFreeForm(t *testing.T) {
	// Written out, twelve levels of six properties would be two billion fields.
	definitions := []string{`"L12": {"type": "string"}`}
	for level := range 12 {
		var properties []string
		for _, name := range "ABCDEF" {
			properties = append(properties, fmt.Sprintf(`"%c": {"$ref": "#/definitions/L%d"}`, name, level+1))
		}
		definitions = append(definitions, fmt.Sprintf(`"L%d": {"properties": {%s}}`, level, strings.Join(properties, ",")))
	}
	draft := fromSchema(t, fmt.Sprintf(`{"typeName": %q, "properties": {"Top": {"$ref": "#/definitions/L0"}}, "definitions": {%s}}`,
		gadget, strings.Join(definitions, ",")))
	if f := draft.Model.Field("top.a.a"); f == nil || f.Type != model.Object || !strings.Contains(draft.warnings(), "free-form") {
		t.Errorf("top.a.a is %+v, with the warnings %s", f, draft.warnings())
	}
	crd, err := json.Marshal(crd.For(draft.Model))
	if err != nil || len(crd) > 256<<10 || len(draft.Source) > 256<<10 {
		t.Errorf("the CRD has %d bytes and the model %d (%v)", len(crd), len(draft.Source), err)
	}
}

func TestTheAWSCLIsOutputIsASchemaToo(t *testing.T) {
	schema := testdata(t, "gadget.json")
	want := string(fromSchema(t, schema).Source)
	for _, wrapped := range []string{template.Quote(schema), `{"Arn": "a", "Schema": ` + template.Quote(schema) + `}`} {
		if got := string(fromSchema(t, wrapped).Source); got != want {
			t.Errorf("%.30s… gives another model:\n%s", wrapped, got)
		}
	}
}

func TestAnUnknownTypeTakesAnyValue(t *testing.T) {
	draft := fromSchema(t, `{"typeName": "`+gadget+`", "properties": {"A": {"type": "STRING"}, "B": {"$ref": "other.json#/B"}}}`)
	expectFields(t, draft, "{a: {type: any}, b: {type: any}}")
	if !strings.Contains(draft.warnings(), "unknown type or definition for: A, B") {
		t.Errorf("got the warnings %s", draft.warnings())
	}
}

func TestAWrongSchemaIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"typeName": "AWS::SQS::Queue"}`: "s.json:1: this is the schema of AWS::SQS::Queue",
		`{"Resources": {}}`:               "not a CloudFormation resource schema",
		``:                                "not a CloudFormation resource schema",
	} {
		if _, err := FromType(gadget, "s.json", []byte(text), gadgetOptions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzFromType(f *testing.F) {
	f.Add(testdata(f, "gadget.json"))
	f.Add(`{"typeName": "` + gadget + `", "properties": {"": {}, "a-b": {"items": {"$ref": "#/properties/a-b"}}, "9": 1}, "readOnlyProperties": [""]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if draft, err := FromType(gadget, "s.json", []byte(text), gadgetOptions); err == nil && !Unedited(draft.Source) {
			t.Errorf("a fresh draft counts as edited:\n%s", draft.Source)
		}
	})
}
