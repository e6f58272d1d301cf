package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func imageParameter(version string) string {
	return "/aws/service/eks/optimized-ami/" + version + "/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

// launchData returns a property of the node group's launch template, as AWS has it.
func launchData(t *testing.T, group *world.Object, property string) string {
	t.Helper()
	for _, resource := range group.Stack().Resources {
		if data, ok := resource.Properties["LaunchTemplateData"].(map[string]any); ok {
			return fmt.Sprint(data[property])
		}
	}
	t.Fatal("the stack has no launch template")
	return ""
}

func liveGroup(w *world.World, group *world.Object) sandbox.Group {
	live, _ := w.AWS.Group(group.Status().Outputs["autoScalingGroupName"])
	return live
}

// waitForSize waits until both AWS and the object's status give that size.
func waitForSize(w *world.World, group *world.Object, size int) {
	group.WaitStatus(fmt.Sprint("a live size of ", size), func(status v1alpha1.ObjectStatus) bool {
		return status.Live != nil && int(status.Live.DesiredCapacity) == size && int(status.Live.InService) == size &&
			liveGroup(w, group).DesiredCapacity == size
	})
}

func nodeGroupOfTwo(w *world.World, most int) *world.Object {
	group := w.Create("EKSNodeGroup", "workers", fmt.Sprintf("{autoScalingGroup: {desiredCapacity: 2, maxSize: %d}, %s}", most, leastNodeGroup))
	group.WaitReady()
	waitForSize(w, group, 2)
	return group
}

func TestANodeGroupWithOnlySubnetsLooksUpTheRest(t *testing.T) {
	t.Parallel()
	const image = "ami-0aaaaaaaaaaaaaaa1"
	cluster := sandbox.Cluster{
		Name: world.ClusterName, Version: "1.34", Endpoint: "https://api.example.test", CertificateAuthority: "Y2VydGlmaWNhdGU=",
		ServiceCIDR: "172.20.0.0/16", VPCID: "vpc-0ccccccccccccccc3", SecurityGroupID: "sg-0ddddddddddddddd4",
	}
	w := world.New(t)
	w.AWS.SetCluster(cluster)
	w.AWS.SetParameter(imageParameter("1.34"), image)
	group := w.Create("EKSNodeGroup", "workers", leastNodeGroup)
	status := group.WaitReady()

	userData, err := base64.StdEncoding.DecodeString(launchData(t, group, "UserData"))
	if err != nil {
		t.Fatal(err)
	}
	wantPhrases(t, "the user data", string(userData), "NodeConfig", cluster.Endpoint, cluster.CertificateAuthority, cluster.ServiceCIDR)
	resources, err := json.Marshal(group.Stack().Resources)
	if err != nil {
		t.Fatal(err)
	}
	wantPhrases(t, "the stack", string(resources), cluster.VPCID, cluster.SecurityGroupID, "AWS::EKS::AccessEntry", "subnet-0bbbbbbbbbbbbbbb2")
	wantPhrases(t, "status.resolved", fmt.Sprint(status.Resolved), image, cluster.Endpoint, cluster.VPCID)
	wantPhrases(t, "the output nodeInstanceRole", status.Outputs["nodeInstanceRole"], "arn:aws:iam::"+sandbox.DefaultAccount+":role/")
	if got := launchData(t, group, "ImageId"); got != image {
		t.Errorf("the image is %s, want %s", got, image)
	}
}

func TestTheImageIsPinnedUntilTheKubernetesVersionIsEdited(t *testing.T) {
	t.Parallel()
	const first, newer, next = "ami-0aaaaaaaaaaaaaaa1", "ami-0bbbbbbbbbbbbbbb2", "ami-0ccccccccccccccc3"
	w := world.New(t)
	w.AWS.SetCluster(sandbox.Cluster{Name: world.ClusterName, Version: "1.34"})
	w.AWS.SetParameter(imageParameter("1.34"), first)
	group := w.Create("EKSNodeGroup", "workers", leastNodeGroup)
	wantImage := func(when, want string) {
		t.Helper()
		group.WaitReady()
		if got := launchData(t, group, "ImageId"); got != want {
			t.Errorf("%s the image is %s, want %s", when, got, want)
		}
	}
	wantImage("at first", first)

	w.AWS.SetParameter(imageParameter("1.34"), newer)
	w.AWS.SetParameter(imageParameter("1.35"), next)
	w.AWS.SetCluster(sandbox.Cluster{Name: world.ClusterName, Version: "1.35"})
	group.Patch(`spec: {autoScalingGroup: {maxSize: 6}}`)
	wantImage("after an unrelated edit", first)

	w.Operator.Stop()
	group.PatchStatus(`status: null`)
	group.Patch(`spec: {autoScalingGroup: {maxSize: 7}}`)
	w.Operator.Restart()
	wantImage("after the status was lost", first)

	group.Patch(`spec: {kubernetesVersion: "1.35"}`)
	wantImage("after an edit of the version", next)
}

func TestNoUpdateUndoesTheAutoscaler(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	group := nodeGroupOfTwo(w, 10)
	if err := w.AWS.ScaleGroup(liveGroup(w, group).Name, 8); err != nil {
		t.Fatal(err)
	}
	waitForSize(w, group, 8)

	w.AWS.ResetCalls()
	for _, edit := range []string{
		`spec: {autoScalingGroup: {maxSize: 12}}`,
		`spec: {stack: {tags: {team: shop}}}`,
		`spec: {node: {imageID: ami-0eeeeeeeeeeeeeee5}}`,
	} {
		group.Patch(edit)
		if live := group.WaitReady().Live; live == nil || live.DesiredCapacity != 8 || liveGroup(w, group).DesiredCapacity != 8 {
			t.Errorf("after %s the status says %+v and AWS %+v, want 8", edit, live, liveGroup(w, group))
		}
	}
	wantOperations(t, w, "UpdateStack", "UpdateStack", "UpdateStack")
	w.Operator.Restart()
	w.WaitSweeps(2)
	if calls := w.AWS.CountCalls(sandbox.CallFilter{Action: "SetDesiredCapacity"}); calls != 0 {
		t.Errorf("the size was set %d times", calls)
	}

	table := strings.Split(w.Kubectl("get", group.String()), "\n")
	if header, row := strings.Fields(table[0]), strings.Fields(table[1]); !slices.Contains(row, "8") {
		t.Errorf("kubectl get does not show the live size: %v %v", header, row)
	}
}

func TestKubectlScaleSetsTheSizeWithNoStackUpdate(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	group := nodeGroupOfTwo(w, 4)

	w.AWS.ResetCalls()
	w.Kubectl("scale", group.String(), "--replicas=3")
	waitForSize(w, group, 3)
	group.WaitReady()
	wantOperations(t, w)
	if calls := w.AWS.CountCalls(sandbox.CallFilter{Action: "SetDesiredCapacity"}); calls != 1 {
		t.Errorf("the size was set %d times, want once", calls)
	}
	if got := w.Kubectl("get", group.String(), "--subresource=scale", "-o", "jsonpath={.status.replicas}"); got != "3" {
		t.Errorf("the scale subresource says %q, want 3", got)
	}
}

func TestASizeBeyondTheBoundsWaitsForTheUpdateThatWidensThem(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	group := nodeGroupOfTwo(w, 4)

	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	group.Patch(`spec: {autoScalingGroup: {maxSize: 9, desiredCapacity: 7}}`)
	group.WaitResourceStatus("UPDATE_IN_PROGRESS")
	w.AWS.Clear(hold)
	waitForSize(w, group, 7)
	group.WaitReady()
}

func TestANodeGroupThatCouldNotJoinIsRefusedWithAdvice(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.AWS.SetCluster(sandbox.Cluster{Name: "old", AuthenticationMode: "CONFIG_MAP"})
	w.AWS.RemoveCluster("absent")
	old := w.Create("EKSNodeGroup", "old", "{clusterName: old, "+leastNodeGroup+"}")
	absent := w.Create("EKSNodeGroup", "lost", "{clusterName: absent, "+leastNodeGroup+"}")

	wantPhrases(t, "the condition", old.WaitMessage("CONFIG_MAP").Message, "accessEntry")
	wantPhrases(t, "the condition", absent.WaitReason(v1alpha1.ReasonLookupFailed).Message, "absent")
	wantOperations(t, w)

	w.AWS.SetCluster(sandbox.Cluster{Name: "absent"})
	absent.WaitReady()
}

func TestNewSubnetsReplaceTheNodes(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	group := nodeGroupOfTwo(w, 4)
	before := instanceIDs(w)
	group.Patch(`spec: {networking: {subnets: [subnet-0bbbbbbbbbbbbbbb2, subnet-0aaaaaaaaaaaaaaa1]}}`)
	if group.WaitReady(); !slices.Equal(instanceIDs(w), before) {
		t.Errorf("another order of the subnets replaced %v by %v", before, instanceIDs(w))
	}
	// These are in the same zones, so Auto Scaling has no reason of its own.
	group.Patch(`spec: {networking: {subnets: [subnet-0ccccccccccccccc1, subnet-0ddddddddddddddd2]}}`)
	group.WaitReady()
	w.Eventually("the old instances to be gone", func() bool {
		return !slices.ContainsFunc(instanceIDs(w), func(id string) bool { return slices.Contains(before, id) })
	})
}

func TestAGroupThatWasDeletedOutsideIsReportedAndComesBackAtItsSize(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--sync-period=1s"))
	group := nodeGroupOfTwo(w, 4)
	if err := w.AWS.Vanish(group.StackName(), "NodeGroup"); err != nil {
		t.Fatal(err)
	}
	wantPhrases(t, "the condition", group.WaitReason(v1alpha1.ReasonGroupMissing).Message, "Repair")
	if live := group.Status().Live; live.InService != 0 {
		t.Errorf("status says %+v of a group that is gone", live)
	}
	group.Patch(`spec: {stack: {drift: Repair}}`)
	waitForSize(w, group, 2)
	group.WaitReady()
}

func TestAnUndoneEditLeavesThePinnedImage(t *testing.T) {
	t.Parallel()
	for name, hold := range map[string]string{"approval": "approval: Always", "suspension": "suspend: true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const first, next = "ami-0aaaaaaaaaaaaaaa1", "ami-0ccccccccccccccc3"
			w := world.New(t)
			w.AWS.SetCluster(sandbox.Cluster{Name: world.ClusterName, Version: "1.34"})
			w.AWS.SetParameter(imageParameter("1.34"), first)
			w.AWS.SetParameter(imageParameter("1.35"), next)
			group := w.Create("EKSNodeGroup", "workers", leastNodeGroup)
			group.WaitReady()

			w.AWS.SetCluster(sandbox.Cluster{Name: world.ClusterName, Version: "1.35"})
			w.AWS.ResetCalls()
			group.Patch(`spec: {kubernetesVersion: "1.35", stack: {` + hold + `}}`)
			group.WaitReason(map[string]string{"approval": v1alpha1.ReasonAwaitingApproval, "suspension": v1alpha1.ReasonSuspended}[name])
			group.Patch(`spec: {kubernetesVersion: null, stack: {approval: null, suspend: null}}`)
			if pinned := group.WaitReady().Resolved["node.imageID"]; pinned != first {
				t.Errorf("the pinned image is %s, want %s", pinned, first)
			}
			wantOperations(t, w)
		})
	}
}

func TestAnInstanceTypeThatTheImageDoesNotFitIsHeld(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	group := w.Create("EKSNodeGroup", "workers", "{node: {instanceTypes: [m5.xlarge]}, "+leastNodeGroup+"}")
	group.WaitReady()
	w.AWS.ResetCalls()
	group.Patch(`spec: {node: {instanceTypes: [m5.xlarge, g5.xlarge]}}`)
	wantPhrases(t, "the condition", group.WaitStalled().Message, "Nvidia", "spec.node.accelerator")
	wantOperations(t, w)
	group.Patch(`spec: {node: {accelerator: Nvidia}}`)
	group.WaitReady()
}
