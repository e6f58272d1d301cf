package e2e

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// hungUpdate returns a queue whose update from a delay of 1 to 2 does not end until the hold is cleared.
func hungUpdate(w *world.World, approval string) (*world.Object, sandbox.RuleID) {
	queue := delayedQueue(w, approval, 1)
	queue.WaitReady()
	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	setDelay(queue, 2)
	queue.WaitResourceStatus("UPDATE_IN_PROGRESS")
	return queue, hold
}

// wantCancelled returns the message of an object that is Stalled with no retry ahead.
func wantCancelled(t *testing.T, queue *world.Object) string {
	t.Helper()
	stalled := queue.WaitStalled()
	if attempt := queue.Status().Attempt; stalled.Reason != v1alpha1.ReasonCancelled || attempt.RetryAt != nil {
		t.Fatalf("the object is %s (%s), with the attempt %+v", stalled.Reason, stalled.Message, attempt)
	}
	wantDelay(t, queue, 1)
	return stalled.Message
}

func cancels(w *world.World) int {
	return w.AWS.CountCalls(sandbox.CallFilter{Action: "CancelUpdateStack"})
}

func waitForCancelHandled(queue *world.Object, value string) {
	queue.WaitStatus("the cancel to be used up", func(status v1alpha1.ObjectStatus) bool { return status.HandledCancel == value })
}

func TestACancelledUpdateIsSentAgainOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	underEachApproval(t, func(t *testing.T, approval string) {
		w := world.New(t)
		queue, hold := hungUpdate(w, approval)
		queue.Annotate(v1alpha1.AnnotationCancel, "1")
		wantPhrases(t, "the condition", wantCancelled(t, queue), "on request")
		w.AWS.Clear(hold)

		// A new tag changes the digest, but nobody has asked for the edit again.
		w.Operator.Restart(world.Args("--default-tags=env=prod", "--sync-period=1s"))
		w.WaitSweeps(2)
		message := wantCancelled(t, queue)
		wantOperations(t, w, "CreateStack", "UpdateStack")

		followAdvice(t, w, message)
		queue.WaitReady()
		wantDelay(t, queue, 2)
		if n := cancels(w); n != 1 {
			t.Errorf("there were %d cancels, want 1", n)
		}
	})
}

func TestAnUpdateCancelledOutsideIsNotSentAgain(t *testing.T) {
	t.Parallel()
	for name, lostReply := range map[string]bool{"after the reply": false, "when the reply was lost": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.New(t, world.Sandbox(sandbox.Options{Behavior: sandbox.Behavior{RollbackCarriesCancelToken: lostReply}}))
			if lostReply {
				w.AWS.FailCalls(sandbox.CallFault{Action: "UpdateStack", Effect: sandbox.LoseReply, Times: 1})
			}
			queue, hold := hungUpdate(w, "Never")
			if _, err := console(w).CancelUpdateStack(t.Context(), &cloudformation.CancelUpdateStackInput{StackName: new(queue.StackName())}); err != nil {
				t.Fatal(err)
			}
			wantPhrases(t, "the condition", wantCancelled(t, queue), "outside the operator")
			wantOperations(t, w, "CreateStack", "UpdateStack")

			w.AWS.Clear(hold)
			setDelay(queue, 3)
			queue.WaitReady()
			wantDelay(t, queue, 3)
		})
	}
}

func TestACancelThatFindsNoUpdateCancelsNothingLater(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := delayedQueue(w, "Never", 1)
	queue.WaitReady()
	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	queue.Patch(`{metadata: {annotations: {` + v1alpha1.AnnotationCancel + `: early}}, spec: {delaySeconds: 2}}`)
	if status := queue.WaitResourceStatus("UPDATE_IN_PROGRESS"); status.HandledCancel != "early" {
		t.Errorf("the update began with the cancel still pending: %+v", status)
	}
	w.Operator.Restart()
	w.AWS.Clear(hold)
	queue.WaitReady()
	wantDelay(t, queue, 2)
	if n := cancels(w); n != 0 {
		t.Errorf("there were %d cancels", n)
	}
}

func TestATimeoutCancelsTheOperatorsUpdateAndNobodyElses(t *testing.T) {
	t.Parallel()
	// With waits this long, only the timeout's own timer can wake the object.
	w := world.New(t, world.TimerScale(100))
	waitForMessages(w)
	queue, hold := hungUpdate(w, "Never")
	queue.Patch(`spec: {stack: {timeout: 2s}}`)
	wantPhrases(t, "the condition", wantCancelled(t, queue), "spec.stack.timeout")

	updateOutside(t, w, queue.Stack(), "DelaySeconds", "99")
	w.Operator.Restart()
	queue.WaitResourceStatus("UPDATE_IN_PROGRESS")
	w.AWS.Clear(hold)
	queue.WaitResourceStatus("UPDATE_COMPLETE")
	if n := cancels(w); n != 1 {
		t.Errorf("there were %d cancels, want 1", n)
	}
	if err := queue.TryPatch(`spec: {stack: {timeout: "30 minutes"}}`); err == nil {
		t.Error("a timeout that is no duration was admitted")
	}
}

func TestATimeoutFailsACreate(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.AWS.SetTiming(sandbox.Timing{TimeoutMinute: 100 * time.Millisecond})
	w.AWS.Hold(sandbox.Hold{Status: "CREATE_IN_PROGRESS"})
	queue := w.Create("SQSQueue", "orders", `stack: {timeout: 90s}`)
	queue.WaitStatus("a rollback", func(status v1alpha1.ObjectStatus) bool { return status.RollbackCount > 0 })
	queue.WaitEvent(v1alpha1.ReasonCreateFailed, "")
}

func TestACancelWaitsForItsIAMRightAndFreesADeletion(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue, _ := hungUpdate(w, "Never")
	id := queue.Status().StackID
	denial := w.AWS.FailCalls(sandbox.CallFault{Action: "CancelUpdateStack", Effect: sandbox.Deny})
	queue.Delete()
	queue.Annotate(v1alpha1.AnnotationCancel, "1")
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonAccessDenied).Message, "CancelUpdateStack")

	w.AWS.Clear(denial)
	queue.WaitGone()
	wantStackStatus(t, w, id, "DELETE_COMPLETE")
}

func TestACancelWhoseRollbackFailsStaysCancelled(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := delayedQueue(w, "Never", 1)
	queue.WaitReady()
	w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	w.AWS.Fail(sandbox.Failure{LogicalID: "SQSQueue", On: sandbox.OnRollback, Times: 1, Reason: "not yet"})
	setDelay(queue, 2)
	queue.WaitResourceStatus("UPDATE_IN_PROGRESS")
	queue.Annotate(v1alpha1.AnnotationCancel, "1")
	waitForCancelHandled(queue, "1")
	queue.WaitReason(v1alpha1.ReasonCancelled)
	wantOperations(t, w, "CreateStack", "UpdateStack", "ContinueUpdateRollback")
}
