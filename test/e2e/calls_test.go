package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestACreateCostsTwoCloudFormationCalls(t *testing.T) {
	t.Parallel()
	for kind, spec := range map[string]string{"SQSQueue": "", "EKSNodeGroup": leastNodeGroup} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			// The periodic check of stacks in flight is put off, so that a slow machine cannot add a call.
			w := world.New(t, world.TimerScale(100))
			waitForMessages(w)
			w.WaitCalls(sandbox.CallFilter{Action: "ListStacks"}, 1) // The sweep at start.
			w.AWS.ResetCalls()

			w.Create(kind, "one", spec).WaitReady()
			waitForEmptyQueue(w)
			got := world.Actions(w.AWS.Calls(sandbox.CallFilter{Service: "cloudformation"}))
			if want := []string{"CreateStack", "DescribeStacks"}; !slices.Equal(got, want) {
				t.Errorf("the create cost %v, want %v", got, want)
			}
		})
	}
}

func TestObjectsAtRestCostNoCloudFormationCall(t *testing.T) {
	t.Parallel()
	// Two seconds are 400 of the operator's, which covers every timer of its own.
	w := world.New(t, world.TimerScale(0.005))
	waitForMessages(w)
	objects := []*world.Object{w.Create("SQSQueue", "orders", ""), w.Create("EKSNodeGroup", "workers", leastNodeGroup)}
	for _, object := range objects {
		object.WaitReady()
	}
	waitUntilIdle(w)

	w.AWS.ResetCalls()
	for _, object := range objects {
		object.Label("team", "shop") // It wakes the reconciler, and changes nothing.
	}
	w.Consistently("CloudFormation is left alone", 2*time.Second, func() bool {
		return w.AWS.CountCalls(sandbox.CallFilter{Service: "cloudformation"}) == 0
	})
}

func TestARestartAndSweepsOnlyListStacks(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	queue := w.Create("SQSQueue", "orders", "")
	queue.WaitReady()
	waitForEmptyQueue(w)
	w.Operator.Stop()
	version := queue.Get().GetResourceVersion()

	w.AWS.ResetCalls()
	w.Operator.Restart()
	w.WaitSweeps(3)
	if calls := w.AWS.Calls(sandbox.CallFilter{Stack: queue.StackName()}); len(calls) != 0 {
		t.Errorf("the stack at rest got %v", world.Actions(calls))
	}
	if got := world.Actions(w.AWS.Calls(sandbox.CallFilter{Service: "cloudformation"})); !slices.Equal(slices.Compact(got), []string{"ListStacks"}) {
		t.Errorf("the restart and the sweeps cost %v", got)
	}
	if queue.Get().GetResourceVersion() != version {
		t.Error("the object at rest was written to")
	}
}
