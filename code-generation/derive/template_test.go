package derive

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

const oneResource = "Resources:\n  R: {Type: Custom::R, Properties: {Value: !Ref P}}\n"

func fromText(t *testing.T, text string) *Draft {
	t.Helper()
	draft, err := FromTemplate("t.yaml", []byte(text), Names{Kind: "Thing"})
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (d *Draft) warnings() string { return fmt.Sprint(d.Warnings) }

// expectFields compares a draft's fields, as kubectl reads them and less their descriptions, with YAML.
func expectFields(t *testing.T, draft *Draft, want string) {
	t.Helper()
	var got struct {
		Spec struct{ Fields map[string]any }
	}
	var wanted map[string]any
	if err := errors.Join(yaml.Unmarshal(draft.Source, &got), yaml.Unmarshal([]byte(want), &wanted)); err != nil {
		t.Fatal(err)
	}
	descriptions := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == `["description"]` }, cmp.Ignore())
	if diff := cmp.Diff(wanted, got.Spec.Fields, descriptions); diff != "" {
		t.Errorf("the fields differ (-want +got):\n%s", diff)
	}
}

func TestAParameterBecomesAField(t *testing.T) {
	for _, tc := range []struct{ name, parameter, field, warning string }{
		{"no default is required", `{Type: String, MinLength: "1", MaxLength: 9}`, `{type: string, required: true, minLength: 1, maxLength: 9}`, ""},
		{"an empty default is a default", `{Type: String, Default: ""}`, `{type: string, default: ""}`, ""},
		{"an empty value can replace a default", `{Type: String, Default: a}`, `{type: string, default: a, allowEmpty: true}`, ""},
		{"a pattern matches the whole value", `{Type: String, Default: 007, AllowedPattern: '\d+|x'}`, `{type: string, default: "007", pattern: '^(?:\d+|x)$'}`, ""},
		{"true and false are a boolean", `{Type: String, Default: "false", AllowedValues: [true, "false"]}`, `{type: boolean, default: false}`, ""},
		{"Yes and No stay words", `{Type: String, Default: No, AllowedValues: [Yes, No]}`, `{type: string, default: "No", enum: ["Yes", "No"]}`, ""},
		{"numbers in a String stay text", `{Type: String, AllowedValues: [1.30, 8]}`, `{type: string, required: true, enum: ["1.30", "8"]}`, ""},
		{"a Number may be a fraction", `{Type: Number, Default: "80", MinValue: 0, MaxValue: 99.5}`, `{type: number, default: 80, minimum: 0, maximum: 99.5}`, ""},
		{"a default of zero is kept", `{Type: Number, Default: 0, AllowedValues: [0, "7", 7]}`, `{type: integer, default: 0, enum: [0, 7]}`, ""},
		{"a Number keeps its spelling", `{Type: Number, AllowedValues: [5.7, 8.0]}`,
			`{type: string, required: true, enum: ["5.7", "8.0"], parameterType: Number, pattern: '` + numberPattern + `'}`, ""},
		{"a list's default is split", `{Type: List<Number>, Default: "80, 443"}`,
			`{default: [80, 443], items: {type: number}, parameter: P, parameterType: List<Number>}`, ""},
		{"constraints apply to a list's members", `{Type: CommaDelimitedList, Default: "", AllowedValues: [a]}`,
			`{default: [], allowEmpty: true, items: {type: string, enum: [a]}, parameter: P}`, ""},
		{"an SSM list is named by one string", `{Type: "AWS::SSM::Parameter::Value<List<String>>", Default: /a}`,
			`{type: string, default: /a, parameterType: "AWS::SSM::Parameter::Value<List<String>>"}`, ""},
		{"NoEcho is a secret", `{Type: String, NoEcho: "true", MinLength: 8}`, `{type: string, required: true, secret: true, minLength: 8}`, ""},
		{"a secret's default is no secret", `{Type: String, NoEcho: true, Default: x}`, `{type: string, secret: true, default: x}`, "everyone who reads"},
		{"a default that is not allowed forces a choice", `{Type: String, Default: "", AllowedValues: [a]}`,
			`{type: string, required: true, enum: [a]}`, "t.yaml:2: the default of P breaks its own AllowedValues"},
		{"an empty Number forces a value", `{Type: Number, Default: ""}`, `{type: number, required: true}`, "breaks its own Type"},
		{"lookahead is left to CloudFormation", `{Type: String, MinLength: 1, AllowedPattern: '(?!x).*'}`,
			`{type: string, required: true, minLength: 1, parameterPattern: '(?!x).*'}`, "CloudFormation will check it"},
		{"a misspelt key is pointed out", `{Type: Number, Defaults: 1}`, `{type: number, required: true}`, "did you mean Default?"},
		{"a constraint for another type is dropped", `{Type: Number, AllowedPattern: '\d'}`, `{type: number, required: true}`, "AllowedPattern does not apply"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			draft := fromText(t, "Parameters:\n  P: "+tc.parameter+"\n"+oneResource)
			expectFields(t, draft, "p: "+tc.field)
			if (tc.warning == "") != (len(draft.Warnings) == 0) || !strings.Contains(draft.warnings(), tc.warning) {
				t.Errorf("got the warnings %s, want %q", draft.warnings(), tc.warning)
			}
		})
	}
}

func TestAwkwardNamesReachTheirParameters(t *testing.T) {
	m := fromText(t, testdata(t, "awkward.yaml")).Model
	spec := m.ExampleSpec()
	want := map[string]string{}
	for field, parameter := range map[string]string{
		"clusterName": "ClusterName", "namespace": "Namespace", "stackParameter": "Stack", "field2ndZone": "2ndZone",
		"dbName": "DBName", "dbName2": "DbName", "forgotten": "Forgotten",
	} {
		spec[field], want[parameter] = "from "+field, "from "+field
	}
	spec["region"], want["Region"] = "", ""
	values, err := m.Merge(spec, []model.Value{{Path: "password", Text: "long enough", Secret: true}})
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := m.Render(model.Input{Name: "n", Namespace: "operator's", ClusterName: "operator's", Values: values})
	if err != nil {
		t.Fatal(err)
	}
	for name, value := range want {
		if got, sent := rendered.Parameters[name]; got != value || !sent {
			t.Errorf("%s is %q, want %q", name, got, value)
		}
	}
}

func TestTheModelKeepsWhatTheAuthorWrote(t *testing.T) {
	text := testdata(t, "awkward.yaml")
	source := string(fromText(t, text).Source)
	_, afterParameters, _ := strings.Cut(text, "Default: x}\n")
	if unindented := strings.ReplaceAll(source, "\n    ", "\n"); !strings.HasSuffix(unindented, afterParameters) {
		t.Errorf("the text after Parameters changed:\n%s", source)
	}
	// The second template defines anchors in Parameters, so it has to be printed again.
	source += string(fromText(t, testdata(t, "serverless.yaml")).Source)
	for _, kept := range []string{
		"# A template with", "# the knobs", "# Named like a built-in", "# not the operator's", "Days to keep logs",
		"# for every function", "# The API and the role", "QueueName: !Sub", "FIRST: prod",
	} {
		if !strings.Contains(source, kept) {
			t.Errorf("the model lost %q", kept)
		}
	}
}

func TestHowAFileWasSavedMakesNoDifference(t *testing.T) {
	const text = "Parameters:\n  P:\n    Type: String\nResources:\n  R:\n    Type: Custom::R\n    Properties:\n      Value: !Ref P\n"
	want := string(fromText(t, text).Source)
	for name, variant := range map[string]string{
		"CRLF and a BOM":        "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"no last line end":      strings.TrimSuffix(text, "\n"),
		"blank lines around it": "\n\n" + text + "\n\n",
		"JSON with tabs":        "{\n\t\"Resources\": {\"R\": {\"Type\": \"Custom::R\", \"Properties\": {\"Value\": {\"Ref\": \"P\"}}}},\n\t\"Parameters\": {\"P\": {\"Type\": \"String\"}}\n}",
	} {
		if diff := cmp.Diff(want, string(fromText(t, variant).Source)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestWarnings(t *testing.T) {
	large := "Resources:\n  R: {Type: Custom::R, Properties: {Text: " + strings.Repeat("x", 52_000) + "}}\n"
	for text, wants := range map[string][]string{
		testdata(t, "awkward.yaml"): {
			"t.yaml:32: the NoEcho parameter Password is used in Metadata", "t.yaml:44: nothing refers to the parameter Forgotten",
			"t.yaml:68: an ARN has a hard-coded partition", "t.yaml:81: the export the-thing has a fixed name",
		},
		testdata(t, "serverless.yaml"): {"t.yaml:15: CodeUri of Handler is the local path src/"},
		large:                          {"--bucket"},
	} {
		got := fromText(t, text).warnings()
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("no warning %q in %s", want, got)
			}
		}
	}
}

func TestOnlyAKindThatHoldsDataIsStateful(t *testing.T) {
	for resource, want := range map[string]bool{
		"{Type: AWS::SNS::Topic}": false, "{Type: AWS::SNS::Topic, DeletionPolicy: Retain}": true,
		"{Type: AWS::RDS::DBInstance}": true, "{Type: AWS::EC2::RouteTable}": false, "{Type: AWS::CloudFormation::Stack}": true,
	} {
		if got := fromText(t, "Resources: {R: "+resource+"}").Model.Stateful; got != want {
			t.Errorf("%s: stateful is %v", resource, got)
		}
	}
}

func TestErrorsNameTheLinesOfTheTemplate(t *testing.T) {
	for text, want := range map[string]string{
		"Parameters:\n  P: {Type: String}\n  Q:\n    Type: String\n" + oneResource + "Outputs:\n  O: {Value: !Ref Missing}\n": "t.yaml:8: ",
		"Description: d\nParameters:\n  P:\n    Type: Boolean\n" + oneResource:                                                "t.yaml:3: ",
		"{\"Resources\": {\n\n\n\"R\": {\"Type\": \"Custom::R\", \"Properties\":\n{\"A\": {\"Ref\": \"Missing\"}}}}}":         "t.yaml:5: ",
		"\nAWSTemplateFormatVersion: 9/9/2010\nResources: {R: {Type: A::B::C}}":                                               "t.yaml:2: ",
		"kind: ConfigMap\n": "t.yaml:1: ",
	} {
		if _, err := FromTemplate("t.yaml", []byte(text), Names{Kind: "Thing"}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\ngot %v, want an error at %s", text, err, want)
		}
	}
}

func TestPlural(t *testing.T) {
	for kind, want := range map[string]string{"Policy": "policies", "Gateway": "gateways", "Alias": "aliases", "Mesh": "meshes", "VPC": "vpcs"} {
		if got := Plural(kind); got != want {
			t.Errorf("%s: got %s", kind, got)
		}
	}
}

func FuzzFromTemplate(f *testing.F) {
	f.Add(testdata(f, "serverless.yaml"))
	f.Add("  Parameters:\n    P: {Type: List<Number>, Default: [1, 2]}\n  Resources:\n    R:\n      Type: A::B::C\n      Metadata: |+\n        a\n\n")
	f.Add(`{"Parameters": null, "Resources": {"R": {"Type": "A::B::C", "Metadata": " a\n\u0085b"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		draft, err := FromTemplate("t.yaml", []byte(text), Names{Kind: "Thing"})
		if err != nil {
			return
		}
		original, err1 := template.Parse("t.yaml", []byte(text))
		generated, err2 := draft.Model.Template()
		if err := errors.Join(err1, err2); err != nil {
			t.Fatal(err)
		}
		if want, got := original.Root.Get("Resources"), generated.Root.Get("Resources"); len(want.Entries()) > 0 && want.JSON() != got.JSON() {
			t.Errorf("the resources %s became %s", want.JSON(), got.JSON())
		}
	})
}

func BenchmarkFromTemplate(b *testing.B) {
	text := []byte(testdata(b, "awkward.yaml"))
	for b.Loop() {
		if _, err := FromTemplate("t.yaml", text, Names{Kind: "Thing"}); err != nil {
			b.Fatal(err)
		}
	}
}
