package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// bulkyStack has 200 outputs of 1,600 bytes, and a comment of that many lines of 1,000 bytes in JSON.
func bulkyStack(w *world.World, name string, lines int) *world.Object {
	template := "Parameters: {Long: {Type: String}}\nResources: {Topic: {Type: 'AWS::SNS::Topic'}}\nOutputs:\n"
	for i := range 200 {
		template += fmt.Sprintf("  Output%d: {Value: !Ref Long}\n", i)
	}
	template += strings.Repeat("# "+strings.Repeat(`a"b`, 249)+"\n", lines)
	return w.Create("Stack", name, fmt.Sprintf("{parameters: {Long: %s}, template: %q}", strings.Repeat("x", 1600), template))
}

func TestOutputsThatDoNotFitWedgeNothing(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	deleted, shortened := bulkyStack(w, "deleted", 1280), bulkyStack(w, "shortened", 1280)
	for _, stack := range []*world.Object{deleted, shortened} {
		wantPhrases(t, "the condition", stack.WaitReason(v1alpha1.ReasonObjectTooLarge).Message, "1500000", "outputs")
	}
	deleted.Delete()
	deleted.WaitGone()
	wantStackCount(t, w, 1)

	if got := len(bulkyStack(w, "shortened", 1).WaitReady().Outputs); got != 200 {
		t.Errorf("with room for them, status has %d outputs", got)
	}
}

func TestAnObjectThatAnnotationsHaveFilledCanStillBeDeleted(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	stack := bulkyStack(w, "full", 1000)
	stack.WaitReady()
	// This leaves room for the deletion's timestamp, and none for the record of the call.
	size := 0
	for step := 1 << 17; step >= 32; step /= 2 {
		if stack.TryPatch(fmt.Sprintf("metadata: {annotations: {filler: %s}}", strings.Repeat("x", size+step))) == nil {
			size += step
		}
	}
	stack.Annotate("filler", strings.Repeat("x", size-100))
	stack.Delete()
	stack.WaitEvent(v1alpha1.ReasonStatusRefused, "1500000")
	stack.WaitGone()
	wantStackCount(t, w, 0)
}

func TestAModelThatCouldNotBeStoredTwiceIsRefused(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster())
	definition := w.Apply(sinkModel + strings.Repeat("    # "+strings.Repeat("x", 997)+"\n", 850))
	wantPhrases(t, "the condition", definition.WaitReason(v1alpha1.ReasonObjectTooLarge).Message, "1500000")
	w.Operator.Restart()
	definition.Delete()
	definition.WaitGone()
}

func TestARefusedStatusShowsAsAnEvent(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	w.StartOperator(grantAllBut(t, w, "sqsqueues/status", "cloudformationtemplates/status"))
	queue := w.Create("SQSQueue", "orders", "")
	queue.WaitEvent(v1alpha1.ReasonStatusRefused, "forbidden")
	w.Apply("{kind: CloudFormationTemplate, metadata: {name: shared}, data: {template: 'Resources: {}'}}").WaitEvent(v1alpha1.ReasonStatusRefused, "forbidden")
	w.Eventually("several tries", func() bool {
		return w.Operator.Metric("controller_runtime_reconcile_errors_total", `controller="objects"`) >= 5
	})
	// The tries may straddle the end of a period.
	if events := queue.Events(); len(events) > 2 {
		t.Errorf("each try wrote an Event: there are %d", len(events))
	}
	wantOperations(t, w)

	grantAllBut(t, w)
	queue.WaitReady()
}
