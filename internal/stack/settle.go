package stack

import (
	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Outcome is what a fresh read of the stack says about the attempt.
type Outcome int

// The outcomes.
const (
	// Open means that there is no news.
	Open Outcome = iota
	// Lagging means that the read does not show the accepted call yet.
	Lagging
	Succeeded
	// Failed leaves the attempt's cause to be filled in from the stack's events.
	Failed
)

// Ended reports whether the stack is at rest after an accepted update or rollback, so that Settle would take
// its state for that call's result.
func (r AttemptRecorder) Ended(live *Stack) bool {
	a := r.Status.Attempt
	if a == nil || a.State != v1alpha1.AttemptAccepted || live == nil || live.Status.InProgress() || live.Version == a.StackVersion {
		return false
	}
	op, err := recordedOperation(a.Operation)
	return err == nil && (op.updates || op.enters.Rollback() && live.Status.Usable())
}

// MarkUnknown records that somebody else's operation has followed the attempt's, whose fate is thus unknown.
func (r AttemptRecorder) MarkUnknown() { r.Status.Attempt.State = v1alpha1.AttemptSending }

// Settle folds a fresh read of the stack into the attempt.
func (r AttemptRecorder) Settle(live *Stack) (Outcome, error) {
	a := r.Status.Attempt
	if a == nil {
		return Open, nil
	}
	op, err := recordedOperation(a.Operation)
	switch {
	case err != nil:
		return Open, err
	case a.State == v1alpha1.AttemptSending:
		r.settleUnknown(op, live)
	case live == nil:
		return r.settleGone(), nil
	case a.State == v1alpha1.AttemptAccepted && op.settle != nil && !live.Status.InProgress():
		return op.settle(r, live), nil
	}
	return Open, nil
}

// settleUnknown handles a call that may or may not have reached AWS. It proves nothing.
func (r AttemptRecorder) settleUnknown(op *Operation, live *Stack) {
	a := r.Status.Attempt
	a.State = v1alpha1.AttemptIdle
	if op.updates {
		r.invalidateApplied()
		if applied := r.Status.Applied; applied != nil && a.Inputs != "" && !digest.SameTemplate(applied.Inputs, a.Inputs) {
			// The stack may have either template, so a return to the earlier one must be guarded like an upgrade.
			applied.Inputs = digest.WithTemplate(applied.Inputs, "unknown")
		}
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
	if a.Operation == v1alpha1.OperationClear && a.Purpose == v1alpha1.PurposeImport {
		// The stack went because the import had failed, which still stands.
		r.stall(v1alpha1.ReasonImportFailed, a.Cause)
		return Open
	}
	wasDelete := a.State == v1alpha1.AttemptAccepted && a.Operation == v1alpha1.OperationDelete
	a.State = v1alpha1.AttemptIdle
	if wasDelete {
		return Succeeded
	}
	return Open
}

func (r AttemptRecorder) failed(reason string) Outcome {
	r.fail(reason, "")
	return Failed
}
