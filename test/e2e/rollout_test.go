package e2e

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func readyTopics(w *world.World, n int) (topics []*world.Object) {
	for i := range n {
		topics = append(topics, w.Create("SNSTopic", fmt.Sprint("topic-", i), ""))
	}
	waitAllReady(topics)
	return topics
}

func waitUntilCurrent(object *world.Object) {
	object.WaitStatus("Ready and not Outdated", func(status v1alpha1.ObjectStatus) bool {
		return world.ConditionOf(status, v1alpha1.ConditionReady).Status == metav1.ConditionTrue &&
			world.ConditionOf(status, v1alpha1.ConditionOutdated).Status != metav1.ConditionTrue
	})
}

func TestARolloutUpdatesAFewStacksAtATime(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	topics := readyTopics(w, 5)

	w.AWS.ResetCalls()
	w.Operator.Restart(world.Args("--default-tags=release=2"))
	for _, topic := range topics {
		topic.WaitReason(v1alpha1.ReasonTemplateChanged)
		topic.WaitReady()
	}
	wantOperations(t, w)

	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	w.Operator.Restart(world.Args("--rollout-outdated=2"))
	w.WaitCalls(sandbox.CallFilter{Action: "ExecuteChangeSet"}, 2)
	w.Operator.Restart()
	w.WaitSweeps(3)
	wantOperations(t, w, "UpdateStack", "UpdateStack")

	w.AWS.Clear(hold)
	for _, topic := range topics {
		waitUntilCurrent(topic)
		if tags := topic.Stack().Tags; tags["release"] != "2" {
			t.Errorf("%s is current with the tags %v", topic, tags)
		}
	}
}

func TestARolloutHaltsAtTheFirstFailureAlsoAcrossARestart(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	topics := readyTopics(w, 3)

	w.AWS.ResetCalls()
	failure := w.AWS.Fail(sandbox.Failure{On: sandbox.OnUpdate, Reason: "tagging is denied"})
	w.Operator.Restart(world.Args("--default-tags=release=2", "--rollout-outdated=1"))
	failed := w.WaitCalls(sandbox.CallFilter{Action: "ExecuteChangeSet"}, 1)[0].Stack
	i := slices.IndexFunc(topics, func(topic *world.Object) bool { return topic.StackName() == failed })
	stalled := topics[i].WaitStalled()
	wantPhrases(t, "Stalled", stalled.Message, "tagging is denied")

	w.AWS.Clear(failure)
	w.Operator.Restart()
	w.WaitSweeps(3)
	for _, other := range slices.Delete(slices.Clone(topics), i, i+1) {
		wantPhrases(t, "Outdated", other.WaitReason(v1alpha1.ReasonRolloutHalted).Message, topics[i].Name)
		other.WaitReady()
	}
	wantOperations(t, w, "UpdateStack")

	followAdvice(t, w, stalled.Message)
	for _, topic := range topics {
		waitUntilCurrent(topic)
	}
	wantOperations(t, w, "UpdateStack", "UpdateStack", "UpdateStack", "UpdateStack")
}

func TestASuspendedObjectGivesUpItsSlotInTheRollout(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	topics := readyTopics(w, 3)
	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	w.Operator.Restart(world.Args("--default-tags=release=2", "--rollout-outdated=1"))
	first := w.WaitCalls(sandbox.CallFilter{Action: "ExecuteChangeSet"}, 1)[0].Stack
	i := slices.IndexFunc(topics, func(topic *world.Object) bool { return topic.StackName() == first })
	topics[i].Patch("spec: {stack: {suspend: true}}")
	topics[i].WaitReason(v1alpha1.ReasonSuspended)

	w.AWS.Clear(hold)
	for _, other := range slices.Delete(slices.Clone(topics), i, i+1) {
		other.WaitStack("UPDATE_COMPLETE")
	}
	topics[i].Patch("spec: {stack: {suspend: false}}")
	waitUntilCurrent(topics[i])
}
