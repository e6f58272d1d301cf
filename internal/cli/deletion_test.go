package cli

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func viewOfQueue(obj *object.Object) *View {
	s := &subject{cluster: &cluster{Connection: &Connection{Program: "aws-operator"}, namespace: "shop"}, name: "orders"}
	s.kind.Kind = "SQSQueue"
	return s.view(&snapshot{obj: obj})
}

func viewOfDeletion(status v1alpha1.ObjectStatus) *View {
	status.Conditions = []metav1.Condition{{
		Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: v1alpha1.ReasonAwaitingApproval, Message: "Any words at all.",
	}}
	return viewOfQueue(&object.Object{Kind: "SQSQueue", Status: status})
}

func TestADeletionPlanIsToldFromTypedStatus(t *testing.T) {
	plan := &v1alpha1.Plan{ID: "abc", Deletion: true, Dependents: []string{"Stack/app"}, Changes: []v1alpha1.PlanChange{{PolicyAction: "Delete"}}}
	for why, protection := range map[string]*v1alpha1.DeletionProtection{
		"spec.stack.deletionPolicy is Approve": nil,
		"Guardrail production protects it":     {Guardrail: "production"},
	} {
		want := "Plan abc deletes the stack, and waits because " + why + ". It is still used by Stack/app."
		if got := viewOfDeletion(v1alpha1.ObjectStatus{Plan: plan, DeletionProtection: protection}).Message; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestADeletionPlanNamesWhatToKeepFirst(t *testing.T) {
	plan := &v1alpha1.Plan{ID: "abc", Deletion: true, Uses: []string{"Stack/key"}}
	for _, text := range []string{fmt.Sprint(viewOfDeletion(v1alpha1.ObjectStatus{Plan: plan}).Notes), fmt.Sprint(PlanView{Plan: plan}.deletionLines())} {
		if !strings.Contains(text, "first do the same for Stack/key") {
			t.Errorf("got %s", text)
		}
	}
}

func TestADeletionPlanWithoutResourcesDoesNotLookHarmless(t *testing.T) {
	plan := &v1alpha1.Plan{ID: "abc", Deletion: true}
	status := viewOfDeletion(v1alpha1.ObjectStatus{Plan: plan})
	for command, text := range map[string]string{"status": fmt.Sprint(status.messageLines()), "plan": fmt.Sprint(PlanView{Plan: plan}.deletionLines())} {
		if !strings.Contains(text, "could not be listed, and all of them may be deleted") || strings.Contains(text, "No resource changes") {
			t.Errorf("%s says: %s", command, text)
		}
	}
	if got := status.Next[0].Command; !strings.HasPrefix(got, "kubectl describe sqsqueue") {
		t.Errorf("the first step is %q, which does not show the cause", got)
	}
}
