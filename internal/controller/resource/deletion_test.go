package resource

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func (f *fixture) approve() {
	f.store(func(obj *object.Object) {
		obj.Annotations = map[string]string{v1alpha1.AnnotationApprove: obj.Status.Plan.ID}
	})
}

func TestADeletionCanBeApprovedWithoutTheRightToListItsResources(t *testing.T) {
	f := ready(t, "stack: {deletionPolicy: Approve}")
	f.aws.FailCalls(sandbox.CallFault{Action: "ListStackResources", Effect: sandbox.Deny})
	f.delete()
	f.run()
	if message := f.obj.Status.Conditions[0].Message; !strings.Contains(message, "ListStackResources") || f.obj.Status.Plan == nil {
		t.Fatalf("the plan is %+v: %s", f.obj.Status.Plan, message)
	}
	f.approve()
	f.run()
	f.wantCalls("DescribeStacks", "ListStackResources", "DescribeStacks", "DescribeStackEvents", "DeleteStack")
}

func TestAPlanListsItsResourcesWithoutTheRightToReadTheTemplate(t *testing.T) {
	f := ready(t, "stack: {deletionPolicy: Approve}")
	f.aws.FailCalls(sandbox.CallFault{Action: "GetTemplate", Effect: sandbox.Deny})
	f.delete()
	f.run()
	if plan := f.obj.Status.Plan; len(plan.Changes) != 1 || plan.Changes[0].PolicyAction != "Unknown" || !strings.Contains(f.obj.Status.Conditions[0].Message, "GetTemplate") {
		t.Errorf("the plan is %+v: %s", plan, f.obj.Status.Conditions[0].Message)
	}
}

func TestAnApprovalOutlastsALostReplyToSwitchingProtectionOff(t *testing.T) {
	f := ready(t, "protected: true")
	f.delete()
	f.edit("protected: false, stack: {deletionPolicy: Approve}")
	f.run()
	f.approve()
	f.aws.FailCalls(sandbox.CallFault{Action: "UpdateStack", Effect: sandbox.LoseReply, Times: 1})
	if _, err := f.Reconcile(f.ctx, f.obj.Key()); err == nil {
		t.Fatal("no reply was lost")
	}
	f.finishOperation()
	f.run()
	if status := f.obj.Status.ResourceStatus; status != "DELETE_IN_PROGRESS" {
		t.Errorf("the stack is %s, and the object %s", status, f.obj.ReadyReason())
	}
}

func TestAProtectedResourceThatWasDeletedInAWSDoesNotHoldTheDeletion(t *testing.T) {
	f := ready(t, "protected: true")
	f.check(f.aws.Vanish(f.obj.Status.StackID, "Data"))
	f.delete()
	f.runUntil(v1alpha1.ReasonDeletionProtected)
	f.edit("protected: false")
	f.runUntil(v1alpha1.ReasonDeleteFailed)
	f.aws.Advance(time.Minute)
	f.run()
	f.finishOperation()
	if f.run(); len(f.obj.Finalizers) > 0 || len(f.aws.Stacks()) > 0 {
		t.Errorf("got %+v", f.obj.Status)
	}
}

func TestRemovingAnOverrideEndsProtectionOnlyOnceThatIsApplied(t *testing.T) {
	f := ready(t, "")
	f.guardrails = guardrail.Set{guardrail.Compile(&v1alpha1.Guardrail{
		ObjectMeta: metav1.ObjectMeta{Name: "production"}, Spec: v1alpha1.GuardrailSpec{ProtectDeletion: "Stateful"},
	}, nil)}
	f.edit("cloudFormationTemplateName: own")
	f.run()
	f.edit("size: 2")
	f.run()
	if f.run(); f.obj.Status.DeletionProtection.ExpiresAt != nil {
		t.Error("the protection runs out while the edit is not applied")
	}
	f.finishOperation()
	if result, err := f.Reconcile(f.ctx, f.obj.Key()); err != nil || result.After != schedule.Immediately {
		t.Errorf("once the edit is applied: %+v, %v", result, err)
	}
	if f.run(); f.obj.Status.DeletionProtection.ExpiresAt == nil {
		t.Error("the protection stays although the edit is applied")
	}
}

func TestAnOverrideCountsAsStatefulForAGuardrail(t *testing.T) {
	for spec, want := range map[string]bool{"": false, "cloudFormationTemplateName: own": true} {
		f := newFixture(t, spec)
		f.guardrails = guardrail.Set{guardrail.Compile(&v1alpha1.Guardrail{
			ObjectMeta: metav1.ObjectMeta{Name: "production"}, Spec: v1alpha1.GuardrailSpec{ProtectDeletion: "Stateful"},
		}, nil)}
		if hold := f.request().deletionProtection; (hold != nil) != want {
			t.Errorf("with the spec {%s} the protection is %+v", spec, hold)
		}
	}
}
