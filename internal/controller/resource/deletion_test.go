package resource

import (
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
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
	f.wantCalls("DescribeStacks", "ListStackResources", "DescribeStacks", "DeleteStack")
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
