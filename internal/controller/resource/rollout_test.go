package resource

import (
	"errors"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
		"in an outage":      {ready(v1alpha1.ReasonAWSUnavailable), holdingSlot},
		"unable to publish": {ready(v1alpha1.ReasonKubernetesError), holdingSlot},
		"unable to publish while awaiting approval": {func(obj *object.Object) {
			ready(v1alpha1.ReasonKubernetesError)(obj)
			obj.Status.Plan = &v1alpha1.Plan{}
		}, notInRollout},
		"failed":                  {func(obj *object.Object) { obj.Status.Attempt.Failures = 1 }, haltingRollout},
		"rejected":                {func(obj *object.Object) { obj.Status.Attempt.State = v1alpha1.AttemptFailed }, haltingRollout},
		"failed, and handed over": {func(obj *object.Object) { obj.Status.Attempt.Failures, obj.Status.NotOwned = 1, true }, notInRollout},
		"refused for now": {func(obj *object.Object) {
			obj.Status.Attempt.State, obj.Status.Attempt.RetryAt = v1alpha1.AttemptFailed, &metav1.Time{}
		}, notInRollout},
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
	if calls := f.aws.Calls(sandbox.CallFilter{Action: "ExecuteChangeSet"}); len(calls) > 0 || f.obj.ReadyReason() != v1alpha1.ReasonTemplateChanged ||
		!meta.IsStatusConditionTrue(f.obj.Status.Conditions, v1alpha1.ConditionOutdated) {
		t.Errorf("without a slot it made %d calls, and is %+v", len(calls), f.obj.Status.Conditions)
	}
	var woken []object.Key
	f.Wake = func(key object.Key) { woken = append(woken, key) }
	f.noteRollout(other, notInRollout)
	if f.run(); len(woken) == 0 || f.obj.ReadyReason() != v1alpha1.ReasonUpdating {
		t.Errorf("a free slot woke %v, and it is %s", woken, f.obj.ReadyReason())
	}
}

func TestARetryInAHaltedRolloutOutlastsAnOutage(t *testing.T) {
	f := ready(t, "")
	f.RolloutOutdated, f.DefaultTags = 1, map[string]string{"release": "2"}
	f.noteRollout(object.Key{Name: "other"}, haltingRollout)
	f.retry("1")
	f.run()
	f.aws.Settle()
	outage := f.aws.FailCalls(sandbox.CallFault{Action: "DescribeChangeSet", Effect: sandbox.ServerError})
	if _, err := f.Reconcile(f.ctx, f.obj.Key()); err == nil {
		t.Fatal("the outage went unnoticed")
	}
	f.aws.Clear(outage)
	if f.run(); f.obj.ReadyReason() != v1alpha1.ReasonUpdating {
		t.Errorf("it is %+v", f.obj.Status.Conditions)
	}
}

func TestAnObjectThatBecomesUnreadableStillHaltsTheRollout(t *testing.T) {
	f := ready(t, "")
	f.RolloutOutdated = 1
	f.noteRollout(f.obj.Key(), haltingRollout)
	f.store(func(obj *object.Object) { obj.Status, obj.Unreadable = v1alpha1.ObjectStatus{}, errors.New("garbled") })
	if f.run(); f.rollout.haltedBy() == "" {
		t.Error("the halt is lifted")
	}
}

func TestOnlyAWriteThatMayHaveBeenStoredKeepsASlot(t *testing.T) {
	for keeps, writeErr := range map[bool]error{true: errors.New("timeout"), false: apierrors.NewForbidden(schema.GroupResource{}, "orders", nil)} {
		f := ready(t, "")
		f.RolloutOutdated, f.DefaultTags, f.writeErr = 1, map[string]string{"release": "2"}, writeErr
		if _, err := f.Reconcile(f.ctx, f.obj.Key()); err == nil || f.rollout.admit(object.Key{Name: "other"}, 1) == keeps {
			t.Errorf("after %v, want the slot kept: %t", err, keeps)
		}
	}
}
