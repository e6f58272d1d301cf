package e2e

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestAStacksOwnServiceRoleIsNamedWhenThereIsNoOther(t *testing.T) {
	t.Parallel()
	const role = "arn:aws:iam::" + sandbox.DefaultAccount + ":role/stacks"
	w := world.New(t)
	ownNamespace(w).Annotate(v1alpha1.AnnotationStackRoleARN, role)
	queue := delayedQueue(w, "Never", 1)
	queue.WaitReady()
	w.Kubectl("annotate", "namespace", w.Namespace, v1alpha1.AnnotationStackRoleARN+"-")
	// A new operator cannot have the old annotation in its cache.
	w.Operator.Restart()
	wantLastCall := func(action, role string) {
		t.Helper()
		calls := w.AWS.Mutations(queue.StackName())
		if last := calls[len(calls)-1]; last.Action != action || last.ServiceRole != role || last.Error != "" {
			t.Errorf("the last call is %+v, want %s with the role %q", last, action, role)
		}
	}
	setDelay(queue, 2)
	queue.WaitReady()
	wantLastCall("UpdateStack", role)

	w.AWS.FailCalls(sandbox.CallFault{Action: "PassRole", Target: role, Effect: sandbox.Deny})
	setDelay(queue, 3)
	queue.WaitReady()
	wantLastCall("UpdateStack", "")
	wantDelay(t, queue, 3)
}
