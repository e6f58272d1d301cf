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

func (f *fixture) observed() observation {
	f.t.Helper()
	in, at, want := f.upToDesire()
	seen, err := f.observe(f.ctx, in, at, want)
	f.check(err)
	return seen
}

func TestObserveReadsOnlyWhenStatusIsTooLittle(t *testing.T) {
	for name, tt := range map[string]struct {
		arrange func(*fixture)
		reads   bool
	}{
		"at rest":            {func(*fixture) {}, false},
		"after a message":    {(*fixture).finishOperation, true},
		"before an update":   {func(f *fixture) { f.edit("size: 2") }, true},
		"while suspended":    {func(f *fixture) { f.edit("size: 2, stack: {suspend: true}"); f.finishOperation() }, false},
		"under another name": {func(f *fixture) { f.Cluster = "renamed" }, true},
	} {
		f := ready(t, "")
		tt.arrange(f)
		if seen := f.observed(); seen.fresh != tt.reads || (f.aws.CountCalls(sandbox.CallFilter{}) > 0) != tt.reads || seen.stack == nil {
			t.Errorf("%s: read is %t, want %t", name, seen.fresh, tt.reads)
		}
	}
}

func TestObserveRecordsWhatWasSentAsApplied(t *testing.T) {
	f := newFixture(t, "size: 1")
	f.run()
	sent := f.obj.Status.Attempt.Digest
	f.edit("size: 2")
	f.finishOperation()
	if seen := f.observed(); seen.outcome != stack.Succeeded || seen.status.Applied.Digest != sent || seen.status.Outputs["size"] != "1" {
		t.Errorf("got %+v", seen.status)
	}
}

func TestObserveFindsTheCauseOfAFailureWithoutItsSecret(t *testing.T) {
	f := newFixture(t, withPassword)
	f.aws.Fail(sandbox.Failure{Reason: "${MasterUserPassword} is too short"})
	f.run()
	f.finishOperation()
	if seen := f.observed(); seen.outcome != stack.Failed || !strings.Contains(seen.status.Attempt.Cause, "[redacted] is too short") {
		t.Errorf("got %+v", seen.status.Attempt)
	}
}

func TestNoStatusShowsAFailureWithItsRetryUsedUp(t *testing.T) {
	f := ready(t, "")
	f.aws.Fail(sandbox.Failure{Reason: "no room", Times: 1})
	f.edit("size: 2")
	f.runUntil(v1alpha1.ReasonUpdateFailed)
	f.retry("1")
	f.prune = func(status *v1alpha1.ObjectStatus) {
		if status.HandledRetry == "1" && object.ReadyReasonOf(status) == v1alpha1.ReasonUpdateFailed {
			t.Errorf("got %+v", status)
		}
	}
	f.runUntil(v1alpha1.ReasonApplied)
}

func TestAFailedObservationProvesNothing(t *testing.T) {
	f := newFixture(t, "")
	f.aws.Fail(sandbox.Failure{Reason: "no room"})
	f.run()
	f.finishOperation()
	f.aws.FailCalls(sandbox.CallFault{Action: "DescribeStackEvents", Effect: sandbox.ServerError})
	in, at, want := f.upToDesire()
	if seen, err := f.observe(f.ctx, in, at, want); err == nil || !reflect.DeepEqual(seen.status, &f.obj.Status) {
		t.Errorf("got %v and %+v", err, seen.status)
	}
}

func TestObserveFollowsADeadIDOnlyToAStackOfOurOwn(t *testing.T) {
	ours := stack.Identity{Cluster: "prod", Kind: "Database", Namespace: "shop", Name: "orders"}
	theirs := ours
	theirs.Cluster = "staging"
	for name, tt := range map[string]struct {
		owner   stack.Identity
		attempt *v1alpha1.Attempt
		follows bool
	}{
		"our own":                     {ours, nil, true},
		"another cluster's":           {theirs, nil, false},
		"our own, after our deletion": {ours, &v1alpha1.Attempt{Operation: v1alpha1.OperationDelete, State: v1alpha1.AttemptAccepted}, false},
	} {
		f := ready(t, "")
		id := f.replaceStack(tt.owner.Tags(nil, nil))
		f.store(func(obj *object.Object) { obj.Status.Attempt = tt.attempt })
		f.finishOperation()
		seen := f.observed()
		if (seen.status.StackID == id) != tt.follows || (seen.stack != nil) != tt.follows || (seen.status.Applied == nil) != tt.follows {
			t.Errorf("%s: got %+v", name, seen.status)
		}
		if listed, _ := f.outsider().DescribeStack(f.ctx, id); tt.attempt == nil && stack.Differs(seen.status, listed) {
			t.Errorf("%s: each sweep would read it again", name)
		}
	}
}

func TestObserveFindsASuccessorUnderTheDefaultName(t *testing.T) {
	f := ready(t, "")
	live := f.obj.Status.DeepCopy()
	f.store(func(obj *object.Object) {
		obj.Status.StackID, obj.Status.Target.StackName = strings.Replace(live.StackID, live.Target.StackName, "adopted", 1)+"0", "adopted"
	})
	f.finishOperation()
	if status := f.observed().status; status.StackID != live.StackID || *status.Target != *live.Target {
		t.Errorf("got %s at %+v", status.StackID, status.Target)
	}
}

func TestObserveLeavesAStackUnderTheDefaultNameToAnObjectThatNamesAnother(t *testing.T) {
	f := ready(t, "")
	f.store(func(obj *object.Object) {
		obj.Options.Name = "second"
		obj.Status.StackID, obj.Status.Target.StackName = strings.Replace(obj.Status.StackID, obj.Status.Target.StackName, "second", 1)+"0", "second"
	})
	f.finishOperation()
	if seen := f.observed(); seen.stack != nil {
		t.Errorf("it took %s", seen.stack.Name)
	}
}
