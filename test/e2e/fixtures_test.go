package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

// leastNodeGroup is all that a node group's spec must say.
const leastNodeGroup = `networking: {subnets: [subnet-0aaaaaaaaaaaaaaa1, subnet-0bbbbbbbbbbbbbbb2]}`

// underEachApproval runs a test on both ways to an update: directly, and through a change set.
func underEachApproval(t *testing.T, test func(t *testing.T, approval string)) {
	t.Helper()
	for _, approval := range []string{"Never", "Destructive"} {
		t.Run("approval "+approval, func(t *testing.T) {
			t.Parallel()
			test(t, approval)
		})
	}
}

// delayedQueue creates an SQSQueue whose delaySeconds the test goes on to edit.
func delayedQueue(w *world.World, approval string, delay int) *world.Object {
	return w.Create("SQSQueue", "orders", fmt.Sprintf("{delaySeconds: %d, stack: {approval: %s}}", delay, approval))
}

func setDelay(queue *world.Object, delay int) {
	queue.Patch(fmt.Sprintf("spec: {delaySeconds: %d}", delay))
}

// wantDelay checks the queue as AWS has it.
func wantDelay(t *testing.T, queue *world.Object, want int) {
	t.Helper()
	if got := queue.Stack().Resources["SQSQueue"].Properties["DelaySeconds"]; got != fmt.Sprint(want) {
		t.Errorf("the queue in AWS has a delay of %v, want %d", got, want)
	}
}

// badDelay is a delay that the CRD accepts, and that failOnBadDelay makes AWS refuse.
const badDelay = 666

func failOnBadDelay(w *world.World, reason string) sandbox.RuleID {
	return w.AWS.Fail(sandbox.Failure{LogicalID: "SQSQueue", Property: "DelaySeconds", Contains: fmt.Sprint(badDelay), Reason: reason})
}

// templateStack creates a Stack that runs the template.
func templateStack(w *world.World, name, template string) *world.Object {
	return w.Create("Stack", name, fmt.Sprintf("{template: %q}", template))
}

// stackOperations returns the calls that start an operation on a stack. Executing a change set reads as UpdateStack.
func stackOperations(w *world.World) []string {
	var operations []string
	for _, call := range w.AWS.Mutations("") {
		switch call.Action {
		case "ExecuteChangeSet":
			operations = append(operations, "UpdateStack")
		case "CreateStack", "UpdateStack", "DeleteStack", "ContinueUpdateRollback":
			operations = append(operations, call.Action)
		}
	}
	return operations
}

func wantOperations(t *testing.T, w *world.World, want ...string) {
	t.Helper()
	if got := stackOperations(w); !slices.Equal(got, want) {
		t.Errorf("the operator sent %v, want %v", got, want)
	}
}

// wantNothingRefused fails if CloudFormation turned down a change, as it does when the stack is busy.
func wantNothingRefused(t *testing.T, w *world.World) {
	t.Helper()
	for _, call := range w.AWS.Mutations("") {
		alreadyDone := strings.Contains(call.Message, "No updates are to be performed") ||
			call.Action == "DeleteChangeSet" && call.Error == "ChangeSetNotFound"
		if call.Error != "" && !alreadyDone {
			t.Errorf("%s was refused: %s", call.Action, call.Message)
		}
	}
}

func wantPhrases(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s lacks %q:\n%s", what, phrase, text)
		}
	}
}

// waitForMessages waits until the operator reads its queue, so that new stacks are given the topic.
func waitForMessages(w *world.World) {
	w.Eventually("the queue to be up", func() bool { return w.Operator.Metric("aws_operator_queue_up") == 1 })
}

func textOfFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// waitUntilIdle waits until the operator has no message to read, no stack to poll and no object to reconcile.
func waitUntilIdle(w *world.World) {
	waitForEmptyQueue(w)
	w.Eventually("the operator to be idle", func() bool {
		return w.Operator.Metric("aws_operator_stacks_in_flight")+w.Operator.Metric("workqueue_depth")+
			w.Operator.Metric("controller_runtime_active_workers") == 0
	})
}
