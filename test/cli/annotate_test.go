package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/cli"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestOnlyThePlanThatWaitsCanBeApproved(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	stack := w.Create("Stack", "app", fmt.Sprintf("{stack: {approval: Destructive}, template: %q}", `
Resources:
  A: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: 1}}
  Renamed: {Type: AWS::SQS::Queue, Properties: {QueueName: old}}
  Unwanted: {Type: AWS::SQS::Queue}`))
	stack.WaitReady()
	has(t, run(t, w, 0, "plan", "stack/app"), "No plan waits for approval: stack/app is Ready")
	has(t, run(t, w, 2, "approve", "stack/app"), "no plan waits")

	rename := func(name string) {
		stack.Patch(fmt.Sprintf("spec: {template: %q}", `
Resources:
  A: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: 2}}
  Added: {Type: AWS::SNS::Topic}
  Renamed: {Type: AWS::SQS::Queue, Properties: {QueueName: `+name+`}}`))
	}
	rename("first")
	has(t, run(t, w, 2, "status", "stack/app", "--wait"), "aws-operator plan stack/app", "approve it with `aws-operator approve`", "Error: stack/app is AwaitingApproval")
	first := run(t, w, 0, "plan", "stack/app")
	has(t, first, `(?s)- remove Unwanted.*is deleted.*-/\+ replace Renamed.*QueueName \(forces replacement\)\n +- old\n +\+ first.*~ modify A .*\+ add Added`,
		"1 to remove, 1 to replace, 1 to modify, 1 to add")
	has(t, run(t, w, 2, "retry", "stack/app"), "waits for approval")

	w.Operator.Stop()
	rename("second")
	has(t, run(t, w, 2, "approve", "stack/app"), "is stale: it was made for generation 2")
	if got := decode[cli.PlanView](t, run(t, w, 0, "plan", "stack/app", "-ojson")); got.Plan != nil {
		t.Errorf("a stale plan is offered: %+v", got)
	}
	w.Operator.Restart()
	run(t, w, 2, "status", "stack/app", "--wait")
	has(t, run(t, w, 2, suggested(t, first, "approve")...), "so nothing was approved")
	if id := stack.Get().GetAnnotations()[v1alpha1.AnnotationApprove]; id != "" {
		t.Fatalf("a refusal approved %s", id)
	}

	second := decode[cli.PlanView](t, run(t, w, 0, "plan", "stack/app", "-ojson"))
	if !second.Destructive {
		t.Errorf("the plan is not called destructive: %+v", second)
	}
	has(t, run(t, w, 0, strings.Fields(second.Approve)[1:]...), "Approved plan "+second.Plan.ID)
	run(t, w, 0, "status", "stack/app", "--wait")
	if got := stack.Stack().Resources["Renamed"].Properties["QueueName"]; got != "second" {
		t.Errorf("the queue is named %v", got)
	}
	stack.WaitEvent("UpdateComplete", "Stack ")
	has(t, run(t, w, 0, "status", "stack/app"), `Renamed +AWS::SQS::Queue +UPDATE_COMPLETE.*\n    replaced`, `Unwanted +AWS::SQS::Queue +DELETE_COMPLETE`)
}

func TestTheSuggestedRetriesFreeAStuckRollbackAndAStuckDelete(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(1))
	stack := createApp(w)
	stack.WaitReady()
	has(t, run(t, w, 2, "retry", "stack/app", "--skip-resources=First"), "needs a stack that is UPDATE_ROLLBACK_FAILED, and stack/app is CREATE_COMPLETE")
	has(t, run(t, w, 2, "retry", "stack/app", "--retain-resources=First"), "needs a stack that is DELETE_FAILED")

	w.AWS.Fail(sandbox.Failure{LogicalID: "First", On: sandbox.OnUpdate, Times: 1, Reason: "not today"})
	w.AWS.Fail(sandbox.Failure{LogicalID: "First", On: sandbox.OnRollback, Reason: "no way back"})
	stack.Patch(`spec: {parameters: {Delay: "2"}}`)
	stack.WaitReason("RollbackFailed")
	stack.WaitEvent("UpdateRollbackFailed", "")
	has(t, run(t, w, 0, suggested(t, run(t, w, 0, "status", "stack/app"), "--skip-resources First")...), "passes over First")
	stack.WaitReady()

	// The list must not apply to the next accident.
	receipt := decode[cli.AnnotateResult](t, run(t, w, 0, "retry", "stack/app", "-ojson"))
	if left := stack.Get().GetAnnotations()[v1alpha1.AnnotationSkipResources]; left != "" || !strings.Contains(receipt.Message, "Removed") {
		t.Errorf("the list is %q after: %s", left, receipt.Message)
	}

	w.AWS.Fail(sandbox.Failure{LogicalID: "Second", On: sandbox.OnDelete, Reason: "in use"})
	stack.Delete()
	stack.WaitEvent("DeleteFailed", "Stack ")
	stack.WaitReason("DeleteFailed")
	has(t, run(t, w, 0, suggested(t, run(t, w, 2, "status", "stack/app", "--wait"), "--retain-resources Second")...), "leaves Second in AWS")
	stack.WaitGone()
}
