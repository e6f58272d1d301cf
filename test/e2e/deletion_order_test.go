package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// readsTopic is the spec of a topic that is named after another.
func readsTopic(name string) string {
	return fmt.Sprintf(`{stack: {valuesFrom: [{targetPath: displayName, outputRef: {kind: SNSTopic, name: %s, output: topicName}}]}}`, name)
}

func TestAStackIsDeletedAfterThoseThatReferToItAcrossShardsAndRestarts(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.StartOperator(world.Args("--shard=other"))
	topic := w.Create("SNSTopic", "news", `stack: {publish: {configMap: {name: settings, literals: {delay: "3"}}}}`)
	queue := w.Apply(`
		kind: SQSQueue
		metadata: {name: orders, labels: {` + v1alpha1.LabelShard + `: other}}
		spec: {stack: {valuesFrom: [{targetPath: delaySeconds, configMapKeyRef: {name: settings, key: delay}}]}}`)
	topicID := topic.WaitReady().StackID
	queue.WaitReady()

	hold := w.AWS.Hold(sandbox.Hold{Stack: queue.StackName(), Status: "DELETE_IN_PROGRESS"})
	w.Operator.Stop()
	topic.Delete()
	queue.Delete()
	w.Operator.Restart()
	wantPhrases(t, "the condition", topic.WaitReason(v1alpha1.ReasonWaitingForDependents).Message, "SQSQueue/orders", "Retain")
	queue.WaitStack("DELETE_IN_PROGRESS")
	wantStackStatus(t, w, topicID, "CREATE_COMPLETE")

	w.AWS.Clear(hold)
	topic.WaitGone()
	wantStackCount(t, w, 0)
}

func TestAReferrerThatStaysDelaysADeletionAndIsWarnedOf(t *testing.T) {
	t.Parallel()
	const grace = 5 * time.Second
	w := world.New(t, world.TimerScale(0.5))
	topic, user := w.Create("SNSTopic", "news", ""), w.Create("SNSTopic", "user", readsTopic("news"))
	user.WaitReady()
	topic.Delete()
	since := topic.Get().GetDeletionTimestamp()
	topic.WaitGone()
	topic.WaitEvent(v1alpha1.ReasonStillInUse, "SNSTopic/user")
	if waited := w.WaitCalls(sandbox.CallFilter{Action: "DeleteStack"}, 1)[0].Time.Sub(since.Time); waited < grace {
		t.Errorf("the stack was deleted after %s, want %s or more", waited, grace)
	}
	wantStackCount(t, w, 1)
}

func TestACycleOfReferencesDoesNotBlockDeletion(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	a, b := w.Create("SNSTopic", "a", ""), w.Create("SNSTopic", "b", readsTopic("a"))
	b.WaitReady()
	a.Patch("spec: " + readsTopic("b"))
	a.WaitReason(v1alpha1.ReasonReferenceCycle)
	w.Operator.Stop()
	a.Delete()
	b.Delete()
	w.Operator.Restart()
	a.WaitGone()
	b.WaitGone()
	wantStackCount(t, w, 0)
}

func TestDependsOnHoldsTheFirstCreateAndOrdersTheDeletion(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(1))
	topic := w.Create("SNSTopic", "news", "stack: {dependsOn: [{kind: SQSQueue, name: orders}]}")
	topic.WaitMessage("SQSQueue/orders, which does not exist")
	fault := failOnBadDelay(w, "no")
	queue := delayedQueue(w, "Never", badDelay)
	topic.WaitMessage("not Ready")
	setDelay(queue, 1)
	topic.WaitReady()

	// Later the other's state holds nothing up.
	setDelay(queue, badDelay)
	queue.WaitReason(v1alpha1.ReasonUpdateFailed)
	topic.Patch("spec: {displayName: News}")
	topic.WaitReady()
	w.AWS.Clear(fault)

	hold := w.AWS.Hold(sandbox.Hold{Stack: topic.StackName(), Status: "DELETE_IN_PROGRESS"})
	topic.Delete()
	topic.WaitStack("DELETE_IN_PROGRESS")
	queue.Delete()
	queue.WaitMessage("deleted after those of SNSTopic/news")
	w.AWS.Clear(hold)
	queue.WaitGone()

	w.Create("SNSTopic", "self", "stack: {dependsOn: [{kind: SNSTopic, name: self}]}").WaitReason(v1alpha1.ReasonReferenceCycle)
	w.Create("SNSTopic", "secret", "stack: {dependsOn: [{kind: Secret, name: db}]}").WaitReason(v1alpha1.ReasonInvalidInput)
}
