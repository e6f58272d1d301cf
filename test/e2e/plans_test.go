package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// waitForPlan returns the plan that holds the current generation, and the message about it.
func waitForPlan(object *world.Object) (*v1alpha1.Plan, string) {
	status := object.WaitStatus("a plan to approve", func(status v1alpha1.ObjectStatus) bool {
		return status.Plan != nil && world.ConditionOf(status, v1alpha1.ConditionReady).Reason == v1alpha1.ReasonAwaitingApproval
	})
	return status.Plan, world.ConditionOf(status, v1alpha1.ConditionReady).Message
}

func wantChange(t *testing.T, plan *v1alpha1.Plan, logicalID, action, replacement, property string) {
	t.Helper()
	if !slices.ContainsFunc(plan.Changes, func(c v1alpha1.PlanChange) bool {
		named := property == "" || slices.ContainsFunc(c.Properties, func(p v1alpha1.PlanProperty) bool { return p.Name == property })
		return c.LogicalID == logicalID && c.Action == action && c.Replacement == replacement && named
	}) {
		t.Errorf("the plan lacks %s of %s with replacement %q because of %q: %+v", action, logicalID, replacement, property, plan.Changes)
	}
}

func wantNoPlanLeft(t *testing.T, object *world.Object) {
	t.Helper()
	if plan := object.Status().Plan; plan != nil {
		t.Errorf("status still has the plan %+v", plan)
	}
	for _, set := range object.Stack().ChangeSets {
		if set.ExecutionStatus != "EXECUTE_COMPLETE" {
			t.Errorf("a change set was left behind: %+v", set)
		}
	}
}

func TestReplacingATableWaitsForApprovalOfThatVeryPlan(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	table := w.Create("DynamoDB", "orders", `{hashAttribute: {name: id}}`)
	table.WaitReady()

	table.Patch(`spec: {readCapacityUnits: 9}`)
	table.WaitReady()
	if got, want := world.Actions(w.AWS.Mutations("")), []string{"CreateStack", "CreateChangeSet", "ExecuteChangeSet"}; !slices.Equal(got, want) {
		t.Errorf("a safe edit took %v, want %v", got, want)
	}

	table.Patch(`spec: {hashAttribute: {name: key}}`)
	conditional, message := waitForPlan(table)
	wantChange(t, conditional, "DynamoDBTable", "Modify", "Conditional", "KeySchema")
	wantPhrases(t, "the message", message, "may replace DynamoDBTable", "KeySchema")
	if got := table.KStatus(); got == kstatus.CurrentStatus {
		t.Errorf("a held edit is %s", got)
	}

	// An approval that comes with a later edit is for a plan that no longer exists.
	table.Patch(fmt.Sprintf(`{metadata: {annotations: {%s: %q}}, spec: {tableName: orders-v2}}`, v1alpha1.AnnotationApprove, conditional.ID))
	certain, message := waitForPlan(table)
	wantChange(t, certain, "DynamoDBTable", "Modify", "True", "TableName")
	w.Operator.Restart()
	w.WaitSweeps(2)
	if again, _ := waitForPlan(table); again.ID != certain.ID || again.ID == conditional.ID {
		t.Errorf("the plans were %s, %s and, after a restart, %s", conditional.ID, certain.ID, again.ID)
	}
	wantOperations(t, w, "CreateStack", "UpdateStack")
	wantNothingDestroyed(t, w)

	followAdvice(t, w, message)
	if got := table.WaitReady().Outputs["tableName"]; got != "orders-v2" {
		t.Errorf("after approval the table is %q", got)
	}
	wantNoPlanLeft(t, table)

	table.Patch(`spec: {tableName: orders-v3}`)
	waitForPlan(table)
	wantOperations(t, w, "CreateStack", "UpdateStack", "UpdateStack")
}

func TestUndoingAnEditClearsItsPlanAndVoidsItsApproval(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := w.Create("SQSQueue", "orders", `{usedeadletterQueue: true}`)
	queue.WaitReady()

	queue.Patch(`spec: {usedeadletterQueue: false}`)
	first, message := waitForPlan(queue)
	wantChange(t, first, "MyDeadLetterQueue", "Remove", "", "")
	wantPhrases(t, "the message", message, "removes MyDeadLetterQueue")
	queue.WaitEvent(v1alpha1.ReasonAwaitingApproval, first.ID)

	queue.Patch(`spec: {usedeadletterQueue: true}`)
	queue.WaitReady()
	wantNoPlanLeft(t, queue)

	queue.Annotate(v1alpha1.AnnotationApprove, first.ID)
	queue.Patch(`spec: {usedeadletterQueue: false}`)
	if second, _ := waitForPlan(queue); second.ID == first.ID {
		t.Errorf("two plans have the ID %s", first.ID)
	}
	wantOperations(t, w, "CreateStack")

	queue.Delete()
	queue.WaitGone()
	wantStackCount(t, w, 0)
}

func TestAlwaysHoldsASafeChangeAndNeverHoldsNone(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := delayedQueue(w, "Always", 1)
	queue.WaitReady()

	setDelay(queue, 2)
	plan, message := waitForPlan(queue)
	wantChange(t, plan, "SQSQueue", "Modify", "False", "DelaySeconds")
	if got := plan.Changes[0].Properties[0]; got.Before != "1" || got.After != "2" {
		t.Errorf("the plan shows %+v, want 1 before and 2 after", got)
	}
	wantDelay(t, queue, 1)
	followAdvice(t, w, message)
	queue.WaitReady()
	wantDelay(t, queue, 2)

	queue.Patch(`spec: {queueName: renamed, stack: {approval: Never}}`)
	if got := queue.WaitReady().Outputs["queueName"]; got != "renamed" {
		t.Errorf("the queue is called %q", got)
	}
}

func TestChangeSetsDoNotPileUpAndAnOutputsOnlyChangeRuns(t *testing.T) {
	t.Parallel()
	const resources = `Resources: {Queue: {Type: "AWS::SQS::Queue"}}`
	w := world.New(t, world.Args("--aws-rate=500"), world.Sandbox(sandbox.Options{Limits: sandbox.Limits{ChangeSets: 10}}))
	object := templateStack(w, "notes", resources)
	object.WaitReady()

	for edit := 1; edit <= 50; edit++ {
		templateStack(w, "notes", fmt.Sprintf("Description: edit %d\n%s", edit, resources))
		w.WaitCalls(sandbox.CallFilter{Action: "CreateChangeSet"}, edit)
		if edit%25 == 0 { // These turn out empty; the others are superseded first.
			object.WaitReady()
			wantNoPlanLeft(t, object)
		}
	}
	wantOperations(t, w, "CreateStack")

	templateStack(w, "notes", resources+"\nOutputs: {URL: {Value: !Ref Queue}}")
	if got, want := object.WaitReady().Outputs["url"], object.Stack().Resources["Queue"].PhysicalID; got != want {
		t.Errorf("the new output is %q, want %q", got, want)
	}
	templateStack(w, "notes", `Resources: {Queue: {Type: "AWS::SQS::Queue", Properties: {DelaySeconds: 7}}}`)
	object.WaitReady()
	wantProperty(t, object, "Queue", "DelaySeconds", "7")
	wantNoPlanLeft(t, object)
}

func TestTheDetailOfAFailedEarlyValidationReachesTheCondition(t *testing.T) {
	t.Parallel()
	const detail = "Unsupported property [Colour]"
	w := world.New(t, world.TimerScale(1))
	queue := delayedQueue(w, "Destructive", 1)
	queue.WaitReady()

	rule := w.AWS.FailValidation(sandbox.ValidationFailure{LogicalID: "SQSQueue", Path: "/Resources/SQSQueue/Properties", Reason: detail})
	setDelay(queue, 2)
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonPlanFailed).Message, "SQSQueue", detail)
	wantNoPlanLeft(t, queue)

	w.AWS.Clear(rule)
	setDelay(queue, 3)
	queue.WaitReady()
	wantDelay(t, queue, 3)
}

func TestAChangeSetThatTakesAPlansNameIsNotRun(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := w.Create("SQSQueue", "orders", "{stack: {approval: Always}}")
	id := queue.WaitReady().StackID
	setDelay(queue, 9)
	plan, _ := waitForPlan(queue)
	name := queue.Status().Attempt.ChangeSet
	if _, err := console(w).DeleteChangeSet(t.Context(), &cloudformation.DeleteChangeSetInput{StackName: &id, ChangeSetName: &name}); err != nil {
		t.Fatal(err)
	}
	if _, err := console(w).CreateChangeSet(t.Context(), &cloudformation.CreateChangeSetInput{StackName: &id, ChangeSetName: &name, TemplateBody: new(logTemplate)}); err != nil {
		t.Fatal(err)
	}
	queue.Annotate(v1alpha1.AnnotationApprove, plan.ID)
	queue.WaitStatus("a new plan", func(status v1alpha1.ObjectStatus) bool { return status.Plan != nil && status.Plan.ID != plan.ID })
	wantOperations(t, w, "CreateStack")
}
