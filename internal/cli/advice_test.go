package cli

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestOnlyTheObjectsOwnKubectlCommandsAreReplaced(t *testing.T) {
	s := &subject{cluster: &cluster{Connection: &Connection{Program: "kubectl aws"}}}
	obj := &object.Object{Kind: "SQSQueue", ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "orders"}}
	obj.Status.Plan = &v1alpha1.Plan{ID: "abc"}
	id := obj.Identity("prod")
	other := "Run: " + stack.RetryCommand(stack.Identity{Kind: "SQSQueue", Namespace: "shop", Name: "other"})
	for message, want := range map[string]string{
		"Any words at all: " + stack.RetryCommand(id):         "Any words at all `kubectl aws retry`.",
		"Approve it with: " + stack.ApproveCommand(id, "abc"): "Approve it with `kubectl aws approve`.",
		// As the first release stored it.
		"Fix the cause and run: kubectl annotate --overwrite -n shop sqsqueue.service-operator.aws/orders service-operator.aws/retry=$(date +%s)": "Fix the cause and run `kubectl aws retry`.",

		other: other,
	} {
		if got := s.withOwnCommands(obj, message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPlanAdvisesWhatWouldWork(t *testing.T) {
	newKey := v1alpha1.PlanChange{
		LogicalID: "Table", Type: "AWS::DynamoDB::Table", Action: "Modify", Replacement: "Conditional", Properties: []v1alpha1.PlanProperty{{Name: "KeySchema"}},
	}
	for want, status := range map[string]v1alpha1.ObjectStatus{
		"Undo the edit":                   {Plan: &v1alpha1.Plan{}, Applied: &v1alpha1.Applied{}},
		"This is the first update":        {Plan: &v1alpha1.Plan{}},
		"If Table has a custom TableName": {Plan: &v1alpha1.Plan{Changes: []v1alpha1.PlanChange{newKey}}, Applied: &v1alpha1.Applied{}},
	} {
		if got := approvalPrompt(&object.Object{Status: status}); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoRetryIsOfferedThatAGuardrailWouldStop(t *testing.T) {
	obj := &object.Object{Kind: "SQSQueue", Status: v1alpha1.ObjectStatus{
		Conditions:         []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonStackLost}},
		ViolatedGuardrails: []string{"production"},
	}}
	if steps := fmt.Sprint(viewOfQueue(obj).Next); strings.Contains(steps, "retry") || !strings.Contains(steps, "production") {
		t.Errorf("the next steps are %s", steps)
	}
	if effect := retryEffect(obj, RetryOptions{}); !strings.Contains(effect, "violates a Guardrail") {
		t.Errorf("a retry says:%s", effect)
	}
}

func TestNoEmptyStackIsPromisedWhileAdoptFromIsSet(t *testing.T) {
	obj := &object.Object{Kind: "SQSQueue", Status: v1alpha1.ObjectStatus{
		Conditions: []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonStackLost}},
	}}
	obj.Options.AdoptFrom = &v1alpha1.ObjectRef{Name: "jobs"}
	if said := fmt.Sprint(viewOfQueue(obj).Next, retryEffect(obj, RetryOptions{})); strings.Contains(said, "empty") || !strings.Contains(said, "adoptFrom") {
		t.Errorf("got %s", said)
	}
}
