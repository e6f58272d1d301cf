package resource

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestOnlyAnObjectThatIsAtWorkHoldsASlot(t *testing.T) {
	ready := func(reason string) func(*object.Object) {
		return func(obj *object.Object) {
			obj.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Reason: reason}}
		}
	}
	for name, tt := range map[string]struct {
		arrange func(*object.Object)
		want    rolloutState
	}{
		"updating":          {ready(v1alpha1.ReasonUpdating), holdingSlot},
		"awaiting approval": {ready(v1alpha1.ReasonAwaitingApproval), notInRollout},
		"suspended":         {func(obj *object.Object) { obj.Options.Suspend = true }, notInRollout},
		"missing an input":  {ready(v1alpha1.ReasonWaitingForInput), notInRollout},
		"denied":            {ready(v1alpha1.ReasonAccessDenied), notInRollout},
		"failed":            {func(obj *object.Object) { obj.Status.Attempt.Failures = 1 }, haltingRollout},
	} {
		obj := &object.Object{Status: v1alpha1.ObjectStatus{Attempt: &v1alpha1.Attempt{Purpose: v1alpha1.PurposeRollout}}}
		if tt.arrange(obj); rolloutStateOf(obj, false) != tt.want {
			t.Errorf("%s: got %d, want %d", name, rolloutStateOf(obj, false), tt.want)
		}
	}
}

func TestAFreedSlotWakesTheNextObjectUnlessTheRolloutHasHalted(t *testing.T) {
	var r rollout
	a, b := object.Key{Name: "a"}, object.Key{Name: "b"}
	if !r.admit(a, 1) || r.admit(b, 1) || len(r.note(b, waitingForSlot, 1)) > 0 {
		t.Fatal("one slot was not handed out once")
	}
	if woken := r.note(a, notInRollout, 1); !slices.Equal(woken, []object.Key{b}) {
		t.Errorf("a freed slot wakes %v", woken)
	}
	if r.note(a, haltingRollout, 1); r.admit(b, 1) || r.haltedBy() != a.String() {
		t.Error("a failure has not halted the rollout")
	}
}

func TestAnObjectThatGaveUpItsSlotNeedsOneToGoOn(t *testing.T) {
	f := ready(t, "")
	f.RolloutOutdated, f.DefaultTags = 1, map[string]string{"release": "2"}
	f.run()
	f.aws.Settle()
	denial := f.aws.FailCalls(sandbox.CallFault{Action: "ExecuteChangeSet", Effect: sandbox.Deny})
	other := object.Key{Name: "other"}
	if _, err := f.Reconcile(f.ctx, f.obj.Key()); err == nil || !f.rollout.admit(other, 1) {
		t.Fatalf("after %v the slot is not free", err)
	}

	f.aws.Clear(denial)
	f.aws.ResetCalls()
	f.run()
	f.wantCalls("DescribeChangeSet", "DescribeStacks", "DeleteChangeSet")
	if !meta.IsStatusConditionTrue(f.obj.Status.Conditions, v1alpha1.ConditionOutdated) || f.obj.ReadyReason() != v1alpha1.ReasonApplied {
		t.Errorf("without a slot it is %+v", f.obj.Status.Conditions)
	}
	f.noteRollout(other, notInRollout)
	if f.run(); f.obj.ReadyReason() != v1alpha1.ReasonPlanning {
		t.Errorf("with a free slot it is %s", f.obj.ReadyReason())
	}
}
