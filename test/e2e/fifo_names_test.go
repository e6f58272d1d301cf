package e2e

import (
	"maps"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// restoreQueue deletes an object and makes it again, with another UID and no status.
func restoreQueue(w *world.World, queue *world.Object, spec string) *world.Object {
	queue.Patch("spec: {stack: {deletionPolicy: Retain}}")
	queue.Delete()
	queue.WaitGone()
	return w.Create("SQSQueue", queue.Name, spec)
}

// wantSameQueues makes an edit, which must apply without approval and leave every name as it is.
func wantSameQueues(t *testing.T, queue *world.Object, delay string, want map[string]string) {
	t.Helper()
	queue.WaitReady()
	queue.Patch("spec: {delaySeconds: " + delay + "}")
	if got := queue.WaitReady().Outputs; !maps.Equal(got, want) {
		t.Errorf("%s had the queues %v, and now has %v", queue, want, got)
	}
	wantProperty(t, queue, "SQSQueue", "DelaySeconds", delay)
}

func TestAnUnnamedFIFOQueueGetsANameThatFitsAndKeepsIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const spec = "{fifoQueue: true, usedeadletterQueue: true}"
	queue := w.Create("SQSQueue", "orders-that-wait-for-their-payment", spec)
	topic := w.Create("SNSTopic", "orders", "{fifoTopic: true, stack: {name: "+strings.Repeat("t", 128)+"}}")
	outputs := queue.WaitReady().Outputs
	topic.WaitReady()
	if name := outputs["queueName"]; !strings.HasPrefix(name, queue.StackName()[:50]) {
		t.Errorf("the queue %s is not named after its stack", name)
	}
	wantOperations(t, w, "CreateStack", "CreateStack")
	// Such a write changes nothing, so it shows only as the API server's warning.
	if strings.Contains(w.Operator.Log(), "status.resolved") {
		t.Error("the operator writes status.resolved, which the CRD drops")
	}
	wantSameQueues(t, restoreQueue(w, queue, spec), "17", outputs)
	wantNoRemovals(t, w)

	// The user asks for each of these replacements.
	standard := w.Create("SQSQueue", "standard-at-first-and-fifo-later", "{usedeadletterQueue: true, stack: {approval: Never}}")
	named := w.Create("SQSQueue", "named-at-first-and-unnamed-later", "{fifoQueue: true, queueName: named.fifo, stack: {approval: Never}}")
	waitAllReady([]*world.Object{standard, named})
	standard.Patch("spec: {fifoQueue: true}")
	named.Patch("spec: {queueName: null}")
	for _, queue := range []*world.Object{standard, named} {
		if name := queue.WaitReady().Outputs["queueName"]; !strings.HasSuffix(name, ".fifo") || name == "named.fifo" {
			t.Errorf("%s has the queue %s", queue, name)
		}
	}
}

func TestAFIFOQueueThatAWSNamedIsNeverRenamed(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Kubectl("annotate", "namespace", w.Namespace, v1alpha1.AnnotationAllowAdoption+"=true")
	// Under a name of this length, AWS's name fits the queue and would not fit its dead-letter queue.
	name := strings.Repeat("a", 50)
	createOutside(t, w, name, `Resources: {SQSQueue: {Type: "AWS::SQS::Queue", Properties: {FifoQueue: true}}}`, nil)
	spec := "{fifoQueue: true, stack: {adopt: true, name: " + name + "}}"
	queue := w.Create("SQSQueue", "adopted", spec)
	before := queue.WaitReady().Outputs
	wantSameQueues(t, queue, "17", before)

	queue.Patch("spec: {usedeadletterQueue: true}")
	after := queue.WaitReady().Outputs
	if after["queueName"] != before["queueName"] || !strings.HasSuffix(after["deadLetterQueueName"], "-dlq.fifo") {
		t.Errorf("a dead-letter queue turned %v into %v", before, after)
	}
	wantSameQueues(t, restoreQueue(w, queue, strings.Replace(spec, "{", "{usedeadletterQueue: true, delaySeconds: 17, ", 1)), "18", after)
	wantNoRemovals(t, w)
}

func TestAnImportedQueueKeepsTheNameThatTheOperatorGaveIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	allowImport(w, "*")
	name := strings.Repeat("a", 50)
	made := handmade(t, w, queueType, map[string]any{"QueueName": name + "_0123456789.fifo", "FifoQueue": true})
	queue := w.Create("SQSQueue", "imported", "{fifoQueue: true, stack: {approval: Never, name: "+name+", "+importing("SQSQueue", made.Identifier)+"}}")
	plan, _ := waitForPlan(queue)
	queue.Annotate(v1alpha1.AnnotationApprove, plan.ID)
	outputs := queue.WaitReady().Outputs
	queue.Patch("spec: {stack: {import: null}}")
	wantSameQueues(t, queue, "17", outputs)
	wantNoRemovals(t, w)
}
