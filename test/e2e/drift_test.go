package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func tamper(t *testing.T, w *world.World, object *world.Object, logicalID, property, value string) {
	t.Helper()
	if err := w.AWS.Drift(object.StackName(), logicalID, map[string]any{property: value}); err != nil {
		t.Fatal(err)
	}
}

func waitForRepair(w *world.World, object *world.Object, logicalID string) {
	w.Eventually(logicalID+" to be repaired", func() bool { return !object.Stack().Resources[logicalID].Drifted })
	object.WaitReason(v1alpha1.ReasonInSync)
	object.WaitReady()
}

func TestDriftIsReportedAndRepairedOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--drift-interval=1s"))
	ignored := w.Create("SQSQueue", "ignored", "")
	queue := w.Create("SQSQueue", "orders", `{stack: {drift: Detect}}`)
	ignored.WaitReady()
	queue.WaitReason(v1alpha1.ReasonInSync)

	tamper(t, w, queue, "SQSQueue", "DelaySeconds", "99")
	drifted := queue.WaitCondition(v1alpha1.ConditionDrifted, metav1.ConditionTrue)
	wantPhrases(t, "Drifted", drifted.Message, "SQSQueue", "DelaySeconds", "Repair")
	queue.WaitEvent(v1alpha1.ReasonDriftDetected, "DelaySeconds")
	queue.WaitReady()
	wantOperations(t, w, "CreateStack", "CreateStack")

	queue.Patch(`spec: {stack: {drift: Repair}}`)
	waitForRepair(w, queue, "SQSQueue")
	wantOperations(t, w, "CreateStack", "CreateStack", "UpdateStack")

	queue.Patch(`spec: {stack: {approval: Always}}`)
	queue.WaitReady()
	tamper(t, w, queue, "SQSQueue", "VisibilityTimeout", "99")
	_, message := waitForPlan(queue)
	wantOperations(t, w, "CreateStack", "CreateStack", "UpdateStack")
	followAdvice(t, w, message)
	waitForRepair(w, queue, "SQSQueue")

	queue.Patch(`spec: {stack: {drift: Ignore}}`)
	if got := world.ConditionOf(queue.WaitReady(), v1alpha1.ConditionDrifted); got.Type != "" {
		t.Errorf("an object that ignores drift has %+v", got)
	}
	if n := w.AWS.CountCalls(sandbox.CallFilter{Action: "DetectStackDrift", Stack: ignored.StackName()}); n > 0 {
		t.Errorf("an object that did not ask for it was checked %d times", n)
	}
}

func TestAResourceDeletedOutsideIsReported(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--drift-interval=1s"))
	queue := w.Create("SQSQueue", "orders", `{usedeadletterQueue: true, stack: {drift: Detect}}`)
	queue.WaitReason(v1alpha1.ReasonInSync)
	failure := w.AWS.Fail(sandbox.Failure{LogicalID: "SQSQueue", On: sandbox.OnDetect})
	wantPhrases(t, "Drifted", queue.WaitCondition(v1alpha1.ConditionDrifted, metav1.ConditionUnknown).Message, "could not check")
	w.AWS.Clear(failure)
	if err := w.AWS.Vanish(queue.StackName(), "MyDeadLetterQueue"); err != nil {
		t.Fatal(err)
	}
	wantPhrases(t, "Drifted", queue.WaitReason(v1alpha1.ReasonDriftDetected).Message, "MyDeadLetterQueue", "was deleted")

	w.AWS.FailCalls(sandbox.CallFault{Action: "DetectStackDrift", Effect: sandbox.Deny})
	queue.WaitMessage("DetectStackDrift")
	setDelay(queue, 2)
	queue.WaitReady()
	wantDelay(t, queue, 2)
}

func TestARepairLeavesANodeGroupsSizeAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--drift-interval=1s"))
	group := nodeGroupOfTwo(w, 10)
	group.WaitReady()
	waitForSize(w, group, 2)
	if err := w.AWS.ScaleGroup(liveGroup(w, group).Name, 8); err != nil {
		t.Fatal(err)
	}
	group.Patch(`spec: {stack: {drift: Repair}}`)
	group.WaitReason(v1alpha1.ReasonInSync)
	wantOperations(t, w, "CreateStack")

	tamper(t, w, group, "NodeGroup", "MaxSize", "20")
	waitForRepair(w, group, "NodeGroup")
	if live := liveGroup(w, group); live.DesiredCapacity != 8 || live.MaxSize != 10 {
		t.Errorf("after the repair the group is %+v, want 8 of at most 10", live)
	}
}

func TestAStackChangedOrDeletedOutsideIsNoticed(t *testing.T) {
	t.Parallel()
	for how, flags := range map[string][]string{"by message": nil, "by the sweep": {"--events=false", "--sync-period=1s"}} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			w := world.New(t, world.Args(flags...))
			if flags == nil {
				waitForMessages(w)
			}
			queue, topic := delayedQueue(w, "Destructive", 1), w.Create("SNSTopic", "news", "")
			queueID, topicID := queue.WaitReady().StackID, topic.WaitReady().StackID

			updateOutside(t, w, queue.Stack(), "DelaySeconds", "99")
			w.WaitCalls(sandbox.CallFilter{Action: "ExecuteChangeSet"}, 1)
			queue.WaitReady()
			wantDelay(t, queue, 1)

			deleteOutside(t, w, queueID)
			deleteOutside(t, w, topicID)
			topic.WaitStatus("a new stack", func(status v1alpha1.ObjectStatus) bool {
				return status.StackID != topicID && status.ResourceStatus == "CREATE_COMPLETE"
			})
			queue.WaitReason(v1alpha1.ReasonStackLost)
			setDelay(queue, 2) // An edit is no consent to an empty queue.
			lost := queue.WaitReason(v1alpha1.ReasonStackLost)
			wantStackCount(t, w, 1)

			followAdvice(t, w, lost.Message)
			if got := queue.WaitReady().StackID; got == queueID {
				t.Errorf("the object is Ready with the deleted stack %s", got)
			}
			wantDelay(t, queue, 2)
		})
	}
}

func TestARepairDoesNotHideALostTableBehindAnEmptyOne(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--drift-interval=1s"))
	table := w.Create("DynamoDB", "orders", `{hashAttribute: {name: id}, stack: {drift: Repair, approval: Never}}`)
	topic := w.Create("SNSTopic", "news", `{stack: {drift: Repair}}`)
	for object, logicalID := range map[*world.Object]string{table: "DynamoDBTable", topic: "SNSTopic"} {
		object.WaitReason(v1alpha1.ReasonInSync)
		if err := w.AWS.Vanish(object.StackName(), logicalID); err != nil {
			t.Fatal(err)
		}
	}
	topic.WaitResourceStatus("UPDATE_COMPLETE")
	_, message := waitForPlan(table)
	wantPhrases(t, "the condition", message, "creates DynamoDBTable", "without the data")
	wantStackStatus(t, w, table.StackName(), "CREATE_COMPLETE")

	followAdvice(t, w, message)
	table.WaitResourceStatus("UPDATE_COMPLETE")
	table.WaitEvent(v1alpha1.ReasonApproved, "creates DynamoDBTable")
	table.WaitReady()
}
