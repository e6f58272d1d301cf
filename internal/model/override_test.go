package model_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

func declaring(parameters, more string) string {
	return "Parameters: {" + parameters + "}\nResources: {R: {Type: AWS::IAM::Role}}\n" + more
}

func TestAnOverrideGetsExactlyWhatItDeclares(t *testing.T) {
	override := declaring(`Tier: {Type: String, Default: x}, Note: {Type: String}, KMSKey: {Type: String, Default: k}, Own: {Type: String, Default: o},
	  ClusterName: {Type: String}, ResourceName: {Type: String}, ResourceVersion: {Type: String}, WidgetName: {Type: String},
	  Size: {Type: Number}, Subnets: {Type: "List<AWS::EC2::Subnet::Id>"}, Password: {Type: String, NoEcho: "true"}`, "")
	r, err := modeltest.RenderSpec(modeltest.Widget(t), modeltest.WidgetSpec(t, "cloudFormationTemplateName: mine, image: null, autoScalingGroup: {desiredCapacity: 2}"), override,
		model.Value{Path: "password", Text: "long enough", Secret: true})
	if err != nil {
		t.Fatal(err)
	}
	want := &model.Rendered{Body: modeltest.Tree(t, override).JSON(), SecretParameters: []string{"Password"}, Capabilities: []string{"CAPABILITY_IAM"}, Parameters: map[string]string{
		"Tier": "small", "Note": "", "ClusterName": "demo", "ResourceName": "demo", "ResourceVersion": "1", "WidgetName": "demo",
		"Size": "2", "Subnets": "subnet-a", "Password": "long enough",
	}}
	if diff := cmp.Diff(want, r); diff != "" {
		t.Error(diff)
	}
}

func TestBadOverrides(t *testing.T) {
	for override, want := range map[string]string{
		"Resources: [":                               "CloudFormationTemplate mine:1: not valid YAML",
		declaring("Teir: {Type: String}", ""):        "no value for the parameter Teir",
		declaring("Password: {Type: String}", ""):    "give it NoEcho: true",
		declaring("", "Description: !CEL spec.note"): "only work in a model",
		declaring("Password: {Type: String, NoEcho: true}", `Outputs: {O: {Value: !Sub "${Password}"}}`): "used in Outputs or Metadata",
		declaring("Note: {Type: String}", `Outputs: {O: {Value: !Sub "{${Note}}"}}`):                     "dynamic reference",
	} {
		_, err := modeltest.RenderSpec(modeltest.Widget(t), modeltest.WidgetSpec(t, "cloudFormationTemplateName: mine, note: '{resolve:a}'"), override,
			model.Value{Path: "password", Text: "long enough", Secret: true})
		modeltest.WantError(t, override, err, want)
	}
}

func TestAStackRunsItsOwnTemplate(t *testing.T) {
	text := declaring("A: {Type: String}, B: {Type: String, Default: b}, Key: {Type: String, NoEcho: true, Default: k}", "")
	render := func(text, spec string, values ...model.Value) (*model.Rendered, error) {
		given := modeltest.Object(t, spec)
		given["template"] = text
		return modeltest.RenderSpec(modeltest.StackKind(t), given, "", values...)
	}
	secret := func(name string) model.Value { return model.Value{Path: "parameters." + name, Text: "s", Secret: true} }

	r, err := render(text, "parameters: {A: '{{resolve:ssm:a}}', B: ''}, capabilities: [CAPABILITY_NAMED_IAM]", secret("Key"))
	want := &model.Rendered{
		Body: modeltest.Tree(t, text).JSON(), Parameters: map[string]string{"A": "{{resolve:ssm:a}}", "B": "", "Key": "s"},
		SecretParameters: []string{"Key"}, Capabilities: []string{"CAPABILITY_NAMED_IAM"},
	}
	if diff := cmp.Diff(want, r); err != nil || diff != "" {
		t.Error(err, diff)
	}
	r, err = render("", "templateURL: 'https://a/b'", secret("Key"))
	if diff := cmp.Diff(&model.Rendered{URL: "https://a/b", Parameters: map[string]string{"Key": "s"}, SecretParameters: []string{"Key"}}, r); err != nil || diff != "" {
		t.Error(err, diff)
	}
	r, err = modeltest.RenderSpec(modeltest.StackKind(t), modeltest.Object(t, "cloudFormationTemplateName: mine, parameters: {A: a}"), text)
	if err != nil || r.Body != want.Body {
		t.Errorf("from a CloudFormationTemplate: %v, %v", r, err)
	}
	r, err = render("", "stack: {valuesFrom: [{targetPath: template}]}", model.Value{Path: "template", Text: text}, model.Value{Path: "parameters.A", Text: "a"})
	if err != nil || r.Body != want.Body {
		t.Errorf("from a ConfigMap: %v, %v", r, err)
	}

	for _, c := range []struct {
		text, spec string
		values     []model.Value
		want       string
	}{
		{"", "", nil, "exactly one"},
		{"a: b", "", nil, "spec.template:1:"},
		{text, "", nil, "no default for A"},
		{text, "parameters: {A: a, Kee: b}", nil, "did you mean Key?"},
		{text, "parameters: {A: a, Key: typed}", nil, "spec.parameters.Key is NoEcho"},
		{text, "parameters: {A: a, Key: '{{resolve:secretsmanager:a}}'}", nil, ""},
		{text, "", []model.Value{secret("A")}, "give the parameter NoEcho: true"},
		{text, "", []model.Value{{Path: "template", Text: "s", Secret: true}}, "not a secret"},
		{text + "Metadata: {M: !Ref Key}", "parameters: {A: a}", []model.Value{secret("Key")}, "used in Outputs or Metadata"},
	} {
		_, err := render(c.text, c.spec, c.values...)
		modeltest.WantError(t, c.spec, err, c.want)
	}
}
