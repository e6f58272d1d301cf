package resource

import (
	"cmp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestExecuteStoresTheAttemptBeforeItsCall(t *testing.T) {
	f := ready(t, "")
	f.edit("size: 2")
	f.aws.SetHooks(sandbox.Hooks{Before: func(call sandbox.Call) error {
		if a := f.obj.Status.Attempt; call.Mutating && (a == nil || a.Token != call.Token || f.obj.ReadyReason() != v1alpha1.ReasonUpdating) {
			t.Errorf("%s was called with the stored status %+v", call.Action, f.obj.Status)
		}
		return nil
	}})
	_, _, done := f.upToExecute(nil)
	if done.status.Attempt.State != v1alpha1.AttemptAccepted || done.stack.Status != stack.UpdateInProgress || done.decision.Action != stack.None {
		t.Errorf("got %+v", done)
	}
	f.wantCalls("DescribeStacks", "UpdateStack")
}

func TestExecuteCallsNothingForAnObjectThatHasChanged(t *testing.T) {
	f := ready(t, "")
	f.edit("size: 2")
	if _, _, done := f.upToExecute(func() { f.edit("size: 1") }); !done.outOfDate || done.called || done.status.Attempt != nil {
		t.Errorf("got %+v", done)
	}
	f.wantCalls("DescribeStacks")
}

func TestExecuteRecordsWhatIsKnownOfAFailedCall(t *testing.T) {
	for effect, want := range map[sandbox.Effect]v1alpha1.AttemptState{sandbox.LoseReply: v1alpha1.AttemptSending, sandbox.Deny: ""} {
		f := ready(t, "")
		f.edit("size: 2")
		f.aws.FailCalls(sandbox.CallFault{Action: "UpdateStack", Effect: effect})
		_, _, done := f.upToExecute(nil)
		if got := cmp.Or(done.status.Attempt, &v1alpha1.Attempt{}).State; got != want || len(done.transient) != 1 || done.failure == nil {
			t.Errorf("%s leaves the attempt %q and the errors %v", effect, got, done.transient)
		}
	}
}

func TestExecuteShowsAPlansValuesUnlessASecretIsAbout(t *testing.T) {
	for valuesFrom, after := range map[string]string{"": "other", ", valuesFrom: [{targetPath: password, secretKeyRef: {name: db, key: value}}]": ""} {
		options := "stack: {approval: Destructive" + valuesFrom + "}"
		f := ready(t, options)
		f.edit("name: other, " + options)
		f.run()
		f.aws.Settle()
		_, _, done := f.upToExecute(nil)
		if plan := done.status.Plan; plan == nil || !plan.Changes[0].Destructive() || plan.Changes[0].Properties[0].After != after {
			t.Errorf("with %q the plan is %+v", valuesFrom, plan)
		}
	}
}

func TestRetainReleasesAnObjectWithoutAWS(t *testing.T) {
	f := ready(t, "stack: {deletionPolicy: Retain}")
	f.store(func(obj *object.Object) { obj.DeletionTimestamp = &metav1.Time{} })
	if done, ok := f.finishWithoutAWS(f.ctx, f.request()); !ok || !done.released || len(f.obj.Finalizers) > 0 || f.published != nil {
		t.Errorf("got %+v", done)
	}
	f.wantCalls()
}

func TestAnUndoneEditLeavesNothingForTheNextReconcileToWrite(t *testing.T) {
	f := ready(t, "")
	f.edit("stack: {approval: Always, valuesFrom: [{targetPath: password, secretKeyRef: {name: db, key: value}}]}")
	f.run()
	f.aws.Settle()
	f.edit("")
	f.run()
	if status := f.obj.Status; !f.obj.Ready() || len(status.SecretVersions) > 0 {
		t.Errorf("the object is %s, and records %v", f.obj.ReadyReason(), status.SecretVersions)
	}
}
