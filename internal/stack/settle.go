package stack

import "github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"

// Outcome is what a fresh read of the stack says about the attempt.
type Outcome int

// The outcomes.
const (
	// Open means that there is no news.
	Open Outcome = iota
	// Lagging means that the read does not show the accepted call yet.
	Lagging
	Succeeded
	// Failed leaves the attempt with the stack's own reason as its cause; the events have a better one.
	Failed
)

// Ended reports whether the stack is at rest after an accepted update or rollback, so that Settle would take
// its state for that call's result.
func (r AttemptRecorder) Ended(live *Stack) bool {
	a := r.Status.Attempt
	if a == nil || a.State != v1alpha1.AttemptAccepted || live == nil || live.Status.InProgress() || live.Version == a.StackVersion {
		return false
	}
	return a.Operation == v1alpha1.OperationUpdate || a.Operation == v1alpha1.OperationContinueRollback && live.Status.Usable()
}

// MarkUnknown records that somebody else's operation has followed the attempt's, whose fate is thus unknown.
func (r AttemptRecorder) MarkUnknown() { r.Status.Attempt.State = v1alpha1.AttemptSending }

// Settle folds a fresh read of the stack into the attempt.
func (r AttemptRecorder) Settle(live *Stack) Outcome {
	a := r.Status.Attempt
	switch {
	case a == nil:
		return Open
	case a.State == v1alpha1.AttemptSending:
		r.settleUnknown(live)
		return Open
	case live == nil:
		return r.settleGone()
	case a.State != v1alpha1.AttemptAccepted, a.Operation == v1alpha1.OperationPlan, live.Status.InProgress():
		return Open
	}
	switch a.Operation {
	case v1alpha1.OperationCreate:
		return r.settleCreate(live)
	case v1alpha1.OperationUpdate:
		return r.settleUpdate(live)
	case v1alpha1.OperationContinueRollback:
		return r.settleContinue(live)
	default:
		// A delete that ends with the stack at rest has failed, or has bounced back to the earlier status.
		return r.failed(v1alpha1.ReasonDeleteFailed, live)
	}
}

// settleUnknown handles a call that may or may not have reached AWS. It proves nothing.
func (r AttemptRecorder) settleUnknown(live *Stack) {
	a := r.Status.Attempt
	a.State = v1alpha1.AttemptIdle
	if a.Operation == v1alpha1.OperationUpdate {
		r.invalidateApplied()
	}
	switch {
	case live == nil:
		r.settleGone()
	case a.ChangeSet != "" && live.Version == a.StackVersion:
		// The change set has a name to look for, and an approval given to it still holds.
		a.Operation, a.State = v1alpha1.OperationPlan, v1alpha1.AttemptAccepted
	default:
		r.Status.Plan = nil
	}
}

func (r AttemptRecorder) settleGone() Outcome {
	a := r.Status.Attempt
	a.ChangeSet, r.Status.Plan = "", nil
	if a.State == v1alpha1.AttemptFailed && a.Operation == v1alpha1.OperationCreate {
		return Open
	}
	wasDelete := a.State == v1alpha1.AttemptAccepted && a.Operation == v1alpha1.OperationDelete
	a.State = v1alpha1.AttemptIdle
	if wasDelete {
		return Succeeded
	}
	return Open
}

func (r AttemptRecorder) settleCreate(live *Stack) Outcome {
	switch {
	case live.Status == CreateComplete:
		r.MarkApplied(live.Version)
		return Succeeded
	case live.Status.Usable():
		// Somebody updated the stack before we saw the create end.
		r.MarkApplied(live.Version)
		r.invalidateApplied()
		return Succeeded
	case live.Status.Rollback():
		r.Status.RollbackCount++
	}
	return r.failed(v1alpha1.ReasonCreateFailed, live)
}

func (r AttemptRecorder) settleUpdate(live *Stack) Outcome {
	a := r.Status.Attempt
	switch {
	case live.Version == a.StackVersion && a.StartedAt != nil && r.Now.Before(r.TimeScale.After(a.StartedAt.Time, startGrace).Time):
		return Lagging
	case live.Version == a.StackVersion:
		r.invalidateApplied()
	case live.Status == UpdateComplete:
		r.MarkApplied(live.Version)
		return Succeeded
	case live.Status == UpdateRollbackComplete:
		r.Status.RollbackCount++
		r.followRollback(live)
	case live.Status == UpdateRollbackFailed:
		r.Status.RollbackCount++
		r.followRollback(live)
		return r.failed(v1alpha1.ReasonRollbackFailed, live)
	}
	return r.failed(v1alpha1.ReasonUpdateFailed, live)
}

func (r AttemptRecorder) settleContinue(live *Stack) Outcome {
	if live.Status.Rollback() {
		r.followRollback(live)
	}
	if !live.Status.Usable() {
		return r.failed(v1alpha1.ReasonRollbackFailed, live)
	}
	// The rollback and the update after it are one try, so the count stays.
	r.Status.Attempt.State = v1alpha1.AttemptIdle
	return Succeeded
}

// followRollback moves applied to the stack's new version: the stack runs what it ran before the attempt.
func (r AttemptRecorder) followRollback(live *Stack) {
	a, applied := r.Status.Attempt, r.Status.Applied
	if applied == nil || applied.StackVersion != a.StackVersion {
		return
	}
	applied.StackVersion = live.Version
	// AWS does not promise that a rollback restores the stack's tags.
	if hashMap(live.Tags) != a.StackTags {
		r.invalidateApplied()
	}
}

func (r AttemptRecorder) failed(reason string, live *Stack) Outcome {
	r.Fail(reason, Explain(live, nil))
	return Failed
}
