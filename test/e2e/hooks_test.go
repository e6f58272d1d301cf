package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func hasHooks(group *world.Object) bool {
	for _, resource := range group.Stack().Resources {
		if resource.Properties["LifecycleHookSpecificationList"] != nil {
			return true
		}
	}
	return false
}

func instanceIDs(w *world.World) (ids []string) {
	for _, instance := range w.AWS.Instances() {
		ids = append(ids, instance.ID)
	}
	return ids
}

func waitNodesMessage(group *world.Object, text string) {
	group.WaitStatus("NodesReady to say "+text, func(status v1alpha1.ObjectStatus) bool {
		return strings.Contains(world.ConditionOf(status, v1alpha1.ConditionNodesReady).Message, text)
	})
}

func TestAGroupThatTheOperatorCannotServeGetsNoHooks(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	for name, c := range map[string]struct{ fields, why string }{
		"elsewhere": {"clusterName: other", `joins cluster "other"`},
		"undrained": {"updateStrategy: {drain: {enabled: false}}", "drain.enabled is false"},
	} {
		group := w.Create("EKSNodeGroup", name, "{"+c.fields+", "+leastNodeGroup+"}")
		group.WaitReady()
		if waitNodesMessage(group, c.why); hasHooks(group) {
			t.Errorf("%s has hooks", group)
		}
	}
}

func TestAGroupTakesItsHooksInAnUpdateOfTheirOwn(t *testing.T) {
	t.Parallel()
	const image = "ami-0eeeeeeeeeeeeeee5"
	w := world.New(t, world.Args("--sync-period=1s"))
	denial := w.AWS.FailCalls(sandbox.CallFault{Action: "CompleteLifecycleAction", Effect: sandbox.Deny})
	group := nodeGroupOfTwo(w, 4)
	if waitNodesMessage(group, "may not call autoscaling:CompleteLifecycleAction"); hasHooks(group) {
		t.Fatal("the group has hooks that the operator may not complete")
	}
	instances := instanceIDs(w)

	w.AWS.Clear(denial)
	w.Operator.Restart()
	group.WaitCondition(v1alpha1.ConditionOutdated, metav1.ConditionTrue)
	waitNodesMessage(group, "at its next edit")

	w.AWS.ResetCalls()
	group.Patch(`spec: {node: {imageID: ` + image + `}, stack: {approval: Always}}`)
	first := group.WaitStatus("the first plan", func(s v1alpha1.ObjectStatus) bool { return s.Plan != nil }).Plan
	if len(first.Changes) != 1 || first.Changes[0].LogicalID != "NodeGroup" {
		t.Errorf("the first plan changes %+v, want the group alone", first.Changes)
	}
	group.Annotate(v1alpha1.AnnotationApprove, first.ID)
	second := group.WaitStatus("the second plan", func(s v1alpha1.ObjectStatus) bool { return s.Plan != nil && s.Plan.ID != first.ID }).Plan
	if !hasHooks(group) || launchData(t, group, "ImageId") == image || !slices.Equal(instanceIDs(w), instances) {
		t.Errorf("after the first update: hooks %t, image %s, instances %v that were %v", hasHooks(group), launchData(t, group, "ImageId"), instanceIDs(w), instances)
	}
	group.Annotate(v1alpha1.AnnotationApprove, second.ID)
	group.WaitReady()
	wantOperations(t, w, "UpdateStack", "UpdateStack")
	w.Eventually("the new image on both instances", func() bool {
		all := w.AWS.Instances()
		return len(all) == 2 && all[0].ImageID == image && all[1].ImageID == image
	})
}

// A template of a tenant's own can put any name in its outputs, and any status can be restored from a backup.
func TestTheHooksOfAnotherStacksGroupAreLeftAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	victim := w.Create("EKSNodeGroup", "victim", leastNodeGroup).WaitReady()
	thief := w.Create("EKSNodeGroup", "thief", leastNodeGroup)
	thief.WaitReady()
	thief.Patch(`spec: {stack: {suspend: true}}`)
	thief.WaitReason(v1alpha1.ReasonSuspended)
	w.Operator.Stop()
	thief.PatchStatus(fmt.Sprintf(`status: {outputs: {autoScalingGroupName: %q}}`, victim.Outputs["autoScalingGroupName"]))
	w.Operator.Restart()
	waitNodesMessage(thief, "is not this stack's")
}

func TestNewRightsDoNotSendACancelledEditAgain(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	denial := w.AWS.FailCalls(sandbox.CallFault{Action: "CompleteLifecycleAction", Effect: sandbox.Deny})
	group := w.Create("EKSNodeGroup", "workers", leastNodeGroup)
	group.WaitReady()
	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	group.Patch(`spec: {node: {imageID: ami-0eeeeeeeeeeeeeee5}}`)
	group.WaitResourceStatus("UPDATE_IN_PROGRESS")
	group.Annotate(v1alpha1.AnnotationCancel, "1")
	group.WaitReason(v1alpha1.ReasonCancelled)
	w.AWS.Clear(hold)

	w.AWS.Clear(denial)
	w.AWS.ResetCalls()
	w.Operator.Restart()
	waitNodesMessage(group, "at its next edit")
	group.WaitReason(v1alpha1.ReasonCancelled)
	wantOperations(t, w)

	group.Annotate(v1alpha1.AnnotationRetry, "1")
	group.WaitReady()
	wantOperations(t, w, "UpdateStack", "UpdateStack")
}
