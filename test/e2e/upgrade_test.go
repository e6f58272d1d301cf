package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestAChangedTemplateUpdatesNoneOfTwoHundredStacksUnasked(t *testing.T) {
	t.Parallel()
	const model = `
		kind: ModelDefinition
		metadata: {name: inboxes}
		spec:
		  kind: Inbox
		  fields:
		    delay: {type: integer, default: 1, description: Seconds that a message stays hidden.}
		  template: |
		    Resources:
		      Queue: {Type: "AWS::SQS::Queue", Properties: {DelaySeconds: !Ref Delay, %s}}`
	w := world.New(t, world.OwnCluster(), world.Args("--aws-rate=1000", "--events=false", "--loglevel=info"))
	w.Apply(fmt.Sprintf(model, "VisibilityTimeout: 10")).WaitReady()
	inboxes := []*world.Object{createWhenServed(w, "Inbox", "first", "")}
	for i := range 199 {
		inboxes = append(inboxes, w.Create("Inbox", fmt.Sprint("inbox-", i), ""))
	}
	waitAllReady(inboxes)

	w.Operator.Stop()
	w.AWS.ResetCalls()
	w.Apply(fmt.Sprintf(model, "VisibilityTimeout: 20, QueueName: !Ref ResourceName"))
	w.Operator.Restart()
	for _, inbox := range inboxes {
		inbox.WaitCondition(v1alpha1.ConditionOutdated, metav1.ConditionTrue)
	}
	waitAllReady(inboxes[:5])
	if calls := w.AWS.Calls(sandbox.CallFilter{Service: "cloudformation", Stack: "*inbox*"}); len(calls) > 0 {
		t.Errorf("the new template caused %v", world.Actions(calls))
	}

	// The new name replaces the queue, which nobody asked for, so it waits even on a kind that holds no data.
	followAdvice(t, w, inboxes[0].Condition(v1alpha1.ConditionOutdated).Message)
	plan, message := waitForPlan(inboxes[0])
	wantChange(t, plan, "Queue", "Modify", "True", "QueueName")
	followAdvice(t, w, message)
	waitUntilCurrent(inboxes[0])
	wantProperty(t, inboxes[0], "Queue", "VisibilityTimeout", "20")

	// So it does when an unrelated edit brings the new template along.
	inboxes[1].Patch(`spec: {delay: 2}`)
	status := inboxes[1].WaitStatus("a plan or an update", func(status v1alpha1.ObjectStatus) bool {
		return status.Plan != nil || status.ResourceStatus == "UPDATE_COMPLETE"
	})
	if status.Plan == nil {
		t.Error("an edit of the delay replaced the queue with no approval")
	}
}
