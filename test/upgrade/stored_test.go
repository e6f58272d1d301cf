//go:build upgrade

package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestObjectsAtRestAreLeftAloneAndCanBeEditedAndDeleted(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		in := install(t, release)
		in.offerKubernetes("1.34", "ami-0aaaaaaaaaaaaaaa1")
		objects, definitions := in.storeEveryKind(release)
		workers := in.Object("EKSNodeGroup", "workers")
		in.autoscale(workers, 3)
		// Whatever an operator looked up again would now differ from what the release pinned.
		in.offerKubernetes("1.34", "ami-0bbbbbbbbbbbbbbb2")
		in.offerKubernetes("1.35", "ami-0ccccccccccccccc3")

		stacks := in.AWS.Stacks()
		var recordings []recording
		for _, object := range slices.Concat(objects, definitions, in.published()) {
			recordings = append(recordings, record(object))
		}
		in.upgrade()
		in.reconcile(objects...)
		in.WaitSweeps(2)
		in.wantNoMutations()
		if diff := cmp.Diff(stacks, in.AWS.Stacks()); diff != "" {
			t.Errorf("the upgrade changed stacks (-before +after):\n%s", diff)
		}
		for _, recording := range recordings {
			recording.wantNothingLost(t)
		}
		if t.Failed() {
			return
		}

		in.wantLaterKindsWhereTheNamesAreFree()
		in.grantDraining(workers)
		instances := in.AWS.Instances()
		in.wantAnUnrelatedEditToReplaceNothing(objects)
		if diff := cmp.Diff(instances, in.AWS.Instances()); diff != "" || len(instances) == 0 {
			t.Errorf("the edit changed the %d instances (-before +after):\n%s", len(instances), diff)
		}
		if group, _ := in.AWS.Group(workers.Status().Outputs["autoScalingGroupName"]); group.DesiredCapacity != 3 {
			t.Errorf("the edit undid the autoscaler: %+v", group)
		}
		in.wantHooksAndThenTheLatestLaunchTemplate(workers)
		in.wantEditsToReachAWS()
		in.wantDeletionToLeaveNothing(objects, definitions)
	})
}

// offerKubernetes sets the EKS cluster's version, and the image that AWS recommends for it.
func (in *installation) offerKubernetes(version, image string) {
	in.AWS.SetCluster(sandbox.Cluster{Name: world.ClusterName, Version: version})
	in.AWS.SetParameter("/aws/service/eks/optimized-ami/"+version+"/amazon-linux-2023/x86_64/standard/recommended/image_id", image)
}

// storeEveryKind has the release make its own examples and test specs Ready, and testdata/objects.yaml too.
// It returns the objects that run a stack, and the ModelDefinitions and CloudFormationTemplates.
func (in *installation) storeEveryKind(release tree) (objects, definitions []*world.Object) {
	t := in.t
	in.Kubectl("annotate", "namespace", in.Namespace, v1alpha1.AnnotationAllowAdoption+"=true")
	handmade := in.createOutside("handmade", `Resources: {SQSQueue: {Type: "AWS::SQS::Queue"}}`)

	applied := in.ApplyAll(read(t, "testdata/objects.yaml"))
	for _, pattern := range []string{"examples/*.yaml", "models/testdata/specs/*.yaml", "models/testdata/predecessor.yaml"} {
		for _, path := range release.glob(t, pattern) {
			applied = append(applied, in.ApplyFile(path)...)
		}
	}
	for kind, spec := range map[string]string{"LogGroup": "retentionDays: 90", "KMSKey": "days: 30", "SecurityGroup": "days: 30", "Seal": "days: 30"} {
		in.Until("the user's kind "+kind, func() error {
			own, err := in.TryApply(fmt.Sprintf("{kind: %s, metadata: {name: own}, spec: {%s}}", kind, spec))
			applied = append(applied, own...)
			return err
		})
	}

	var kinds []string
	for _, object := range applied {
		u := object.Get()
		if u.GetAPIVersion() != world.APIVersion {
			continue
		}
		kinds = append(kinds, u.GetKind())
		if object.WaitReady().StackID != "" {
			objects = append(objects, object)
		} else {
			definitions = append(definitions, object)
		}
	}
	for _, crd := range crdsOf(t, release) {
		if !slices.Contains(kinds, crd.Spec.Names.Kind) {
			t.Fatalf("the release stored no %s; add one to testdata/objects.yaml", crd.Spec.Names.Kind)
		}
	}
	if got := in.Object("SQSQueue", "adopted").Status().StackID; got != handmade {
		t.Fatalf("the release made the stack %s instead of adopting %s", got, handmade)
	}
	in.waitForQueues(in.released, 2)
	return objects, definitions
}

// createOutside makes a stack that no object owns, and returns its ID.
func (in *installation) createOutside(name, template string) string {
	_, err := cloudformation.NewFromConfig(in.AWS.Config()).
		CreateStack(in.t.Context(), &cloudformation.CreateStackInput{StackName: &name, TemplateBody: &template})
	must(in.t, err)
	var stack sandbox.Stack
	in.Eventually("the stack "+name, func() bool {
		stack, _ = in.AWS.Stack(name)
		return stack.Status == "CREATE_COMPLETE"
	})
	return stack.ID
}

// autoscale resizes a node group behind the operator's back, once the operator has seen its first size.
func (in *installation) autoscale(group *world.Object, size int) {
	status := group.WaitStatus("a live size", func(status v1alpha1.ObjectStatus) bool { return status.Live != nil })
	must(in.t, in.AWS.ScaleGroup(status.Outputs["autoScalingGroupName"], size))
	group.WaitStatus("the new size", func(status v1alpha1.ObjectStatus) bool { return int(status.Live.DesiredCapacity) == size })
}

var publishedKinds = []string{"ConfigMap", "Secret", "Service"}

// published returns the objects that hold outputs. There must be some of each kind.
func (in *installation) published() []*world.Object {
	var objects []*world.Object
	for _, kind := range publishedKinds {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": kind + "List"}}
		must(in.t, in.Client.List(in.t.Context(), list, client.HasLabels{v1alpha1.LabelPublished}))
		if len(list.Items) == 0 {
			in.t.Fatalf("no %s is published", kind)
		}
		for _, item := range list.Items {
			objects = append(objects, in.ObjectAt(item.GroupVersionKind(), item.GetNamespace(), item.GetName()))
		}
	}
	return objects
}

// wantAnUnrelatedEditToReplaceNothing updates every stack with a new tag. Each resource must keep its identity and
// its properties: a change to a launch template, such as its image, would replace the nodes.
func (in *installation) wantAnUnrelatedEditToReplaceNothing(objects []*world.Object) {
	t := in.t
	var before []sandbox.Stack
	for _, object := range objects {
		before = append(before, object.Stack())
	}
	for _, object := range objects {
		object.Patch(`spec: {stack: {tags: {edited: after-upgrade}}}`)
	}
	ignoreStatus := cmpopts.IgnoreFields(sandbox.Resource{}, "Status")
	for i, object := range objects {
		object.WaitReady()
		after := object.Stack()
		before[i].Tags["edited"] = "after-upgrade"
		ignored := cmp.Options{ignoreStatus}
		switch object.Get().GetKind() {
		case "EKSNodeGroup":
			// The group takes its hooks, in place.
			ignored = append(ignored, cmpopts.IgnoreMapEntries(func(key string, _ any) bool {
				return key == "LifecycleHookSpecificationList" || key == "CapacityRebalance"
			}))
		case "PodIdentity":
			// Its newer template adds conditions to the role's policies and corrects their grants on keys, in place.
			ignored = append(ignored, cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "Condition" }),
				cmpopts.IgnoreSliceElements(func(statement any) bool { return strings.HasPrefix(fmt.Sprint(statement), "map[Action:[kms:") }))
		}
		if diff := cmp.Diff(before[i].Tags, after.Tags) + cmp.Diff(before[i].Resources, after.Resources, ignored); diff != "" {
			t.Errorf("a new tag on %s gave (-want +got):\n%s", object, diff)
		}
	}
	if removals := in.AWS.Removals(); len(removals) > 0 {
		t.Errorf("a new tag removed resources: %+v", removals)
	}
}

// wantLaterKindsWhereTheNamesAreFree looks for the CRDs of the built-in kinds that the release lacked.
func (in *installation) wantLaterKindsWhereTheNamesAreFree() {
	marks := in.Kubectl("get", "crd", `--output=jsonpath={.items[*].metadata.annotations.service-operator\.aws/builtin}`)
	for kind, want := range map[string]bool{"AuroraCluster": true, "DNSRecord": true, "KMSKey": false, "SecurityGroup": false, "Certificate": false} {
		if got := slices.Contains(strings.Fields(marks), kind); got != want {
			in.t.Errorf("the built-in kind %s is installed: %t, want %t", kind, got, want)
		}
	}
}

// grantDraining adds the rights that the released role lacks, once the group has said that it does.
func (in *installation) grantDraining(group *world.Object) {
	waitFor := func(text string) {
		in.Eventually("NodesReady to say "+text, func() bool {
			// Nothing tells the operator of a new right, and any annotation wakes the object.
			group.Annotate("example.com/wake", time.Now().String())
			return strings.Contains(group.Condition(v1alpha1.ConditionNodesReady).Message, text)
		})
	}
	waitFor("may not list nodes")
	in.Kubectl("create", "clusterrole", "drain", "--verb=list,watch,patch,create", "--resource=nodes,pods,pods/eviction")
	in.Kubectl("create", "clusterrolebinding", "drain", "--clusterrole=drain", "--serviceaccount="+home+":"+home)
	waitFor("at its next edit")
}

// wantHooksAndThenTheLatestLaunchTemplate rolls a node group that has had an unrelated edit.
func (in *installation) wantHooksAndThenTheLatestLaunchTemplate(group *world.Object) {
	if group.Stack().Resources["NodeGroup"].Properties["LifecycleHookSpecificationList"] == nil {
		in.t.Error("the node group has not taken its hooks")
	}
	group.Patch(`spec: {node: {labels: {rolled: "yes"}}}`)
	group.WaitReady()
	if data := fmt.Sprint(group.Stack().Resources["NodeLaunchTemplate"].Properties); !strings.Contains(data, "InstanceMetadataTags:disabled") {
		in.t.Errorf("after a roll the launch template is %s", data)
	}
}

// wantEditsToReachAWS edits a built-in kind, a kind of the user's, an adopted stack and both kinds of input.
func (in *installation) wantEditsToReachAWS() {
	in.Object("SQSQueue", "jobs").Patch(`spec: {delaySeconds: 11}`)
	in.Object("SQSQueue", "adopted").Patch(`spec: {delaySeconds: 12}`)
	in.Object("LogGroup", "own").Patch(`spec: {retentionDays: 365}`)
	in.Object("KMSKey", "own").Patch(`spec: {days: 60}`)
	in.Object("SecurityGroup", "own").Patch(`spec: {days: 60}`)
	in.Kubectl("patch", "configmap/settings", "--patch", `{"data": {"delay": "13"}}`)
	in.Kubectl("patch", "secret/credentials", "--patch", `{"stringData": {"password": "nor-is-this"}}`)

	in.waitForProperty(in.Object("SQSQueue", "jobs"), "SQSQueue", "DelaySeconds", "11")
	in.waitForProperty(in.Object("SQSQueue", "adopted"), "SQSQueue", "DelaySeconds", "12")
	in.waitForProperty(in.Object("LogGroup", "own"), "Log", "RetentionInDays", "365")
	in.waitForProperty(in.Object("KMSKey", "own"), "Log", "RetentionInDays", "60")
	in.waitForProperty(in.Object("SecurityGroup", "own"), "Log", "RetentionInDays", "60")
	in.waitForProperty(in.Object("Stack", "fed"), "Queue", "DelaySeconds", "13")
	in.waitForProperty(in.Object("Stack", "fed"), "Secret", "SecretString", "nor-is-this")
}

// waitForProperty waits until a resource has that value in AWS, and its object is Ready.
func (in *installation) waitForProperty(object *world.Object, logicalID, property, want string) {
	in.t.Helper()
	in.Until(fmt.Sprintf("%s of %s to be %s", property, object, want), func() error {
		if got := object.Stack().Resources[logicalID].Properties[property]; got != want {
			return fmt.Errorf("it is %v", got)
		}
		return nil
	})
	object.WaitReady()
}

func (in *installation) wantDeletionToLeaveNothing(objects, definitions []*world.Object) {
	for _, group := range [][]*world.Object{objects, definitions} {
		for _, object := range group {
			object.Delete()
		}
		for _, object := range group {
			object.WaitGone()
		}
	}
	for _, stack := range in.AWS.Stacks() {
		in.t.Errorf("the stack %s is left in %s", stack.Name, stack.Status)
	}
	if left := in.Kubectl("get", strings.Join(publishedKinds, ","), "--selector", v1alpha1.LabelPublished, "--output=name"); left != "" {
		in.t.Errorf("published outputs are left:\n%s", left)
	}
}
