package e2e

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func wantStackStatus(t *testing.T, w *world.World, id, want string) {
	t.Helper()
	if stack, _ := w.AWS.Stack(id); stack.Status != want {
		t.Errorf("stack %s is %q, want %s", id, stack.Status, want)
	}
}

func TestAnObjectOutlivesItsStack(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := w.Create("SQSQueue", "orders", "")
	id := queue.WaitReady().StackID

	hold := w.AWS.Hold(sandbox.Hold{Status: "DELETE_IN_PROGRESS"})
	queue.Delete()
	queue.WaitResourceStatus("DELETE_IN_PROGRESS")
	w.Operator.Restart()
	w.AWS.ResetCalls()
	w.WaitCalls(sandbox.CallFilter{Action: "DescribeStacks"}, 3)
	if !queue.Exists() {
		t.Fatal("the object went before its stack")
	}

	w.AWS.Clear(hold)
	queue.WaitGone()
	wantStackStatus(t, w, id, "DELETE_COMPLETE")
	wantOperations(t, w)
}

func TestADeleteAbortsACreateButWaitsForAnUpdate(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	updating := delayedQueue(w, "Never", 1)
	updating.WaitReady()
	w.AWS.Hold(sandbox.Hold{Status: "CREATE_IN_PROGRESS"})
	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	setDelay(updating, 2)
	creating := w.Create("SQSQueue", "unfinished", "")
	ids := []string{updating.WaitStack("UPDATE_IN_PROGRESS").ID, creating.WaitStack("CREATE_IN_PROGRESS").ID}

	updating.Delete()
	creating.Delete()
	creating.WaitGone()
	updating.WaitReason(v1alpha1.ReasonDeleting)
	w.AWS.Clear(hold)
	updating.WaitGone()
	for _, id := range ids {
		wantStackStatus(t, w, id, "DELETE_COMPLETE")
	}
	wantNothingRefused(t, w)
}

func TestRetainLeavesTheStackForTheNextObjectOfThatName(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := w.Create("SQSQueue", "orders", `stack: {deletionPolicy: Retain}`)
	id := queue.WaitReady().StackID
	queue.Delete()
	queue.WaitGone()
	wantStackStatus(t, w, id, "CREATE_COMPLETE")
	wantOperations(t, w, "CreateStack")

	if got := w.Create("SQSQueue", "orders", "").WaitReady().StackID; got != id {
		t.Errorf("the new object has stack %s, want %s", got, id)
	}
	wantNoRemovals(t, w)
}

func TestABlockedDeleteNamesTheBlockerAndFinishesOnceItIsReleased(t *testing.T) {
	t.Parallel()
	const blocker = "it has a dependent object: network interface eni-0123"
	w := world.New(t)
	group := w.Create("EKSNodeGroup", "workers", leastNodeGroup)
	id := group.WaitReady().StackID

	failure := w.AWS.Fail(sandbox.Failure{LogicalID: "NodeSecurityGroup", On: sandbox.OnDelete, Reason: blocker})
	group.Delete()
	wantPhrases(t, "the condition", group.WaitReason(v1alpha1.ReasonDeleteFailed).Message, "NodeSecurityGroup", blocker)
	if event := group.WaitEvent("", blocker); event.Type != corev1.EventTypeWarning {
		t.Errorf("the Event that names the blocker is %s", event.Type)
	}
	w.WaitCalls(sandbox.CallFilter{Action: "DeleteStack"}, 2)
	if finalizers := group.Get().GetFinalizers(); !slices.Contains(finalizers, v1alpha1.Finalizer) {
		t.Errorf("the finalizers are %v", finalizers)
	}

	w.AWS.Clear(failure)
	group.WaitGone()
	wantStackStatus(t, w, id, "DELETE_COMPLETE")
	for _, removal := range w.AWS.Removals() {
		if removal.Retained {
			t.Errorf("%s was left behind", removal.LogicalID)
		}
	}
}

func TestRetainReleasesAnObjectWhoseDeleteIsStuck(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(100))
	waitForMessages(w)
	queue := w.Create("SQSQueue", "orders", "")
	id := queue.WaitReady().StackID
	w.AWS.Fail(sandbox.Failure{On: sandbox.OnDelete, Reason: "a policy forbids it"})
	queue.Delete()
	queue.WaitReason(v1alpha1.ReasonDeleteFailed)

	queue.Patch(`spec: {stack: {deletionPolicy: Retain}}`)
	queue.WaitGone()
	wantStackStatus(t, w, id, "DELETE_FAILED")
}

func TestADeleteThatBouncesOffAnExportInUseIsExplainedAndRetriedSlowly(t *testing.T) {
	t.Parallel()
	const firstRetry = time.Duration(world.DefaultTimerScale * float64(30*time.Second))
	w := world.New(t)
	exporter := templateStack(w, "exporter", `
Resources: {Topic: {Type: "AWS::SNS::Topic"}}
Outputs: {Topic: {Value: !Ref Topic, Export: {Name: shared-topic}}}`)
	id := exporter.WaitReady().StackID
	importer := templateStack(w, "importer", `
Resources: {Topic: {Type: "AWS::SNS::Topic", Properties: {DisplayName: !ImportValue shared-topic}}}`)
	importer.WaitReady()

	exporter.Delete()
	wantPhrases(t, "the condition", exporter.WaitReason(v1alpha1.ReasonDeleteFailed).Message, "shared-topic", importer.StackName())
	exporter.WaitResourceStatus("CREATE_COMPLETE")
	deletes := w.WaitCalls(sandbox.CallFilter{Action: "DeleteStack"}, 3)
	for i, call := range deletes[1:] {
		if gap := call.Time.Sub(deletes[i].Time); gap < firstRetry {
			t.Errorf("a delete came %s after the last, want %s or more", gap, firstRetry)
		}
	}

	importer.Delete()
	exporter.WaitGone()
	wantStackStatus(t, w, id, "DELETE_COMPLETE")
}
