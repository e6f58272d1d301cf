package cli

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestCancelStopsOnlyAnUpdateThatIsRunning(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	hold := w.AWS.Hold(sandbox.Hold{Status: "CREATE_IN_PROGRESS"})
	stack := createApp(w)
	stack.WaitResourceStatus("CREATE_IN_PROGRESS")
	has(t, run(t, w, 2, "cancel", "stack/app"), "no update of stack/app is running.*being created")
	w.AWS.Clear(hold)
	stack.WaitReady()
	has(t, run(t, w, 2, "cancel", "stack/app"), "nothing was cancelled: its stack is CREATE_COMPLETE")

	hold = w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	stack.Patch(`spec: {parameters: {Delay: "2"}}`)
	stack.WaitResourceStatus("UPDATE_IN_PROGRESS")
	stack.Patch(`spec: {stack: {suspend: true}}`)
	has(t, run(t, w, 2, "cancel", "stack/app"), "is suspended, so the operator would cancel nothing")
	if value := stack.Get().GetAnnotations()[v1alpha1.AnnotationCancel]; value != "" {
		t.Fatalf("a refusal left the annotation %q", value)
	}
	stack.Patch(`spec: {stack: {suspend: false}}`)

	receipt := run(t, w, 0, "cancel", "stack/app")
	cancelled := run(t, w, 2, suggested(t, receipt, "status")...)
	has(t, cancelled, `Stalled \(Cancelled\)`, "cancelled on request", "Send the cancelled update again:")
	lacks(t, cancelled, "kubectl annotate")
	stack.WaitStack("UPDATE_ROLLBACK_COMPLETE")

	w.AWS.Clear(hold)
	has(t, run(t, w, 0, suggested(t, cancelled, "retry")...), "The cancelled update is sent again")
	run(t, w, 0, "status", "stack/app", "--wait")
	if got := stack.Stack().Parameters["Delay"]; got != "2" {
		t.Errorf("the delay is %s after the retry", got)
	}
}
