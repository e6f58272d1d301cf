package offline

import (
	"fmt"
	"strings"
	"testing"
)

// wantVerdict checks whether validate fails, warns or does neither, and what it says.
func wantVerdict(t *testing.T, input, verdict string, phrases ...string) {
	t.Helper()
	out, err := try(Validate, input)
	got := "valid"
	if err != nil {
		got = "mistake"
	} else if strings.Contains(out, "Warning:") {
		got = "warning"
	}
	if got != verdict {
		t.Errorf("got %s, want %s:\n%s", got, verdict, out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			t.Errorf("want %q in\n%s", phrase, out)
		}
	}
}

func TestWhatAWSWouldRefuseInAStacksTemplate(t *testing.T) {
	const (
		sam      = "Transform: AWS::Serverless-2016-10-31\n"
		iam      = "capabilities: [CAPABILITY_IAM]"
		expand   = "capabilities: [CAPABILITY_AUTO_EXPAND]"
		all      = "capabilities: [CAPABILITY_AUTO_EXPAND, CAPABILITY_IAM]"
		role     = "Type: AWS::IAM::Role"
		function = "Type: AWS::Serverless::Function"
		code     = "Type: AWS::Lambda::Function, Properties: {Code: src/}"
		globals  = sam + "Globals: {Function: {CodeUri: src/}}\n"
	)
	for _, tc := range []struct{ name, spec, top, resource, verdict, phrase string }{
		{"a role", "", "", role, "mistake", "Stack/a: R (AWS::IAM::Role) is an IAM resource, which needs CAPABILITY_IAM; add it to spec.capabilities"},
		{"a role, allowed", iam, "", role, "valid", ""},
		{"a role, under the wider capability", "capabilities: [CAPABILITY_NAMED_IAM]", "", role, "valid", ""},
		{"a role with a condition", "", "", role + ", Condition: C", "warning", "CAPABILITY_IAM"},
		{"a named role", iam, "", role + ", Properties: {RoleName: a}", "mistake", "has a RoleName, which needs CAPABILITY_NAMED_IAM"},
		{"a role that may be named", iam, "", role + ", Properties: {RoleName: !If [C, a, !Ref AWS::NoValue]}", "warning", "CAPABILITY_NAMED_IAM"},
		{"an IAM type that needs none", "", "", "Type: AWS::IAM::OIDCProvider", "valid", ""},
		{"a nested stack", "", "", "Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://a/b'}", "valid", ""},
		{"capabilities from elsewhere", "stack: {valuesFrom: [{targetPath: capabilities, configMapKeyRef: {name: a, key: b}}]}", sam, role, "valid", ""},
		{"a transform", iam, sam, role, "mistake", "CAPABILITY_AUTO_EXPAND"},
		{"a transform, adopted", iam + "\n  stack: {adopt: true}", sam, role, "warning", "CAPABILITY_AUTO_EXPAND"},
		{"a macro", "", "Transform: Mine\n", "Type: A::B::C", "mistake", "CAPABILITY_AUTO_EXPAND"},
		{"a role that a macro may remove", expand, "Transform: Mine\n", role, "warning", "CAPABILITY_IAM"},
		{"SAM's role", expand, sam, function + ", Properties: {CodeUri: 's3://a/b'}", "mistake", "gets a role from SAM"},
		{"a function with its own role", expand, sam, function + ", Properties: {CodeUri: 's3://a/b', Role: arn}", "valid", ""},
		{"a CodeUri", all, sam, function + ", Properties: {CodeUri: src/}", "mistake", `<stdin>:8: Stack/a: spec.template: CodeUri of R is the local path "src/"`},
		{"a CodeUri from Globals", all, globals, function, "mistake", "sam package"},
		{"Globals that nothing inherits", all, globals, function + ", Properties: {CodeUri: {Bucket: a, Key: b}}", "valid", ""},
		{"inline code", all, globals, function + ", Properties: {InlineCode: x}", "valid", ""},
		{"plain code", "", "", code, "mistake", "Code of R"},
		{"plain code with a condition", "", "", code + ", Condition: C", "warning", "Code of R"},
		{"an include", expand, "", "Fn::Transform: {Name: AWS::Include, Parameters: {Location: r.yaml}}", "mistake", "Location of AWS::Include"},
		{"a CDK file", "", "", "Type: A::B::C, Properties: {B: !Sub 'cdk-hnb659fds-assets-${AWS::AccountId}-${AWS::Region}'}", "warning", "cdk publish-assets"},
		{"a CDK image", "", "", "Type: A::B::C, Properties: {I: a/cdk-mine-container-assets-123456789012-eu-west-1}", "warning", "R uses a CDK asset"},
		{"CDK without assets", "", "", "Type: A::B::C, Metadata: {'aws:cdk:path': Shop/R}", "valid", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			body := strings.ReplaceAll(tc.top+"Resources: {R: {"+tc.resource+"}}", "\n", "\n    ")
			wantVerdict(t, manifest("Stack", "a", fmt.Sprintf("spec:\n  %s\n  template: |\n    %s", tc.spec, body)), tc.verdict, tc.phrase)
		})
	}
}

func TestAStackIsJudgedByTheTemplateThatItNames(t *testing.T) {
	wantVerdict(t, manifest("Stack", "a", "spec: {cloudFormationTemplateName: t}")+"---\n"+
		manifest("CloudFormationTemplate", "t", "data:\n  template: |\n    Resources:\n      R: {Type: AWS::IAM::Role}\n      F: {Type: AWS::Lambda::Function, Properties: {Code: src}}"),
		"mistake", "CAPABILITY_IAM", "<stdin>:4: Stack/a: spec.cloudFormationTemplateName, line 3: Code of F")
}

func TestAnObjectTooLargeForClientSideApply(t *testing.T) {
	// A comment makes the object large, and not what is sent to AWS.
	body := func(filler string) string { return "template: |\n    Resources: {R: {Type: A::B::C}}\n    # " + filler }
	large := body(strings.Repeat("x", 262_000))
	for _, input := range []string{
		manifest("Stack", "a", "spec:\n  "+large),
		manifest("Stack", "a", "spec:\n  "+body(strings.Repeat("<", 50_000))),
		manifest("CloudFormationTemplate", "a", "data:\n  "+large),
		manifest("ModelDefinition", "vaults", "spec:\n  kind: Vault\n  "+large),
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  " + large,
	} {
		wantVerdict(t, input, "warning", "kubectl apply --server-side")
	}
	wantVerdict(t, manifest("Stack", "a", "spec:\n  "+body(strings.Repeat("x", 261_000))), "valid")
}
