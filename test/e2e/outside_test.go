package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	corev1 "k8s.io/api/core/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

// This file is what people do around the operator: in the AWS console, and with the commands that it suggests.

func console(w *world.World) *cloudformation.Client {
	return cloudformation.NewFromConfig(w.AWS.Config())
}

func waitForStack(w *world.World, nameOrID, status string) (stack sandbox.Stack) {
	w.Eventually("stack "+nameOrID+" to be "+status, func() bool {
		stack, _ = w.AWS.Stack(nameOrID)
		return stack.Status == status
	})
	return stack
}

func createOutside(t *testing.T, w *world.World, name, template string, tags map[string]string) sandbox.Stack {
	t.Helper()
	in := &cloudformation.CreateStackInput{StackName: &name, TemplateBody: &template}
	for key, value := range tags {
		in.Tags = append(in.Tags, cfntypes.Tag{Key: &key, Value: &value})
	}
	if _, err := console(w).CreateStack(t.Context(), in); err != nil {
		t.Fatal(err)
	}
	return waitForStack(w, name, "CREATE_COMPLETE")
}

// updateOutside changes one parameter of a stack.
func updateOutside(t *testing.T, w *world.World, stack sandbox.Stack, parameter, value string) {
	t.Helper()
	in := &cloudformation.UpdateStackInput{StackName: &stack.ID, UsePreviousTemplate: new(true)}
	for key, old := range stack.Parameters {
		if key == parameter {
			old = value
		}
		in.Parameters = append(in.Parameters, cfntypes.Parameter{ParameterKey: &key, ParameterValue: &old})
	}
	if _, err := console(w).UpdateStack(t.Context(), in); err != nil {
		t.Fatal(err)
	}
}

func deleteOutside(t *testing.T, w *world.World, id string) {
	t.Helper()
	if _, err := console(w).DeleteStack(t.Context(), &cloudformation.DeleteStackInput{StackName: &id}); err != nil {
		t.Fatal(err)
	}
	waitForStack(w, id, "DELETE_COMPLETE")
}

// upload puts an object into a bucket, which it makes if need be.
func upload(t *testing.T, w *world.World, bucket, key, body string) {
	t.Helper()
	w.AWS.CreateBucket(sandbox.Scope{}, bucket)
	if _, err := s3.NewFromConfig(w.AWS.Config()).PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(body)}); err != nil {
		t.Fatal(err)
	}
}

// followAdvice runs the kubectl command that ends a message, and returns its output.
func followAdvice(t *testing.T, w *world.World, message string) string {
	t.Helper()
	_, command, found := strings.Cut(message, "kubectl ")
	if !found {
		t.Fatalf("the message gives no command: %s", message)
	}
	return w.Kubectl(strings.Fields(strings.NewReplacer("$(date +%s)", "1700000000", "'", "").Replace(command))...)
}

// followAdviceAfter is for a message with several commands. It runs the one on the line that starts with the words.
func followAdviceAfter(t *testing.T, w *world.World, message, words string) {
	t.Helper()
	_, rest, _ := strings.Cut(message, words)
	line, _, _ := strings.Cut(rest, "\n")
	followAdvice(t, w, line)
}

// followQuotedAdvice runs the first command that a message has in backquotes.
func followQuotedAdvice(t *testing.T, w *world.World, message string) {
	t.Helper()
	followAdvice(t, w, regexp.MustCompile("`(.*?)`|$").FindStringSubmatch(message)[1])
}

func coreObject(w *world.World, kind, name string) *world.Object {
	return w.ObjectAt(corev1.SchemeGroupVersion.WithKind(kind), w.Namespace, name)
}

func ownNamespace(w *world.World) *world.Object {
	return w.ObjectAt(corev1.SchemeGroupVersion.WithKind("Namespace"), "", w.Namespace)
}

func wantNothingDestroyed(t *testing.T, w *world.World) {
	t.Helper()
	for _, removal := range w.AWS.Removals() {
		if !removal.RolledBack {
			t.Errorf("%s of %s was removed by %s", removal.LogicalID, removal.Stack, removal.Action)
		}
	}
}

// wantNoRemovals also counts what a rollback removed, which wantNothingDestroyed lets pass.
func wantNoRemovals(t *testing.T, w *world.World) {
	t.Helper()
	if removals := w.AWS.Removals(); len(removals) > 0 {
		t.Errorf("resources were removed: %+v", removals)
	}
}

func wantStackCount(t *testing.T, w *world.World, want int) {
	t.Helper()
	if got := len(w.AWS.Stacks()); got != want {
		t.Errorf("AWS has %d stacks, want %d", got, want)
	}
}

func wantProperty(t *testing.T, object *world.Object, logicalID, property, want string) {
	t.Helper()
	if got := object.Stack().Resources[logicalID].Properties[property]; got != want {
		t.Errorf("%s of %s is %q in AWS, want %q", property, object, got, want)
	}
}

func waitAllReady(objects []*world.Object) {
	for _, object := range objects {
		object.WaitReady()
	}
}
