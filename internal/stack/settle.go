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
func (l Ledger) Ended(live *Stack) bool {
	a := l.Status.Attempt
	if a == nil || a.State != v1alpha1.AttemptAccepted || live == nil || live.Status.InProgress() || live.Version == a.StackVersion {
		return false
	}
	return a.Operation == v1alpha1.OperationUpdate || a.Operation == v1alpha1.OperationContinueRollback && live.Status.Usable()
}

// Overtaken records that somebody else's operation has followed the attempt's, whose fate is thus unknown.
func (l Ledger) Overtaken() { l.Status.Attempt.State = v1alpha1.AttemptSending }

// Settle folds a fresh read of the stack into the attempt.
func (l Ledger) Settle(live *Stack) Outcome {
	a := l.Status.Attempt
	switch {
	case a == nil:
		return Open
	case a.State == v1alpha1.AttemptSending:
		l.settleUnknown(live)
		return Open
	case live == nil:
		return l.settleGone()
	case a.State != v1alpha1.AttemptAccepted, a.Operation == v1alpha1.OperationPlan, live.Status.InProgress():
		return Open
	}
	switch a.Operation {
	case v1alpha1.OperationCreate:
		return l.settleCreate(live)
	case v1alpha1.OperationUpdate:
		return l.settleUpdate(live)
	case v1alpha1.OperationContinueRollback:
		return l.settleContinue(live)
	default:
		// A delete that ends with the stack at rest has failed, or has bounced back to the earlier status.
		return l.failed(v1alpha1.ReasonDeleteFailed, live)
	}
}

// settleUnknown handles a call that may or may not have reached AWS. It proves nothing.
func (l Ledger) settleUnknown(live *Stack) {
	a := l.Status.Attempt
	a.State = v1alpha1.AttemptIdle
	if a.Operation == v1alpha1.OperationUpdate {
		l.distrust()
	}
	switch {
	case live == nil:
		l.settleGone()
	case a.ChangeSet != "" && live.Version == a.StackVersion:
		// The change set has a name to look for, and an approval given to it still holds.
		a.Operation, a.State = v1alpha1.OperationPlan, v1alpha1.AttemptAccepted
	default:
		l.Status.Plan = nil
	}
}

func (l Ledger) settleGone() Outcome {
	a := l.Status.Attempt
	a.ChangeSet, l.Status.Plan = "", nil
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

func (l Ledger) settleCreate(live *Stack) Outcome {
	switch {
	case live.Status == CreateComplete:
		l.Promote(live.Version)
		return Succeeded
	case live.Status.Usable():
		// Somebody updated the stack before we saw the create end.
		l.Promote(live.Version)
		l.distrust()
		return Succeeded
	case live.Status.Rollback():
		l.Status.RollbackCount++
	}
	return l.failed(v1alpha1.ReasonCreateFailed, live)
}

func (l Ledger) settleUpdate(live *Stack) Outcome {
	a := l.Status.Attempt
	switch {
	case live.Version == a.StackVersion && a.StartedAt != nil && l.Now.Before(l.Pace.After(a.StartedAt.Time, startGrace).Time):
		return Lagging
	case live.Version == a.StackVersion:
		l.distrust()
	case live.Status == UpdateComplete:
		l.Promote(live.Version)
		return Succeeded
	case live.Status == UpdateRollbackComplete:
		l.Status.RollbackCount++
		l.followRollback(live)
	case live.Status == UpdateRollbackFailed:
		l.Status.RollbackCount++
		l.followRollback(live)
		return l.failed(v1alpha1.ReasonRollbackFailed, live)
	}
	return l.failed(v1alpha1.ReasonUpdateFailed, live)
}

func (l Ledger) settleContinue(live *Stack) Outcome {
	if live.Status.Rollback() {
		l.followRollback(live)
	}
	if !live.Status.Usable() {
		return l.failed(v1alpha1.ReasonRollbackFailed, live)
	}
	// The rollback and the update after it are one try, so the count stays.
	l.Status.Attempt.State = v1alpha1.AttemptIdle
	return Succeeded
}

// followRollback moves applied to the stack's new version: the stack runs what it ran before the attempt.
func (l Ledger) followRollback(live *Stack) {
	a, applied := l.Status.Attempt, l.Status.Applied
	if applied == nil || applied.StackVersion != a.StackVersion {
		return
	}
	applied.StackVersion = live.Version
	// AWS does not promise that a rollback restores the stack's tags.
	if hashMap(live.Tags) != a.StackTags {
		l.distrust()
	}
}

func (l Ledger) failed(reason string, live *Stack) Outcome {
	l.Fail(reason, Explain(live, nil))
	return Failed
}
