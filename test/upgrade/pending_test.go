//go:build upgrade

package upgrade

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// wantSent checks the calls with which the new operator changed an object's stack.
func (in *installation) wantSent(stack string, want ...string) {
	in.t.Helper()
	if got := world.Actions(in.AWS.Mutations(stack)); !slices.Equal(got, want) {
		in.t.Errorf("the new operator sent %v for %s, want %v", got, stack, want)
	}
}

func TestAWaitingPlanKeepsItsIDAndRunsOnApproval(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		in := install(t, release)
		table := in.Create("DynamoDB", "orders", `{hashAttribute: {name: id}}`)
		outputs := table.WaitReady().Outputs
		table.Patch(`spec: {tableName: orders-v2}`)
		table.WaitReason(v1alpha1.ReasonAwaitingApproval)
		plan := table.Status().Plan

		in.upgrade()
		in.reconcile(table)
		table.WaitReason(v1alpha1.ReasonAwaitingApproval)
		in.wantNoMutations()
		if status := table.Status(); !cmp.Equal(status.Plan, plan) || !cmp.Equal(status.Outputs, outputs) {
			t.Fatalf("the plan was %+v and the outputs %v; now the status is %+v", plan, outputs, status)
		}

		in.cli("approve", table.String(), plan.ID)
		if got := table.WaitReady().Outputs["tableName"]; got != "orders-v2" {
			t.Errorf("after approval the table is %q", got)
		}
		in.wantSent(table.StackName(), "ExecuteChangeSet")
	})
}

func TestOperationsInFlightEndWithNoFurtherCall(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		in := install(t, release)
		direct := in.Create("SQSQueue", "direct", `{delaySeconds: 1, stack: {approval: Never}}`)
		planned := in.Create("SQSQueue", "planned", `{delaySeconds: 1, stack: {approval: Destructive}}`)
		edited := in.Create("SQSQueue", "edited", `{delaySeconds: 1, stack: {approval: Never}}`)
		deleted := in.Create("SQSQueue", "deleted", "")
		for _, queue := range []*world.Object{direct, planned, edited, deleted} {
			queue.WaitReady()
		}
		deletedStack := deleted.Stack()

		hold := in.AWS.Hold(sandbox.Hold{})
		created := in.Create("SQSQueue", "created", `{delaySeconds: 2}`)
		created.WaitResourceStatus("CREATE_IN_PROGRESS")
		for _, queue := range []*world.Object{direct, planned, edited} {
			queue.Patch(`spec: {delaySeconds: 2}`)
			queue.WaitResourceStatus("UPDATE_IN_PROGRESS")
		}
		deleted.Delete()
		deleted.WaitResourceStatus("DELETE_IN_PROGRESS")
		// The release has seen this edit but not sent it, and the update in flight must not pass for it.
		edited.Patch(`spec: {delaySeconds: 3}`)
		edited.WaitResourceStatus("UPDATE_IN_PROGRESS")

		in.upgrade()
		in.reconcile(created, direct, planned, edited)
		in.wantNoMutations()
		in.AWS.Clear(hold)

		for _, queue := range []*world.Object{created, direct, planned} {
			in.waitForProperty(queue, "SQSQueue", "DelaySeconds", "2")
			in.wantSent(queue.StackName())
			if outdated := queue.Condition(v1alpha1.ConditionOutdated); outdated.Status == metav1.ConditionTrue {
				t.Errorf("%s is Outdated: %s", queue, outdated.Message)
			}
		}
		in.waitForProperty(edited, "SQSQueue", "DelaySeconds", "3")
		// The kind's model has changed since, so its first update is planned.
		in.wantSent(edited.StackName(), "CreateChangeSet", "ExecuteChangeSet")
		deleted.WaitGone()
		in.wantSent(deletedStack.Name)
		if stack, _ := in.AWS.Stack(deletedStack.ID); stack.Status != "DELETE_COMPLETE" {
			t.Errorf("the deleted object's stack is %s", stack.Status)
		}
	})
}

func TestAFailedCreateKeepsItsCountAndIsRetriedWhenDue(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		// At this scale the first retry is five minutes away, which is longer than any wait here.
		in := install(t, release, world.TimerScale(10))
		failure := in.AWS.Fail(sandbox.Failure{LogicalID: "SQSQueue", Reason: "not yet"})
		due, waiting := in.Create("SQSQueue", "due", ""), in.Create("SQSQueue", "waiting", "")
		for _, queue := range []*world.Object{due, waiting} {
			queue.WaitStatus("a retry to be set", func(status v1alpha1.ObjectStatus) bool {
				return status.Attempt != nil && status.Attempt.RetryAt != nil
			})
		}
		in.released.Stop()
		in.AWS.Clear(failure)
		stored := waiting.Status()
		// This stands for the five minutes having nearly passed.
		retryAt := time.Now().Add(10 * time.Second).Truncate(time.Second)
		due.PatchStatus(fmt.Sprintf(`status: {attempt: {retryAt: %q}}`, retryAt.Format(time.RFC3339)))

		in.upgrade()
		if status := due.WaitReady(); status.RollbackCount != 1 {
			t.Errorf("rollbackCount is %d, want 1", status.RollbackCount)
		}
		in.wantSent(due.StackName(), "DeleteStack", "CreateStack")
		for _, call := range in.AWS.Mutations(due.StackName()) {
			if call.Time.Before(retryAt) {
				t.Errorf("%s came at %s, but the retry was due at %s", call.Action, call.Time, retryAt)
			}
		}

		in.reconcile(waiting)
		waiting.WaitReason(v1alpha1.ReasonCreateFailed)
		in.wantSent(waiting.StackName())
		if diff := cmp.Diff(stored.Attempt, waiting.Status().Attempt); diff != "" {
			t.Errorf("the record of the failure changed (-before +after):\n%s", diff)
		}
		in.cli("retry", waiting.String())
		waiting.WaitReady()
		in.wantSent(waiting.StackName(), "DeleteStack", "CreateStack")
	})
}
