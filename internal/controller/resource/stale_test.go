package resource

import (
	"reflect"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func (f *fixture) resizeToTwo() {
	f.edit("size: 2")
	f.run()
	f.finishOperation()
	f.run()
}

func (f *fixture) wantReason(want string) {
	f.t.Helper()
	if got := f.obj.ReadyReason(); got != want {
		f.t.Fatalf("the object is %s, want %s: %+v", got, want, f.obj.Status.Conditions)
	}
}

func TestAStaleReadLeavesAnObjectAtRestAsItIs(t *testing.T) {
	for steps := 1; steps <= 5; steps++ {
		f := ready(t, "")
		f.resizeToTwo()
		before := f.obj
		f.aws.StepBack(sandbox.StaleRead{Steps: steps, Times: 1})
		f.finishOperation()
		if f.run(); !reflect.DeepEqual(f.obj, before) || f.published[0].Data["size"] != "2" || !f.Refreshing(f.obj.Key()) {
			t.Errorf("%d steps back: got %+v, and published %v", steps, f.obj.Status, f.published)
		}
		if f.run(); f.Refreshing(f.obj.Key()) {
			t.Errorf("%d steps back: the true read was not taken", steps)
		}
	}
}

func TestAStaleReadDoesNotUseUpTheMessageOfAnOutsideUpdate(t *testing.T) {
	f := ready(t, "")
	f.updateInConsole("Size", "9")
	f.aws.Settle()
	f.aws.StepBack(sandbox.StaleRead{Steps: 3, Times: 1})
	f.Refresh(f.obj.Key(), &stack.Event{Token: "console", Time: f.Now()})
	f.run()
	f.run()
	f.wantReason(v1alpha1.ReasonUpdating)
}

func TestStaleReadsThatLastAreReportedAndARetryEndsThem(t *testing.T) {
	f := ready(t, "")
	f.resizeToTwo()
	// This stands for an AWS whose LastUpdatedTime really goes back.
	f.store(func(obj *object.Object) { obj.Status.StackVersion = "2099-01-01T00:00:00Z" })
	f.edit("size: 3")
	f.aws.ResetCalls()
	for range lastingReads + 1 {
		f.run()
		f.wantReason(v1alpha1.ReasonUpdatePending)
	}
	f.aws.Advance(lastingTime)
	f.run()
	f.wantReason(v1alpha1.ReasonAWSUnavailable)
	if message := f.obj.Status.Conditions[0].Message; !strings.Contains(message, v1alpha1.AnnotationRetry) || f.aws.CountCalls(sandbox.CallFilter{Action: "UpdateStack"}) > 0 {
		t.Errorf("an update was sent, or this names no way out: %s", message)
	}
	f.retry("1")
	f.run()
	f.wantReason(v1alpha1.ReasonUpdating)
}

func TestEventsThatNeverAgreeOnlyDelayAnEdit(t *testing.T) {
	f := ready(t, "")
	f.updateInConsole("Size", "9")
	f.aws.Settle()
	// This stands for an update that leaves events and does not move LastUpdatedTime.
	f.aws.StepBack(sandbox.StaleRead{Steps: 3})
	f.edit("size: 3")
	for range lastingReads + 1 {
		f.run()
		f.wantReason(v1alpha1.ReasonUpdatePending)
	}
	f.aws.Advance(lastingTime)
	f.run()
	f.wantReason(v1alpha1.ReasonUpdating)
}

func TestAStackThatStatusDoesNotNameIsTakenAgainstItsEventsOnlyOnRequest(t *testing.T) {
	f := ready(t, "")
	f.updateInConsole("Size", "9")
	f.aws.Settle()
	f.aws.StepBack(sandbox.StaleRead{Steps: 3})
	f.store(func(obj *object.Object) { obj.Status = v1alpha1.ObjectStatus{} })
	f.edit("size: 3")
	f.aws.ResetCalls()
	for range 2 * lastingReads {
		f.run()
		f.aws.Advance(lastingTime)
	}
	f.wantReason(v1alpha1.ReasonAWSUnavailable)
	for _, action := range []string{"UpdateStack", "CreateChangeSet"} {
		if f.aws.CountCalls(sandbox.CallFilter{Action: action}) > 0 {
			t.Errorf("%s was sent", action)
		}
	}
	f.retry("1")
	if f.run(); f.obj.Status.StackID == "" {
		t.Errorf("after the retry: %+v", f.obj.Status)
	}
}

func TestAStackThatStatusHasAsAnothersIsNotTakenBackAgainstItsEvents(t *testing.T) {
	f := ready(t, "")
	f.updateInConsole("Size", "9")
	f.aws.Settle()
	f.aws.StepBack(sandbox.StaleRead{Steps: 3})
	// This is the status after a read during a handover.
	f.store(func(obj *object.Object) { obj.Status.NotOwned, obj.Status.StackVersion = true, "" })
	f.edit("size: 3")
	for range 2 * lastingReads {
		f.run()
		f.aws.Advance(lastingTime)
	}
	f.wantReason(v1alpha1.ReasonAWSUnavailable)
	if !f.obj.Status.NotOwned {
		t.Error("the object has taken the stack back")
	}
}

func TestOnlyStaleReadsInARowCountAsLasting(t *testing.T) {
	f := ready(t, "")
	in := f.request()
	in.refresh = refreshRequest{wanted: true, repeats: lastingReads, staleReads: lastingReads, staleSince: f.Now().Add(-lastingTime)}
	// A true read whose call is refused comes between.
	for _, behind := range []bool{false, true} {
		f.requestReread(in, observation{behind: behind})
		in.refresh, _ = f.states.takeRefresh(f.obj.Key())
	}
	if in.refresh.staleReads != 1 || f.staleForLong(in) {
		t.Errorf("got %+v", in.refresh)
	}
}

func TestAStackThatItsEventsShowIsNeverTakenForGone(t *testing.T) {
	f := ready(t, "")
	f.aws.StepBack(sandbox.StaleRead{Steps: 99})
	f.retry("1")
	f.delete()
	for range 2 * lastingReads {
		f.run()
		f.aws.Advance(lastingTime)
	}
	if len(f.obj.Finalizers) == 0 {
		t.Error("the object has let go of its stack")
	}
}

func TestStacksAreChangedAndDeletedWithoutTheRightToReadTheirEvents(t *testing.T) {
	f := ready(t, "")
	f.aws.FailCalls(sandbox.CallFault{Action: "DescribeStackEvents", Effect: sandbox.Deny})
	f.resizeToTwo()
	f.wantReason(v1alpha1.ReasonApplied)
	f.delete()
	f.run()
	f.finishOperation()
	if f.run(); len(f.obj.Finalizers) > 0 || len(f.aws.Stacks()) > 0 {
		t.Errorf("got %+v", f.obj.Status)
	}
}

func TestARetryFromBeforeStaleReadsLastedDoesNotEndThem(t *testing.T) {
	f := ready(t, "")
	f.resizeToTwo()
	f.store(func(obj *object.Object) {
		obj.Status.StackVersion, obj.Annotations = "2099-01-01T00:00:00Z", map[string]string{v1alpha1.AnnotationRetry: "1"}
	})
	f.edit("size: 3")
	for range lastingReads + 1 {
		f.run()
	}
	f.aws.Advance(lastingTime)
	// The reads have lasted by now, but status has yet to say so.
	f.retry("2")
	for range 2 {
		f.run()
		f.wantReason(v1alpha1.ReasonAWSUnavailable)
	}
	f.retry("3")
	f.run()
	f.wantReason(v1alpha1.ReasonUpdating)
}

func TestAChangeThatWasDecidedWithoutAReadWaitsForOne(t *testing.T) {
	for _, afterStaleRead := range []bool{false, true} {
		f := ready(t, "")
		in, at, _ := f.upToDesire()
		known := recorded(at.status)
		known.behind = afterStaleRead
		seen, err := f.confirm(f.ctx, in, at, known, stack.Decision{Action: stack.Delete})
		// After a stale read, the next one keeps to the backoff.
		if err == nil || seen.behind != afterStaleRead || f.Refreshing(f.obj.Key()) == afterStaleRead {
			t.Errorf("after a stale read: %t; got %v", afterStaleRead, err)
		}
	}
}
