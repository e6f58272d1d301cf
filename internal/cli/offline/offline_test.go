package offline

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const head = "apiVersion: service-operator.aws/v1alpha1\n"

func manifest(kind, name, rest string) string {
	return head + "kind: " + kind + "\nmetadata: {name: " + name + "}\n" + rest + "\n"
}

var vaultModel = manifest("ModelDefinition", "vaults", `spec:
  kind: Vault
  fields:
    size: {type: integer, required: true, minimum: 10}
    limit: {type: integer, default: 5}
    vpc: {type: string, pattern: '^vpc-'}
    topic: {type: string, ref: {kind: SNSTopic, output: topicARN}}
    password: {type: string, secret: true, minLength: 60}
    pin: {type: string, secret: true, default: built-in-pin}
  rules:
    - {rule: self.size <= self.limit, message: size is above limit}
  template: |
    Resources:
      Vault:
        Type: Custom::Vault
        Properties:
          All: [!Ref Size, !Ref Limit, !Ref Vpc, !Ref Topic, !Ref Password, !Ref Pin, 1.30]`)

// try runs a command, and returns all that it printed.
func try(command func(Options) error, stdin string, paths ...string) (string, error) {
	if len(paths) == 0 {
		paths = []string{Stdin}
	}
	var out strings.Builder
	err := command(Options{
		Paths: paths, Namespace: "shop", ClusterName: "prod", DefaultNamespace: "default",
		Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &out,
	})
	return out.String(), err
}

func renderAs(format string) func(Options) error {
	return func(o Options) error { return Render(o, format) }
}

func TestALaterBuiltInKindYieldsToAModelAmongTheInputs(t *testing.T) {
	key := manifest("KMSKey", "a", "spec: {size: 10, limit: 20}")
	if out, err := try(Validate, key); err == nil || !strings.Contains(out, "unknown field spec.size") {
		t.Errorf("the built-in kind gives %v:\n%s", err, out)
	}
	for _, plural := range []string{"kmskeys", "keys"} {
		model := strings.NewReplacer("name: vaults", "name: "+plural, "kind: Vault", "kind: KMSKey").Replace(vaultModel)
		if out, err := try(renderAs(FormatYAML), key+"---\n"+model); err != nil || !strings.Contains(out, "Custom::Vault") {
			t.Errorf("with the plural %s: got %v:\n%s", plural, err, out)
		}
	}
}

func TestEveryMistakeHasItsLine(t *testing.T) {
	for _, tc := range []struct {
		name, input string
		want        []string
	}{
		{"several in one object", manifest("DynamoDB", "orders", "spec:\n  hashAttribute:\n    name: id\n    type: N\n  billingMod: x\n  readCapacityUnits: '5'"), []string{
			"<stdin>:7: DynamoDB/orders: spec.hashAttribute.type: must be of type string", "put quotes around N",
			"<stdin>:8: DynamoDB/orders: unknown field spec.billingMod; did you mean billingMode?", "<stdin>:9:", "without quotes",
		}},
		{"a rule beside a wrong value", manifest("EKSNodeGroup", "a", "spec:\n  autoScalingGroup:\n    minSize: 5\n    maxSize: 2\n  networking:\n    subnets:\n    - subnet-1\n    - nope"),
			[]string{"<stdin>:6: EKSNodeGroup/a: spec.autoScalingGroup.minSize: minSize is above maxSize", "<stdin>:11: EKSNodeGroup/a: spec.networking.subnets[1]"}},
		{"a later document", "{apiVersion: v1, kind: Secret}\n---\n" + manifest("SQSQueue", "Upper", ""), []string{"<stdin>:5: SQSQueue/Upper: metadata.name"}},
		{"an item of a List", "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: service-operator.aws/v1alpha1, kind: SQSQeue}", []string{"<stdin>:4:", "did you mean SQSQueue?"}},
		{"a kind without its model", manifest("Vault", "a", ""), []string{"<stdin>:2:", "give its ModelDefinition"}},
		{"a misspelt group", "apiVersion: serviceoperator.aws/v1alpha1\nkind: Vault", []string{"<stdin>:1:", "write apiVersion: service-operator.aws/v1alpha1"}},
		{"no apiVersion", "kind: SQSQueue", []string{"write apiVersion"}},
		{"no separator", manifest("SQSQueue", "a", "") + manifest("SQSQueue", "b", ""), []string{"<stdin>:5:", "put --- between"}},
		{"a model in a later document", "{apiVersion: v1, kind: Pod}\n---\n" + strings.Replace(vaultModel, "!Ref Vpc", "!Ref Vcp", 1), []string{"<stdin>:22:", "Vcp"}},
		{"a model that takes a built-in name", strings.Replace(vaultModel, "name: vaults", "name: queues", 1), []string{"belongs to the built-in kind SQSQueue"}},
		{"two models of one kind", vaultModel + "---\n" + strings.Replace(vaultModel, "minimum: 10", "minimum: 1", 1), []string{"an earlier model"}},
		{"a Stack's template", manifest("Stack", "a", "spec:\n  template: |\n    Resources:\n      A: {Properties: {}}"), []string{"<stdin>:7: Stack/a: spec.template: the resource A has no Type"}},
		{"a Stack's parameter", manifest("Stack", "a", "spec:\n  template: 'Resources: {A: {Type: A::B::C}}'\n  parameters:\n    Size: '1'"), []string{"<stdin>:7:", "not a parameter"}},
		{"a tag that kubectl drops", manifest("SQSQueue", "a", "spec:\n  queueName: !Ref Name"), []string{"<stdin>:5:", "drop the tag !Ref"}},
		{"a CloudFormationTemplate", manifest("CloudFormationTemplate", "a", "data:\n  template: |\n    Resource: {}"), []string{"<stdin>:6: data.template", "Resources"}},
		{"a target that is no field", manifest("SQSQueue", "a", "spec:\n  stack:\n    valuesFrom:\n    - configMapKeyRef: {name: a, key: b}\n      targetPath: delay"), []string{"<stdin>:8:", `no field "delay"`}},
		{"a Secret in a plain field", manifest("SQSQueue", "a", "spec: {stack: {valuesFrom: [{targetPath: queueName, secretKeyRef: {name: a, key: b}}]}}"), []string{"not a secret"}},
		{"another tenant's template", manifest("SQSQueue", "a", "spec:\n  cloudFormationTemplateName: a\n  cloudFormationTemplateNamespace: theirs"), []string{"<stdin>:6:"}},
		{"a bare template", "Resources: {}", []string{"not a Kubernetes object", "--from-template"}},
		{"nothing", "# a comment\n", []string{"no document"}},
	} {
		got, err := try(Validate, tc.input)
		for _, want := range tc.want {
			if err == nil || !strings.Contains(got, want) {
				t.Errorf("%s: got %v, want %q in\n%s", tc.name, err, want, got)
			}
		}
	}
}

func TestFoldersAreSearchedInAnyOrder(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a/objects.yml":    "\ufeff" + strings.ReplaceAll(manifest("Vault", "a", "spec: {size: 10, limit: 10}"), "\n", "\r\n"),
		"a/queue.JSON":     "{\n\t\"apiVersion\": \"service-operator.aws\\/v1alpha1\", \"kind\": \"SQSQueue\", \"metadata\": {\"generateName\": \"q-\"}}",
		"a/other.yaml":     "{apiVersion: pulumi.com/v1, kind: Stack, spec: {a: 1, a: 2}}\n---\nreplicas: 3\n",
		"a/empty.yaml":     "",
		"a/README.md":      "kind: [",
		".git/hidden.yaml": "kind: [",
		"z/model.yaml":     vaultModel,
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	const want = "Valid: 1 model and 2 objects. Passed over: 2 other documents.\n"
	if got, err := try(Validate, "", dir, filepath.Join(dir, "z/model.yaml")); err != nil || got != want {
		t.Errorf("got %v and %s", err, got)
	}
	if got, err := try(Validate, "", t.TempDir(), "missing.yaml"); err == nil || !strings.Contains(got, "has no .yaml") || !strings.Contains(got, "missing.yaml: cannot be read") {
		t.Errorf("an empty folder and a missing file: got %v and %s", err, got)
	}
}

func TestTheExamplesAndBuiltinModelsAreValid(t *testing.T) {
	paths, _ := filepath.Glob("../../../models/*.yaml")
	if got, err := try(Validate, "", append(paths, "../../../examples")...); err != nil || !strings.HasPrefix(got, "Valid") {
		t.Errorf("got %v and %s", err, got)
	}
}

// endless is standard input that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInputBeyondTheLimitsIsRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := '1'; i <= '9'; i++ {
		bomb += "a" + string(i) + ": &a" + string(i) + " [" + strings.Repeat("*a"+string(i-1)+", ", 10) + "]\n"
	}
	for want, input := range map[string]io.Reader{
		"larger than the limit": endless{}, "aliases expanded": strings.NewReader(bomb), "deeper than the limit": strings.NewReader(strings.Repeat("[", 50_000)),
	} {
		if _, errs := Read([]string{Stdin}, input); len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("got %v, want %q", errs, want)
		}
	}
}

func TestRenderShowsPlaceholdersAndNoSecret(t *testing.T) {
	input := vaultModel + "---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}\n---\n" + manifest("Vault", "main", `spec:
  topic: alerts
  stack:
    tags: {team: shop}
    valuesFrom:
      - {targetPath: size, configMapKeyRef: {name: sizes, key: vault}}
      - {targetPath: vpc, outputRef: {kind: Stack, name: net, output: vpcID}}
      - {targetPath: password, secretKeyRef: {name: db, key: password}}`)
	for _, format := range []string{FormatYAML, FormatJSON, FormatTemplate} {
		text, err := try(renderAs(format), input)
		if err != nil || strings.Contains(text, "hunter2") || strings.Contains(text, "built-in-pin") || !strings.Contains(text, "1.30") {
			t.Fatalf("%s: got %v and %s", format, err, text)
		}
		if format == FormatTemplate {
			continue
		}
		var got struct {
			StackName        string
			Parameters, Tags map[string]string
		}
		if err := yaml.Unmarshal([]byte(text), &got); err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]string{
			"Size": "<key vault of ConfigMap/sizes>", "Vpc": "<output vpcID of Stack/net>", "Limit": "5",
			"Topic": "<output topicARN of SNSTopic/alerts>", "Password": "<key password of Secret/db>",
		} {
			if got.Parameters[name] != want {
				t.Errorf("%s: %s is %q, want %q", format, name, got.Parameters[name], want)
			}
		}
		if !strings.HasPrefix(got.StackName, "prod-vault-shop-main-") || got.Tags["team"] != "shop" {
			t.Errorf("%s: got %+v", format, got)
		}
	}
	got, err := try(Validate, vaultModel+"---\n"+manifest("Vault", "a", "spec: {size: 10, limit: 10, password: hunter2}"))
	if err == nil || strings.Contains(got, "hunter2") || !strings.Contains(got, "secretKeyRef") {
		t.Errorf("a secret typed inline: got %v and %s", err, got)
	}
}

func TestANodeGroupsLookupsAreOnlyForWhatItLeavesOut(t *testing.T) {
	got, err := try(renderAs(FormatYAML), manifest("EKSNodeGroup", "a", "spec: {networking: {subnets: [subnet-1], vpcID: vpc-1}}"))
	if err != nil || !strings.Contains(got, "NodeImageId: <node.imageID looked up in AWS>") || !strings.Contains(got, "VpcId: vpc-1") {
		t.Errorf("got %v and %s", err, got)
	}
}

func TestAnOverrideIsTakenFromTheInputs(t *testing.T) {
	queue := manifest("SQSQueue", "a", "spec: {cloudFormationTemplateName: mine}")
	override := manifest("CloudFormationTemplate", "mine, namespace: default",
		"data: {template: '{Parameters: {ResourceName: {Type: String}}, Resources: {Mine: {Type: AWS::SQS::Queue}}}'}")
	if got, err := try(renderAs(FormatYAML), queue+"---\n"+override); err != nil || !strings.Contains(got, "Mine:") {
		t.Errorf("with the template: got %v and %s", err, got)
	}
	const missing = "default/mine is not among the inputs"
	if got, err := try(Validate, queue); err != nil || !strings.Contains(got, missing) {
		t.Errorf("validate without it: got %v and %s", err, got)
	}
	if got, err := try(renderAs(FormatYAML), queue); err == nil || !strings.Contains(got, missing) {
		t.Errorf("render without it: got %v and %s", err, got)
	}
}

func FuzzValidate(f *testing.F) {
	f.Add(manifest("DynamoDB", "a", "spec: {hashAttribute: &k {name: a}, rangeAttribute: {<<: [*k], name: b}, ? [a]: .nan}"))
	f.Add(manifest("SQSQueue", "a", "spec: {stack: {valuesFrom: [{targetPath: 'stack[0].'}, null]}}\nstatus: 1"))
	f.Add(head + "kind: Stack\nmetadata: 5\nspec: !!binary aGk=")
	f.Fuzz(func(t *testing.T, input string) {
		if got, err := try(Validate, input); err != nil && !strings.Contains(got, "<stdin>") {
			t.Errorf("%v names no place: %s", err, got)
		}
	})
}
