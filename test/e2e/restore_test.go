package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// restoreStatus puts a status in, and the finalizer that goes with it, as a restore does.
func restoreStatus(t *testing.T, w *world.World, object *world.Object, status v1alpha1.ObjectStatus) {
	t.Helper()
	text, err := json.Marshal(status)
	if err != nil {
		t.Fatal(err)
	}
	object.Patch(fmt.Sprintf("metadata: {finalizers: [%s]}", v1alpha1.Finalizer))
	w.Kubectl("patch", "-n", object.Namespace, object.String(), "--subresource=status", "--type=json",
		fmt.Sprintf(`--patch=[{"op": "add", "path": "/status", "value": %s}]`, text))
}

func TestStatusFromBeforeAnObjectWasMadeAgainLeadsToItsLiveStack(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const spec = `{hashAttribute: {name: id}}`
	backups, live := map[*world.Object]v1alpha1.ObjectStatus{}, map[*world.Object]string{}
	kept, deleted := w.Create("DynamoDB", "kept", spec), w.Create("DynamoDB", "deleted", spec)
	for _, table := range []*world.Object{kept, deleted} {
		backups[table] = table.WaitReady()
		table.Delete()
		table.WaitGone()
		live[table] = w.Create("DynamoDB", table.Name, spec).WaitReady().StackID
	}
	w.Operator.Stop()
	for table, status := range backups {
		restoreStatus(t, w, table, status)
	}
	deleted.Delete()

	w.AWS.ResetCalls()
	w.Operator.Restart()
	deleted.WaitGone()
	if stack, _ := w.AWS.Stack(live[deleted]); stack.Status != "DELETE_COMPLETE" {
		t.Fatalf("the object is gone, and its stack is %s", stack.Status)
	}
	kept.WaitStatus("the live stack", func(status v1alpha1.ObjectStatus) bool { return status.StackID == live[kept] })
	if outputs := kept.WaitReady().Outputs; outputs["tableName"] != "kept" {
		t.Errorf("the outputs are %v", outputs)
	}
	wantOperations(t, w, "DeleteStack")

	// A restore under a running operator does not wait for the sweep.
	restoreStatus(t, w, kept, backups[kept])
	kept.WaitStatus("the live stack again", func(status v1alpha1.ObjectStatus) bool { return status.StackID == live[kept] })
}

func TestAnObjectRestoredIntoAnotherNamespaceGetsAStackOfItsOwn(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster())
	ownNamespace(w).Annotate(v1alpha1.AnnotationRoleARN, tenantRole)
	const manifests = `
		{kind: SQSQueue, metadata: {name: orders, namespace: %[1]s}}
		---
		kind: SNSTopic
		metadata: {name: news, namespace: %[1]s}
		spec: {stack: {valuesFrom: [{targetPath: displayName, outputRef: {kind: SQSQueue, name: orders, output: queueName}}]}}`
	originals := w.ApplyAll(fmt.Sprintf(manifests, w.Namespace))
	waitAllReady(originals)
	w.Operator.Stop()

	copies := map[string][]*world.Object{}
	for _, namespace := range []string{"copy", "copy-of-first-release"} {
		copies[namespace] = w.ApplyAll(fmt.Sprintf(manifests, w.NewNamespace(namespace, nil)))
		for i, restored := range copies[namespace] {
			status := originals[i].Status()
			if namespace == "copy-of-first-release" {
				status.Target.Owner = ""
				for i := range status.Conditions {
					status.Conditions[i].LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Hour))
				}
			}
			restoreStatus(t, w, restored, status)
		}
	}

	w.AWS.ResetCalls()
	w.Operator.Restart()
	for namespace, objects := range copies {
		for i, restored := range objects {
			restored.WaitStatus("a stack of its own", func(status v1alpha1.ObjectStatus) bool {
				return status.StackID != "" && status.StackID != originals[i].Status().StackID
			})
			// Its namespace names no role, so the original's must not come along.
			wantPlace(t, restored, sandbox.DefaultAccount, sandbox.DefaultRegion)
		}
		outputs := objects[0].Status().Outputs
		waitForData(w, w.ObjectAt(corev1.SchemeGroupVersion.WithKind("ConfigMap"), namespace, "orders"), outputs)
		wantProperty(t, objects[1], "SNSTopic", "DisplayName", outputs["queueName"])
	}
	wantOperations(t, w, "CreateStack", "CreateStack", "CreateStack", "CreateStack")
	waitAllReady(originals)
}

func TestAPublishedObjectWithNoOwnerReferenceIsTakenBackByItsOwnerAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	// The first release wrote only the label.
	restored := w.Apply(`
		apiVersion: v1
		kind: ConfigMap
		metadata: {name: restored, labels: {service-operator.aws/published: "true"}}
		data: {queueName: from-the-backup}`)
	waitForData(w, restored, w.Create("SQSQueue", "restored", "").WaitReady().Outputs)

	queue, published := w.Create("SQSQueue", "orders", ""), coreObject(w, "ConfigMap", "orders")
	queue.WaitReady()
	uid := published.Get().GetUID()
	if err := w.Client.Delete(t.Context(), queue.Get(), client.PropagationPolicy(metav1.DeletePropagationOrphan)); err != nil {
		t.Fatal(err)
	}
	w.Eventually("the operator to let go", func() bool { return !slices.Contains(queue.Get().GetFinalizers(), v1alpha1.Finalizer) })
	// These two steps are the garbage collector's.
	published.Patch("metadata: {ownerReferences: null}")
	queue.Patch("metadata: {finalizers: null}")
	queue.WaitGone()

	other := w.Create("SQSQueue", "other", "{stack: {publish: {configMap: {name: orders}}}}")
	wantPhrases(t, "the condition", other.WaitReason(v1alpha1.ReasonPublishConflict).Message, "SQSQueue/orders")
	waitForData(w, published, w.Create("SQSQueue", "orders", "").WaitReady().Outputs)
	if got := published.Get(); got.GetUID() != uid || len(got.GetOwnerReferences()) != 1 {
		t.Errorf("the ConfigMap was replaced, or has no owner: %v", got.Object["metadata"])
	}
}

func TestOfTwoObjectsThatWantAnUnmarkedConfigMapItsPublisherGetsIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue, published := w.Create("SQSQueue", "orders", ""), coreObject(w, "ConfigMap", "orders")
	outputs := queue.WaitReady().Outputs
	table := w.Create("DynamoDB", "orders", `{hashAttribute: {name: id}}`)
	table.WaitReason(v1alpha1.ReasonPublishConflict)
	queue.Patch("spec: {stack: {suspend: true}}")
	queue.WaitReason(v1alpha1.ReasonSuspended)

	published.Patch("metadata: {ownerReferences: null, annotations: null}")
	table.WaitMessage("is not this object's")
	queue.Patch("spec: {stack: {suspend: false}}")
	queue.WaitReason(v1alpha1.ReasonApplied)
	table.WaitMessage("belongs to SQSQueue/orders")
	waitForData(w, published, outputs)
}
