package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const exportBucket = "templates"

func newExportWorld(t *testing.T) *world.World {
	w := world.New(t, world.NoOperator())
	w.AWS.CreateBucket(sandbox.Scope{}, exportBucket)
	w.StartOperator(world.Args("--allow-adoption", "--bucket="+exportBucket, "--aws-rate=500"))
	waitForMessages(w)
	return w
}

// deployOutside creates a stack from S3 as a person would, with a tag of theirs, and waits until it is at rest.
func deployOutside(t *testing.T, w *world.World, in cloudformation.CreateStackInput, body string, values map[string]string) (sandbox.Stack, error) {
	t.Helper()
	upload(t, w, exportBucket, *in.StackName, body)
	in.TemplateURL = new("https://" + exportBucket + ".s3.amazonaws.com/" + *in.StackName)
	in.Tags = append(in.Tags, cfntypes.Tag{Key: new("cost centre"), Value: new("0042")})
	for key, value := range values {
		in.Parameters = append(in.Parameters, cfntypes.Parameter{ParameterKey: &key, ParameterValue: &value})
	}
	out, err := console(w).CreateStack(t.Context(), &in)
	if err != nil {
		return sandbox.Stack{}, err
	}
	var stack sandbox.Stack
	w.Eventually(*in.StackName+" to come to rest", func() bool {
		stack, _ = w.AWS.Stack(*out.StackId)
		return !stack.RestedAt.IsZero()
	})
	if i := slices.IndexFunc(stack.Events, func(e sandbox.Event) bool { return e.Status == "CREATE_FAILED" || e.Status == "ROLLBACK_IN_PROGRESS" }); i >= 0 {
		deleteOutside(t, w, stack.ID)
		return stack, fmt.Errorf("%s: %s", stack.Events[i].LogicalID, stack.Events[i].Reason)
	}
	return stack, nil
}

// exportAs runs the command as a person with no cluster. Its calls are then not held against the operator's policy.
func exportAs(w *world.World, args ...string) world.Result {
	w.AWS.AddCredentials(sandbox.Credentials{AccessKey: "person", Account: sandbox.DefaultAccount, Role: world.TestRole})
	return w.CLIWith("", world.Args(append([]string{"export", "--aws-rate=500"}, args...)...), world.Env("AWS_ACCESS_KEY_ID=person", "KUBECONFIG="))
}

// wantAdoptedUnchanged waits for each stack's object, and compares the stack with what it was.
func wantAdoptedUnchanged(t *testing.T, w *world.World, stacks []sandbox.Stack) {
	t.Helper()
	for _, before := range stacks {
		name := strings.ToLower(before.Name)
		status := w.Object("Stack", name).WaitStatus("the end of the adoption", func(status v1alpha1.ObjectStatus) bool {
			return status.Plan != nil || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) ||
				meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled)
		})
		if !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) || status.StackID != before.ID {
			t.Errorf("%s is not adopted: %s", name, world.ConditionOf(status, v1alpha1.ConditionReady).Message)
			continue
		}
		if text, _, _ := unstructured.NestedString(w.Object("Stack", name).Get().Object, "spec", "template"); text != before.Template {
			t.Errorf("the template of %s reached the cluster with other bytes", name)
		}
		after, _ := w.AWS.Stack(before.ID)
		want := essenceOf(before)
		maps.DeleteFunc(want.Tags, func(key, _ string) bool { return strings.EqualFold(key, "ClusterName") })
		maps.Copy(want.Tags, map[string]string{"ClusterName": world.ClusterName, "Namespace": w.Namespace, "ResourceName": name, v1alpha1.GroupName + "/kind": "Stack"})
		if diff := cmp.Diff(want, essenceOf(after)); diff != "" {
			t.Errorf("the adoption changed %s:\n%s", name, diff)
		}
		if topics := after.NotificationARNs; len(topics) != len(before.NotificationARNs)+1 || !slices.Equal(topics[:len(topics)-1], before.NotificationARNs) {
			t.Errorf("%s had the topics %v, and has %v", name, before.NotificationARNs, topics)
		}
	}
}

// essenceOf keeps what an adoption must not change. The sandbox shows NoEcho values unmasked.
func essenceOf(s sandbox.Stack) sandbox.Stack {
	resources := map[string]sandbox.Resource{}
	for id, resource := range s.Resources {
		resource.Status = ""
		resources[id] = resource
	}
	return sandbox.Stack{
		Parameters: s.Parameters, Tags: maps.Clone(s.Tags), Outputs: s.Outputs, RoleARN: s.RoleARN, Resources: resources,
		Capabilities: slices.Sorted(slices.Values(s.Capabilities)),
	}
}

func TestExportedStacksAreAdoptedUnchanged(t *testing.T) {
	t.Parallel()
	w := newExportWorld(t)
	w.AWS.SetParameter("/shop/title", "resolved")
	const body = "Parameters:\n" +
		"  Password: {Type: String, NoEcho: true}\n  Token: {Type: String, NoEcho: true, Default: unset}\n" +
		"  Title: {Type: \"AWS::SSM::Parameter::Value<String>\"}\n  Question: {Type: String, Default: none}\n" +
		"Resources:\n  Note:\n    Type: AWS::SSM::Parameter\n    Properties:\n      Value: !Sub |\n" +
		"        ${Password} ${Token}  \n        \t${Title} ${Question} é\n\n"
	values := map[string]string{"Password": "hunter2", "Token": "t0ken", "Title": "/shop/title", "Question": "why?"}
	audit := createOutside(t, w, "audit", "Resources: {Topic: {Type: AWS::SNS::Topic}}", nil)
	stacks := []sandbox.Stack{audit}
	for name, c := range map[string]struct {
		body string
		in   cloudformation.CreateStackInput
	}{
		"Windows":                {body: "\ufeff" + strings.ReplaceAll(body, "\n", "\r\n")},
		"large":                  {body: body + "Metadata: {Text: " + strings.Repeat("x", 300_000) + "}\n"},
		strings.Repeat("n", 128): {body: body},
		// A resource that takes tags would refuse the comma.
		"settings": {strings.Replace(body, "AWS::SSM::Parameter\n", "AWS::CloudFormation::WaitConditionHandle\n", 1), cloudformation.CreateStackInput{
			RoleARN: new("arn:aws:iam::123456789012:role/deploy"), NotificationARNs: []string{audit.Resources["Topic"].PhysicalID},
			Tags: []cfntypes.Tag{{Key: new("owners"), Value: new("a,b")}, {Key: new("clustername"), Value: new("old")}, {Key: new("Namespace"), Value: new("billing")}},
		}},
	} {
		c.in.StackName = &name
		stack, err := deployOutside(t, w, c.in, c.body, values)
		if err != nil {
			t.Fatal(err)
		}
		stacks = append(stacks, stack)
	}

	folder := t.TempDir()
	result := exportAs(w, "missing", "*", "--out", folder, "-n", w.Namespace)
	if result.ExitCode != 1 || result.Stdout != "" {
		t.Errorf("with a missing stack, export ended with %d and printed %q", result.ExitCode, result.Stdout)
	}
	wantPhrases(t, "the report", result.Stderr, "There is no stack missing", "Exported 5 stacks", "--bucket")
	if plain := w.TryKubectl("", "apply", "--dry-run=server", "-f", filepath.Join(folder, "large.yaml")); !strings.Contains(plain.Stderr, "Too long") {
		t.Errorf("the large manifest needs no --server-side: %+v", plain)
	}
	_, command, _ := strings.Cut(result.Stderr, "  kubectl apply")
	command, _, _ = strings.Cut(command, "\n")
	w.Kubectl(append([]string{"apply"}, strings.Fields(command)...)...)
	wantAdoptedUnchanged(t, w, stacks)
	wantNothingDestroyed(t, w)
	wantPhrases(t, "a second export", exportAs(w, "--all").Stderr, "Exported 0 stacks and skipped 5")

	if text := textOfFile(t, filepath.Join(folder, "windows.yaml")); strings.Contains(text, "hunter2") || strings.Contains(text, "****") {
		t.Errorf("the manifest holds a NoEcho value, or its mask:\n%s", text)
	}
}
