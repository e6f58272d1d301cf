package e2e

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestSuspendHoldsCreationEditsAndDeletion(t *testing.T) {
	t.Parallel()
	const suspend, resume = `spec: {stack: {suspend: true}}`, `spec: {stack: {suspend: false}}`
	w := world.New(t, world.Args("--sync-period=1s"))
	queue := w.Create("SQSQueue", "orders", `{delaySeconds: 1, stack: {suspend: true}}`)
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonSuspended).Message, "spec.stack.suspend")
	wantOperations(t, w)
	queue.Patch(resume)
	queue.WaitReady()

	queue.Patch(suspend)
	queue.WaitReason(v1alpha1.ReasonSuspended)
	queue.WaitReady()
	setDelay(queue, 2)
	if got := queue.WaitReason(v1alpha1.ReasonSuspended); got.Status != metav1.ConditionFalse {
		t.Errorf("an edit that waits shows as %+v", got)
	}
	wantOperations(t, w, "CreateStack")
	queue.Patch(resume)
	queue.WaitReady()
	wantDelay(t, queue, 2)

	queue.Patch(suspend)
	queue.Delete()
	queue.WaitMessage("Deletion waits")
	w.WaitSweeps(1)
	wantOperations(t, w, "CreateStack", "UpdateStack")
	queue.Patch(resume)
	queue.WaitGone()
	wantStackCount(t, w, 0)
}

func TestAFailedRollbackCanSkipNamedResources(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(100))
	waitForMessages(w)
	queue := delayedQueue(w, "Never", 1)
	id := queue.WaitReady().StackID
	failOnBadDelay(w, "that delay is not allowed")
	w.AWS.Fail(sandbox.Failure{LogicalID: "SQSQueue", On: sandbox.OnRollback, Reason: "the queue is locked"})
	setDelay(queue, badDelay)
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonRollbackFailed).Message, "SQSQueue", v1alpha1.AnnotationSkipResources)

	setDelay(queue, 2)
	queue.WaitReason(v1alpha1.ReasonRollbackFailed)
	queue.Annotate(v1alpha1.AnnotationSkipResources, "Mistyped")
	queue.WaitMessage("Mistyped")
	queue.Annotate(v1alpha1.AnnotationSkipResources, "SQSQueue")
	if got := queue.WaitReady().StackID; got != id {
		t.Errorf("the stack is now %s, was %s", got, id)
	}
	wantDelay(t, queue, 2)
}

func TestAFailedDeleteCanRetainNamedResources(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(100))
	waitForMessages(w)
	queue := w.Create("SQSQueue", "orders", `{usedeadletterQueue: true}`)
	queue.WaitReady()
	w.AWS.Fail(sandbox.Failure{LogicalID: "SQSQueue", On: sandbox.OnDelete, Reason: "a policy forbids it"})
	queue.Delete()
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonDeleteFailed).Message, "a policy forbids it", v1alpha1.AnnotationRetainResources)

	queue.Annotate(v1alpha1.AnnotationRetainResources, "SQSQueue")
	queue.WaitGone()
	wantStackCount(t, w, 0)
	var kept []string
	for _, removal := range w.AWS.Removals() {
		if removal.Retained {
			kept = append(kept, removal.LogicalID)
		}
	}
	if !slices.Equal(kept, []string{"SQSQueue"}) {
		t.Errorf("%v were left behind, want SQSQueue alone", kept)
	}
}

func TestAStackOverTheQuotaIsCreatedOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(0.005), world.Sandbox(sandbox.Options{Limits: sandbox.Limits{Stacks: 1}}))
	first := w.Create("SNSTopic", "first", "")
	first.WaitReady()
	second := w.Create("SNSTopic", "second", "")
	wantPhrases(t, "the condition", second.WaitReason(v1alpha1.ReasonQuotaExceeded).Message, "Limit for stack")

	// More refusals than a rollback gets tries.
	w.WaitCalls(sandbox.CallFilter{Action: "CreateStack", Stack: second.StackName()}, 5)
	first.Delete()
	if got := second.WaitReady().RollbackCount; got != 0 {
		t.Errorf("rollbackCount is %d, though nothing rolled back", got)
	}
}
