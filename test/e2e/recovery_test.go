package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestTheRealFailureIsNamedAndOutlivesTheRollback(t *testing.T) {
	t.Parallel()
	const cause = "the topic quota is used up"
	w := world.New(t, world.TimerScale(100)) // No retry comes during the test.
	waitForMessages(w)
	w.AWS.Fail(sandbox.Failure{LogicalID: "Broken", Reason: cause})
	object := templateStack(w, "three", `Resources: {
  Another: {Type: "AWS::SQS::Queue"}, Broken: {Type: "AWS::SNS::Topic"}, Third: {Type: "AWS::SQS::Queue"}}`)

	status := object.WaitResourceStatus("ROLLBACK_COMPLETE")
	cancelled := slices.DeleteFunc(object.Stack().Events, func(e sandbox.Event) bool { return !strings.Contains(e.Reason, "cancelled") })
	if len(cancelled) != 2 {
		t.Fatalf("%d resources were cancelled; the test needs 2", len(cancelled))
	}
	if status.RollbackCount != 1 {
		t.Errorf("rollbackCount is %d, want 1", status.RollbackCount)
	}
	if event := object.WaitEvent("", cause); event.Type != corev1.EventTypeWarning {
		t.Errorf("the Event with the cause is %s", event.Type)
	}

	check := func() {
		ready := object.WaitReason(v1alpha1.ReasonCreateFailed)
		wantPhrases(t, "the condition", ready.Message, "Broken", "AWS::SNS::Topic", cause)
		if strings.Contains(ready.Message, "cancelled") || object.Condition(v1alpha1.ConditionReady).Status != metav1.ConditionFalse {
			t.Errorf("want Ready=False with no word of cancellations, got %+v", object.Status().Conditions)
		}
	}
	check()
	w.Operator.Restart()
	object.Patch(`spec: {stack: {deletionPolicy: Retain}}`) // A new generation shows that the new process has looked.
	check()
}

func TestAnUpdateThatAlwaysRollsBackIsTriedFourTimesAcrossARestart(t *testing.T) {
	t.Parallel()
	underEachApproval(t, func(t *testing.T, approval string) {
		const cause = "that delay is not allowed"
		w := world.New(t, world.TimerScale(0.002), world.Args("--sync-period=1s"))
		queue := delayedQueue(w, approval, 1)
		outputs := queue.WaitReady().Outputs
		if outputs["queueURL"] == "" {
			t.Fatalf("the outputs are %v", outputs)
		}
		history := queue.Record()

		failOnBadDelay(w, cause)
		setDelay(queue, badDelay)
		queue.WaitStatus("two rollbacks and a pause", func(status v1alpha1.ObjectStatus) bool {
			return status.RollbackCount >= 2 && status.Attempt.State == v1alpha1.AttemptFailed
		})
		w.Operator.Restart()

		wantPhrases(t, "Stalled", queue.WaitStalled().Message, cause, v1alpha1.AnnotationRetry)
		queue.WaitKStatus(kstatus.FailedStatus)
		w.WaitSweeps(2)
		wantOperations(t, w, "CreateStack", "UpdateStack", "UpdateStack", "UpdateStack", "UpdateStack")
		if got := queue.Status().RollbackCount; got != 4 {
			t.Errorf("rollbackCount is %d, want 4", got)
		}
		for _, revision := range history.Revisions() {
			if got := revision.Status.Outputs; revision.Object.GetGeneration() > 1 && !maps.Equal(got, outputs) {
				t.Fatalf("the outputs became %v, were %v", got, outputs)
			}
		}

		setDelay(queue, 2)
		queue.WaitReady()
		wantDelay(t, queue, 2)
		if stalled := queue.Condition(v1alpha1.ConditionStalled); stalled.Status == metav1.ConditionTrue {
			t.Errorf("still Stalled: %s", stalled.Message)
		}
	})
}

func TestAnEditOrTheRetryAnnotationCutsTheWaitShort(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(100)) // Left alone, the first retry would take 50 minutes.
	waitForMessages(w)
	queue := delayedQueue(w, "Never", 1)
	queue.WaitReady()

	failure := failOnBadDelay(w, "not now")
	setDelay(queue, badDelay)
	queue.WaitReason(v1alpha1.ReasonUpdateFailed)
	setDelay(queue, 2)
	queue.WaitReady()
	wantDelay(t, queue, 2)

	setDelay(queue, badDelay)
	queue.WaitReason(v1alpha1.ReasonUpdateFailed)
	w.AWS.Clear(failure)
	queue.Annotate(v1alpha1.AnnotationRetry, "now")
	queue.WaitReady()
	wantDelay(t, queue, badDelay)
}

func TestAStackThatNeverCompletedIsDeletedAndCreatedAgain(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(100), world.Args("--sync-period=1s"))
	waitForMessages(w)
	failOnBadDelay(w, "that delay is not allowed")
	queue := delayedQueue(w, "Destructive", badDelay)
	dead := queue.WaitResourceStatus("ROLLBACK_COMPLETE").StackID
	w.WaitSweeps(2)
	wantOperations(t, w, "CreateStack")

	setDelay(queue, 2)
	if status := queue.WaitReady(); status.StackID == dead || status.ResourceStatus != "CREATE_COMPLETE" {
		t.Errorf("the object has stack %s in %s; the dead one was %s", status.StackID, status.ResourceStatus, dead)
	}
	wantDelay(t, queue, 2)
	wantOperations(t, w, "CreateStack", "DeleteStack", "CreateStack")
	wantNothingRefused(t, w)
}

func TestAFailedRollbackIsContinuedAndThenTheUpdateRuns(t *testing.T) {
	t.Parallel()
	underEachApproval(t, func(t *testing.T, approval string) {
		w := world.New(t, world.TimerScale(1))
		waitForMessages(w)
		queue := delayedQueue(w, approval, 1)
		id := queue.WaitReady().StackID

		failOnBadDelay(w, "that delay is not allowed")
		w.AWS.Fail(sandbox.Failure{LogicalID: "SQSQueue", On: sandbox.OnRollback, Reason: "the queue is locked"})
		setDelay(queue, badDelay)
		queue.WaitResourceStatus("UPDATE_ROLLBACK_FAILED")
		wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonRollbackFailed).Message, "that delay is not allowed", "the queue is locked")

		w.AWS.ClearFaults()
		setDelay(queue, 2)
		if got := queue.WaitReady().StackID; got != id {
			t.Errorf("the stack is now %s, was %s", got, id)
		}
		wantDelay(t, queue, 2)
		wantOperations(t, w, "CreateStack", "UpdateStack", "ContinueUpdateRollback", "UpdateStack")
		wantNothingRefused(t, w)
	})
}

func TestACreateThatFailedTooEarlyRecoversWithNoEdit(t *testing.T) {
	t.Parallel()
	const firstRetry = time.Duration(world.DefaultTimerScale * float64(30*time.Second))
	w := world.New(t)
	w.AWS.Fail(sandbox.Failure{LogicalID: "SQSQueue", Times: 1, Reason: "the key does not exist"})
	queue := w.Create("SQSQueue", "orders", "")

	if status := queue.WaitReady(); status.ObservedGeneration != 1 || status.RollbackCount != 1 {
		t.Errorf("Ready at generation %d after %d rollbacks, want 1 and 1", status.ObservedGeneration, status.RollbackCount)
	}
	wantOperations(t, w, "CreateStack", "DeleteStack", "CreateStack")
	if creates := w.WaitCalls(sandbox.CallFilter{Action: "CreateStack"}, 2); creates[1].Time.Sub(creates[0].Time) < firstRetry {
		t.Errorf("the second create came %s after the first, want %s or more", creates[1].Time.Sub(creates[0].Time), firstRetry)
	}
}

func TestNothingThatAWSAnswersStopsTheOperator(t *testing.T) {
	t.Parallel()
	for effect, reason := range map[sandbox.Effect]string{
		sandbox.Throttle:     v1alpha1.ReasonThrottled,
		sandbox.Deny:         v1alpha1.ReasonAccessDenied,
		sandbox.ExpiredToken: v1alpha1.ReasonCredentialsInvalid,
		sandbox.ServerError:  v1alpha1.ReasonAWSUnavailable,
		sandbox.Disconnect:   v1alpha1.ReasonAWSUnavailable,
	} {
		t.Run(string(effect), func(t *testing.T) {
			t.Parallel()
			w := world.New(t)
			queue := delayedQueue(w, "Never", 1)
			before := queue.WaitReady()

			fault := w.AWS.FailCalls(sandbox.CallFault{Service: "cloudformation", Effect: effect})
			setDelay(queue, 2)
			queue.WaitReason(reason)
			if during := queue.Status(); during.StackID != before.StackID || !maps.Equal(during.Outputs, before.Outputs) {
				t.Errorf("the error was taken for a missing stack: the status is now %+v", during)
			}

			w.AWS.Clear(fault)
			queue.WaitReady()
			wantDelay(t, queue, 2)
			wantOperations(t, w, "CreateStack", "UpdateStack")
		})
	}
}
