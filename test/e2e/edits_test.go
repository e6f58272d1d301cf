package e2e

import (
	"errors"
	"sync/atomic"
	"testing"

	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestEditsToABusyStackWaitAndTheLastOneWins(t *testing.T) {
	t.Parallel()
	underEachApproval(t, func(t *testing.T, approval string) {
		w := world.New(t)
		hold := w.AWS.Hold(sandbox.Hold{Status: "CREATE_IN_PROGRESS"})
		queue := delayedQueue(w, approval, 1)
		queue.WaitStack("CREATE_IN_PROGRESS")
		setDelay(queue, 2)
		queue.WaitReason(v1alpha1.ReasonUpdatePending)

		updating := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
		w.AWS.Clear(hold)
		queue.WaitStack("UPDATE_IN_PROGRESS")
		for _, delay := range []int{3, 4} {
			setDelay(queue, delay)
			queue.WaitReason(v1alpha1.ReasonUpdatePending)
		}
		w.AWS.Clear(updating)

		queue.WaitReady()
		wantDelay(t, queue, 4)
		wantOperations(t, w, "CreateStack", "UpdateStack", "UpdateStack")
		wantNothingRefused(t, w)
	})
}

// The operator dies between AWS taking the update and the reply, so it never learns that the update was sent.
// The spec then goes back to what status.applied describes, which must not pass for applied.
func TestAnEditThatIsUndoneWhileTheOperatorIsDeadIsUndoneInAWS(t *testing.T) {
	t.Parallel()
	underEachApproval(t, func(t *testing.T, approval string) {
		w := world.New(t)
		queue := delayedQueue(w, approval, 1)
		queue.WaitReady()

		hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
		var killed atomic.Bool
		w.AWS.SetHooks(sandbox.Hooks{After: func(call sandbox.Call) error {
			if call.Action != "UpdateStack" && call.Action != "ExecuteChangeSet" {
				return nil
			}
			w.Operator.Kill()
			killed.Store(true)
			return errors.New("nobody is left to answer")
		}})
		setDelay(queue, 2)
		w.Eventually("the update to be sent", killed.Load)
		w.AWS.SetHooks(sandbox.Hooks{})

		setDelay(queue, 1)
		w.Operator.Restart()
		queue.WaitResourceStatus("UPDATE_IN_PROGRESS")
		if queue.KStatus() == kstatus.CurrentStatus {
			t.Error("the object is Current while the stack moves to a spec that was withdrawn")
		}
		w.AWS.Clear(hold)

		queue.WaitReady()
		wantDelay(t, queue, 1)
		wantOperations(t, w, "CreateStack", "UpdateStack", "UpdateStack")
		wantNothingRefused(t, w)
	})
}

func TestAnEditIsNotCurrentUntilItIsApplied(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	group := w.Create("EKSNodeGroup", "workers", leastNodeGroup)
	history := group.Record()
	group.WaitKStatus(kstatus.CurrentStatus)

	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	group.Patch(`spec: {autoScalingGroup: {maxSize: 9}}`)
	if got := group.KStatus(); got != kstatus.InProgressStatus {
		t.Errorf("right after the edit the object is %s", got)
	}
	group.WaitResourceStatus("UPDATE_IN_PROGRESS")
	if result := w.TryKubectl("", "wait", "--for=condition=Ready", "--timeout=0", group.String()); result.ExitCode == 0 {
		t.Error("kubectl wait succeeded during the update")
	}
	w.AWS.Clear(hold)
	w.Kubectl("wait", "--for=condition=Ready", "--timeout="+world.Patience.String(), group.String())
	group.WaitKStatus(kstatus.CurrentStatus)

	appliedIn := map[int64]string{1: "CREATE_COMPLETE", 2: "UPDATE_COMPLETE"}
	for _, revision := range history.Revisions() {
		generation, stackStatus := revision.Object.GetGeneration(), revision.Status.ResourceStatus
		if revision.KStatus == kstatus.CurrentStatus && stackStatus != appliedIn[generation] {
			t.Errorf("generation %d was Current with the stack %q", generation, stackStatus)
		}
	}
}

// Until the operator writes a status, kstatus has only the CRD's defaults to go by.
func TestANewObjectIsNotCurrentBeforeTheOperatorSeesIt(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	if got := w.Create("SQSQueue", "orders", "").KStatus(); got != kstatus.InProgressStatus {
		t.Errorf("an object that no operator has seen is %s", got)
	}
}

func TestACreateWhoseReplyIsLostMakesOneStack(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.AWS.FailCalls(sandbox.CallFault{Action: "CreateStack", Effect: sandbox.LoseReply, Times: 1})
	queue := delayedQueue(w, "Destructive", 7)
	status := queue.WaitReady()
	if stacks := w.AWS.Stacks(); len(stacks) != 1 || stacks[0].ID != status.StackID || len(w.AWS.DeletedStacks()) != 0 {
		t.Errorf("AWS has %d stacks and has deleted %d, want just %s", len(stacks), len(w.AWS.DeletedStacks()), status.StackID)
	}
	wantDelay(t, queue, 7)
}
