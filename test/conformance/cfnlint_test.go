//go:build conformance

package conformance

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/models"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// generatedTemplates returns what `aws-operator generate` writes for each built-in kind, by plural.
func generatedTemplates(t *testing.T) map[string]string {
	t.Helper()
	all, err := models.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	templates := map[string]string{}
	for _, m := range all {
		if m.Passthrough {
			continue
		}
		template, err := m.Template()
		if err != nil {
			t.Fatal(err)
		}
		text, err := template.Root.YAML()
		if err != nil {
			t.Fatal(err)
		}
		templates[m.Plural] = string(text)
	}
	return templates
}

// deployAll has the operator deploy every example and sample to the sandbox, and returns the stacks by kind and name.
func deployAll(t *testing.T) map[string]sandbox.Stack {
	t.Helper()
	w := world.New(t, world.OwnCluster())
	w.Kubectl("annotate", "namespace", w.Namespace, v1alpha1.AnnotationAllowARNs+"=*shared", v1alpha1.AnnotationAllowImport+"=*-final")
	var objects []*world.Object
	for _, dir := range []string{"examples", "models/testdata/specs"} {
		paths, _ := filepath.Glob(filepath.Join(w.Path(dir), "*.yaml"))
		if len(paths) == 0 {
			t.Fatalf("%s has no manifests", dir)
		}
		for _, path := range paths {
			// A Guardrail runs no stack.
			if name := filepath.Base(path); name != "guardrail.yaml" {
				objects = append(objects, w.ApplyFile(filepath.Join(dir, name))...)
			}
		}
	}
	w.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "modeldefinition/loggroups")
	objects = append(objects, w.Create("LogGroup", "defined", ""))

	stacks := map[string]sandbox.Stack{}
	for _, object := range objects {
		live := object.Get()
		if live.GetAPIVersion() == world.APIVersion && live.GetKind() != "CloudFormationTemplate" && live.GetKind() != "ModelDefinition" {
			object.WaitReady()
			stacks[live.GetKind()+"-"+object.Name] = object.Stack()
		}
	}
	return stacks
}

// evaluated is a template of the stack's resources with every parameter and condition settled, so that cfn-lint
// checks the values and combinations that AWS would get.
func evaluated(t *testing.T, stack sandbox.Stack) string {
	t.Helper()
	type resource struct {
		Type       string
		Properties map[string]any `json:",omitempty"`
	}
	resources := map[string]resource{}
	for id, r := range stack.Resources {
		resources[id] = resource{r.Type, r.Properties}
	}
	text, err := json.MarshalIndent(map[string]map[string]resource{"Resources": resources}, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCfnLintPassesEveryTemplate(t *testing.T) {
	t.Parallel()
	written, settled := generatedTemplates(t), map[string]string{}
	stacks := deployAll(t)
	for _, name := range slices.Sorted(maps.Keys(stacks)) {
		if body := stacks[name].Template; !slices.Contains(slices.Collect(maps.Values(written)), body) {
			written[name] = body
		}
		settled[name] = evaluated(t, stacks[name])
	}
	t.Run("as generated and as sent, in three partitions", func(t *testing.T) {
		t.Parallel()
		lint(t, written, "--regions", "us-east-1", "cn-north-1", "us-gov-west-1")
	})
	// Warnings are off: they are about style, such as a literal zone or password, and nobody wrote these.
	// So are the rules that misread evaluated text: E1029 a literal ${…}, E3502 a dead-letter queue's literal ARN, and
	// E3707 an instance's cluster by its literal name.
	t.Run("as evaluated", func(t *testing.T) {
		t.Parallel()
		lint(t, settled, "--regions", "us-east-1", "--ignore-checks", "W", "E1029", "E3502", "E3707")
	})
}

// lint runs one cfn-lint over all templates, and over a wrong one, to show that it would object.
func lint(t *testing.T, templates map[string]string, flags ...string) {
	t.Helper()
	const control = "control"
	t.Logf("linting %d templates", len(templates))
	templates[control] = `{"Resources": {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"DelaySeconds": "901"}}}}`

	cmd := tool(t, "CFN_LINT", nil, slices.Concat(flags, []string{"--format", "json", "--template"}, slices.Sorted(maps.Keys(templates)))...)
	for name, body := range templates {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(body), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, exit := cmd.Output()
	var findings []struct {
		Filename, Message string
		Rule              struct{ ID string }
		Location          struct{ Path json.RawMessage }
	}
	if err := json.Unmarshal(output, &findings); err != nil {
		t.Fatalf("cfn-lint (%v) printed no report: %s%s", exit, output, &stderr)
	}
	objected := false
	for _, finding := range findings {
		if finding.Filename == control {
			objected = true
			continue
		}
		path := strings.Join(strings.Fields(string(finding.Location.Path)), "")
		t.Errorf("%s %s: %s %.500s", finding.Filename, path, finding.Rule.ID, finding.Message)
	}
	if !objected {
		t.Error("cfn-lint passed a queue with DelaySeconds 901")
	}
}
