package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const sinkModel = `kind: ModelDefinition
metadata: {name: sinks}
spec:
  kind: Sink
  stateful: true
  fields:
    days: {type: integer, default: 7, maximum: 365, description: How long a line is kept.}
  template: |
    Resources:
      Log:
        Type: AWS::Logs::LogGroup
        Properties:
          RetentionInDays: !Ref Days
    Outputs:
      LogName: {Value: !Ref Log}
`

// editedSinkModel replaces each old text with the new one that follows it.
func editedSinkModel(oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(sinkModel)
}

var brokenOtherModel = editedSinkModel("name: sinks", "name: others", "kind: Sink", "kind: Other", "!Ref Days", "!Ref Dayz")

func setDays(t *testing.T, sink *world.Object, days int) {
	t.Helper()
	sink.Patch(fmt.Sprintf("spec: {days: %d}", days))
	sink.WaitReady()
	wantProperty(t, sink, "Log", "RetentionInDays", fmt.Sprint(days))
}

func TestAModelIsServedAndMayOnlyGrow(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster())
	broken := editedSinkModel("!Ref Days", "!Ref Dayz")
	definition := w.Apply(broken)
	wantPhrases(t, "the condition", definition.WaitReason(v1alpha1.ReasonInvalidModel).Message, "Dayz", "did you mean Days")

	w.Apply(sinkModel).WaitReady()
	sink := createWhenServed(w, "Sink", "audit", "")
	if sink.WaitReady().Outputs["logName"] == "" {
		t.Errorf("the outputs are %v", sink.Status().Outputs)
	}
	if err := sink.TryPatch(`spec: {days: 366}`); err == nil {
		t.Error("a value above the model's maximum was accepted")
	}

	w.Apply(editedSinkModel("maximum: 365", "maximum: 30", "LogName:", "Name:"))
	wantPhrases(t, "the condition", definition.WaitReason(v1alpha1.ReasonIncompatibleModel).Message, "spec.days", "logName")
	w.Apply(broken)
	wantPhrases(t, "the condition", definition.WaitReason(v1alpha1.ReasonInvalidModel).Message, "stays in service")
	w.Operator.Restart()
	setDays(t, sink, 90)

	w.Apply(editedSinkModel(
		"  fields:\n", "  fields:\n    key: {type: string, description: The key to encrypt with.}\n",
		"!Ref Days\n", "!Ref Days\n          KmsKeyId: !Ref Key\n",
	)).WaitReady()
	sink.WaitCondition(v1alpha1.ConditionOutdated, metav1.ConditionTrue)
	wantOperations(t, w, "CreateStack", "UpdateStack")
	w.Until("the new field to be accepted", func() error { return sink.TryPatch(`spec: {key: alias/logs}`) })
	waitUntilCurrent(sink)
	wantProperty(t, sink, "Log", "KmsKeyId", "alias/logs")

	for name, model := range map[string]string{
		"plural":     editedSinkModel("name: sinks", "name: sqsqueues", "kind: Sink", "kind: Other"),
		"kind":       editedSinkModel("name: sinks", "name: others", "kind: Sink", "kind: SQSQueue"),
		"short name": editedSinkModel("name: sinks", "name: thirds", "kind: Sink", "kind: Third\n  shortNames: [sqs]"),
	} {
		impostor := w.Apply(model)
		wantPhrases(t, "the refusal of a built-in "+name, impostor.WaitReason(v1alpha1.ReasonNameConflict).Message, "SQSQueue")
		impostor.Delete()
		impostor.WaitGone()
	}
	queue := delayedQueue(w, "Never", 3)
	queue.WaitReady()
	wantDelay(t, queue, 3)
}

func TestLosingAModelOrItsCRDDeletesNoStackAndWedgesNothing(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster())
	definition := w.Apply(sinkModel)
	definition.WaitReady()
	kept, deleted := createWhenServed(w, "Sink", "kept", ""), w.Create("Sink", "deleted", "")
	id := kept.WaitReady().StackID
	deleted.WaitReady()

	definition.Delete()
	wantPhrases(t, "the objects that hold the model", followAdvice(t, w, definition.WaitReason(v1alpha1.ReasonInUse).Message), "kept", "deleted")
	setDays(t, kept, 30)

	definition.Patch(`metadata: {finalizers: null}`)
	kept.WaitReason(v1alpha1.ReasonModelMissing)
	w.Operator.Restart()
	wantStackCount(t, w, 2)
	deleted.Delete()
	deleted.WaitGone()
	wantStackCount(t, w, 1)

	w.Apply(sinkModel).WaitReady()
	kept.WaitReady()

	deleteCRDAndWaitForANewOne(w, "sinks")
	if got := createWhenServed(w, "Sink", "kept", "days: 30").WaitReady().StackID; got != id {
		t.Errorf("the object came back with stack %s, had %s", got, id)
	}
	wantStackCount(t, w, 1)

	definition.Delete()
	definition.WaitReason(v1alpha1.ReasonInUse)
	kept.Delete()
	definition.WaitGone()
	wantStackCount(t, w, 0)

	queue := w.Create("SQSQueue", "orders", "")
	queue.WaitReady()
	w.Kubectl("delete", "crd", "sqsqueues."+v1alpha1.GroupName)
	wantStackCount(t, w, 1)
}

func TestARestartAppliesAModelsCRDOnlyIfSomethingHasChanged(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster())
	definition := w.Apply(sinkModel)
	definition.WaitReady()
	withoutBuiltIns := world.Args("--install-crds=false")
	w.Operator.Restart(withoutBuiltIns)
	// Definitions are reconciled in order, so this one's refusal comes after the look at the first.
	w.Operator.WaitLog("Reconciling")
	w.Apply(brokenOtherModel).WaitReason(v1alpha1.ReasonInvalidModel)
	const finalizerAndStatus = 2
	if writes := w.Operator.Metric("rest_client_requests_total", `method="PATCH"`, `code="200"`); writes > finalizerAndStatus {
		t.Errorf("%v writes, where only the new definition needed any", writes)
	}

	w.Operator.Stop()
	const days = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/days"
	w.Kubectl("patch", "crd", "sinks."+v1alpha1.GroupName, "--type=json", `--patch=[{"op":"remove","path":"`+days+`/maximum"}]`)
	w.StartOperator(withoutBuiltIns)
	w.Eventually("the CRD's edit to be undone", func() bool {
		return w.Kubectl("get", "crd", "sinks."+v1alpha1.GroupName, "--output=jsonpath={..days.maximum}") == "365"
	})
}

func TestAnotherBuildsChecksumIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster())
	definition := w.Apply(sinkModel)
	definition.WaitReady()
	checked := func() string {
		return w.Kubectl("get", "modeldefinition", "sinks", "--output=jsonpath={.status.checked}")
	}
	if checked() == "" {
		t.Fatal("status.checked is empty")
	}
	w.Kubectl("patch", "modeldefinition", "sinks", "--subresource=status", "--type=merge", `--patch={"status":{"checked":"another"}}`)
	// Definitions are reconciled in order, so this one's refusal comes after the look at the first.
	w.Apply(brokenOtherModel).WaitReason(v1alpha1.ReasonInvalidModel)
	if got := checked(); got != "another" {
		t.Errorf("the other build's status.checked was replaced with %s", got)
	}
}

// createWhenServed is Create for a kind so new that discovery may not list it yet.
func createWhenServed(w *world.World, kind, name, spec string) *world.Object {
	w.Until("the kind "+kind, func() error {
		_, err := w.TryApply(fmt.Sprintf("kind: %s\nmetadata: {name: %s}\nspec: {%s}", kind, name, spec))
		return err
	})
	return w.Object(kind, name)
}
