package resource

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const withMissingInput = "stack: {valuesFrom: [{targetPath: delaySeconds, configMapKeyRef: {name: missing, key: value}}]}"

func (f *fixture) deleteInConsole() {
	f.check(f.outsider().DeleteStack(f.ctx, stack.Call{Stack: f.obj.Status.StackID, Token: "console"}, nil))
	f.aws.Settle()
}

// lostQueue returns a fixture whose stack is gone, of which it has not heard.
func lostQueue(t *testing.T) *fixture {
	f := builtIn(t, "SQSQueue", "")
	f.runUntil(v1alpha1.ReasonApplied)
	f.deleteInConsole()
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
			f.edit(withMissingInput)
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

func TestTheAnswerToAFalseStackLostDoesNotStandForARealOne(t *testing.T) {
	// While an input is missing, the retry stays pending.
	for spec, reason := range map[string]string{"": v1alpha1.ReasonApplied, withMissingInput: v1alpha1.ReasonWaitingForInput} {
		f := builtIn(t, "SQSQueue", "")
		f.runUntil(v1alpha1.ReasonApplied)
		f.aws.FailCalls(sandbox.CallFault{Action: "DescribeStackEvents", Effect: sandbox.Deny, Times: 3})
		f.aws.StepBack(sandbox.StaleRead{Steps: 99, Times: 2})
		f.finishOperation()
		f.runUntil(v1alpha1.ReasonStackLost)
		id := f.obj.Status.StackID
		f.edit(spec)
		for _, token := range []string{"in answer", "at AWSUnavailable"} {
			f.retry(token)
			for range 2 * lastingReads {
				f.finishOperation()
				f.run()
				f.aws.Advance(lastingTime)
			}
		}
		if f.wantReason(reason); stack.Recorded(&f.obj.Status) == nil || f.obj.Status.StackID != id {
			t.Fatalf("the object has not found its stack again: %+v", f.obj.Status)
		}
		f.deleteInConsole()
		f.edit("delaySeconds: 2")
		f.retry("early")
		f.run()
		f.wantReason(v1alpha1.ReasonStackLost)
	}
}

func TestAPreviewShowsTheCreateThatAPendingRetryMayBring(t *testing.T) {
	f := lostQueue(t)
	f.finishOperation()
	f.runUntil(v1alpha1.ReasonStackLost)
	f.edit(withMissingInput)
	f.retry("in answer")
	f.runUntil(v1alpha1.ReasonWaitingForInput)
	f.edit("delaySeconds: 2")
	r := (&Previewer{Cloud: f.Cloud}).reconciler(Snapshot{Kinds: f.Kinds, Index: f.Index, Sources: f}, f.Options, func(render.Input) string { return "" })
	in, err := r.newRequest(f.ctx, f.obj, refreshRequest{})
	f.check(err)
	if got := r.previewChange(f.ctx, in, baseline{}, Preview{}); got.Action != PreviewCreate {
		t.Errorf("got %+v", got)
	}
	f.runUntil(v1alpha1.ReasonApplied)
}
