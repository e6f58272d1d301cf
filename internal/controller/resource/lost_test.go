package resource

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// lostQueue returns a fixture whose stack is gone, of which it has not heard.
func lostQueue(t *testing.T) *fixture {
	f := builtIn(t, "SQSQueue", "")
	f.runUntil(v1alpha1.ReasonApplied)
	f.check(f.outsider().DeleteStack(f.ctx, stack.Call{Stack: f.obj.Status.StackID, Token: "console"}, nil))
	f.aws.Settle()
	return f
}

func TestARetryFromBeforeStackLostMakesNoEmptyStack(t *testing.T) {
	for when, retryEarly := range map[string]func(*fixture){
		"before the reconcile": func(f *fixture) {
			f.edit("delaySeconds: 2")
			f.retry("early")
		},
		"during the reconcile": func(f *fixture) {
			f.edit("delaySeconds: 2")
			in := f.request()
			f.retry("early")
			_, err := f.commit(f.ctx, in, f.reconcile(f.ctx, in))
			f.check(err)
		},
		"while a missing input hides the loss": func(f *fixture) {
			f.edit("stack: {valuesFrom: [{targetPath: delaySeconds, configMapKeyRef: {name: missing, key: value}}]}")
			f.finishOperation()
			f.runUntil(v1alpha1.ReasonWaitingForInput)
			f.retry("early")
			f.run()
			f.edit("delaySeconds: 2")
		},
	} {
		t.Run(when, func(t *testing.T) {
			f := lostQueue(t)
			retryEarly(f)
			for range 2 {
				f.run()
				f.wantReason(v1alpha1.ReasonStackLost)
			}
			f.retry("in answer")
			f.runUntil(v1alpha1.ReasonApplied)
		})
	}
}

func TestTheAnswerToStackLostOutlastsADeniedCreate(t *testing.T) {
	f := lostQueue(t)
	f.finishOperation()
	f.runUntil(v1alpha1.ReasonStackLost)
	f.aws.FailCalls(sandbox.CallFault{Action: "CreateStack", Effect: sandbox.Deny, Times: 2})
	f.retry("in answer")
	for range 2 {
		if _, err := f.Reconcile(f.ctx, f.obj.Key()); err == nil {
			t.Fatalf("the create was not denied: %+v", f.obj.Status.Conditions)
		}
	}
	f.retry("once the right is granted")
	f.runUntil(v1alpha1.ReasonApplied)
}
