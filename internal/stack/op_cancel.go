package stack

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Cancel rolls back the update that is running. It has no attempt of its own: the update's is settled as usual.
const Cancel Action = "Cancel"

func sendCancel(ctx context.Context, api API, req Request) error {
	return api.CancelUpdateStack(ctx, req.Call)
}

// amendForCancel keeps the update's token, by which its events are known.
func amendForCancel(r AttemptRecorder, d Decision, _ string) {
	if a := r.Status.Attempt; mayBeUpdating(a) {
		a.CancelledBy = d.CancelledBy
	}
}

func cancelAccepted(r AttemptRecorder, live *Stack) {
	live.Status = UpdateRollbackInProgress
	r.Status.ResourceStatus, r.Status.ResourceStatusReason = string(live.Status), ""
}

// mayBeUpdating reports whether the attempt is an update that has not been seen to end.
func mayBeUpdating(a *v1alpha1.Attempt) bool {
	return a != nil && a.State != v1alpha1.AttemptFailed && (a.Operation == v1alpha1.OperationUpdate || a.Operation == v1alpha1.OperationPrepareDelete)
}

// Deadline returns when the attempt's update is to be cancelled; ok is false if never.
func Deadline(a *v1alpha1.Attempt, timeout time.Duration) (_ time.Time, ok bool) {
	if timeout <= 0 || !mayBeUpdating(a) || a.Operation == v1alpha1.OperationPrepareDelete || a.StartedAt == nil {
		return time.Time{}, false
	}
	// StartedAt is rounded down.
	return a.StartedAt.Add(timeout + time.Second), true
}

// MarkHarmful records that the attempt's update must be cancelled, and not sent again unasked. It reports whether that is new.
func (r AttemptRecorder) MarkHarmful(cause string) bool {
	a := r.Status.Attempt
	if !mayBeUpdating(a) || a.CancelledBy != "" {
		return false
	}
	a.CancelledBy, a.CancelCause = v1alpha1.CancelledByHealthCheck, cause
	return true
}

// FoundHarmful reports whether the attempt's update has that mark, and has not been seen to end.
func FoundHarmful(a *v1alpha1.Attempt) bool {
	return mayBeUpdating(a) && a.CancelledBy == v1alpha1.CancelledByHealthCheck
}

// UpdateRunning reports whether there is an update to cancel, or an accepted one that is about to show.
func UpdateRunning(live *Stack, a *v1alpha1.Attempt) bool {
	return live != nil && (live.Status == UpdateInProgress ||
		mayBeUpdating(a) && a.State == v1alpha1.AttemptAccepted && !live.Status.InProgress())
}

// cancelDue returns what asks for a cancel now, or "".
func (s situation) cancelDue() v1alpha1.CancelledBy {
	deadline, timed := Deadline(s.status.Attempt, s.want.Timeout)
	switch {
	case s.live == nil || s.live.Status != UpdateInProgress:
	case s.live.Owner != Ours && !mayBeUpdating(s.status.Attempt):
		// It is yet to be adopted, and the update is somebody else's.
	case FoundHarmful(s.status.Attempt) && !s.live.UpdatedByOthers:
		return v1alpha1.CancelledByHealthCheck
	case s.want.Cancel:
		return v1alpha1.CancelledByAnnotation
	case timed && !s.now.Before(deadline) && !s.live.UpdatedByOthers:
		return v1alpha1.CancelledByTimeout
	}
	return ""
}

func (s situation) cancel() Decision {
	d := act(Cancel, v1alpha1.ReasonRollingBack, "Cancelling the update of stack "+s.live.Name+".")
	d.CancelledBy = s.cancelDue()
	return d
}

// cancelled reports whether the object still asks for what was cancelled. It goes by the user's values and not by
// the digest, or a new template or tag would send the cancelled edit along.
func (s situation) cancelled() bool {
	switch {
	case s.attempt.CancelledBy == "" || s.want.Retry || s.live == nil:
		return false
	case s.attempt.Purpose == v1alpha1.PurposeRepair:
		return s.attemptIsCurrent()
	}
	alreadyApplied := s.trusted() && s.status.Applied.Digest == s.want.Digest
	return digest.SameValues(s.attempt.Inputs, s.want.Inputs) && !alreadyApplied
}

func (s situation) reportCancelled() Decision {
	how, next := "", "Correct or undo the edit, or send it again with: "
	switch s.attempt.CancelledBy {
	case v1alpha1.CancelledByAnnotation:
		how = " on request"
	case v1alpha1.CancelledByTimeout:
		how, next = ", as it ran longer than spec.stack.timeout", "Correct or undo the edit, or raise the timeout and run: "
	case v1alpha1.CancelledByOutside:
		how = " outside the operator"
	case v1alpha1.CancelledByHealthCheck:
		// While the object was suspended, the update may have failed by itself.
		return stalled(v1alpha1.ReasonCancelled, "The update was rolled back. %s %s%s", s.attempt.CancelCause, next, s.retryCommand())
	}
	cause := ""
	if s.attempt.Reason == v1alpha1.ReasonCancelled {
		cause = " " + Sentence(s.attempt.Cause)
	}
	return stalled(v1alpha1.ReasonCancelled, "The update was cancelled%s.%s %s%s", how, cause, next, s.retryCommand())
}

// RolledBack reports whether the stack rests after a rollback that may be of the attempt's update, and nothing says yet
// that it was cancelled.
func (r AttemptRecorder) RolledBack(live *Stack) bool {
	a := r.Status.Attempt
	return mayBeUpdating(a) && a.CancelledBy == "" && live != nil && live.Version != a.StackVersion && live.Status.Rollback() && !live.Status.InProgress()
}

// TokenPrefix starts the token of each of the operator's calls.
const TokenPrefix = "aws-operator-"

// UpdateToken returns the token by which one operation's events would show the attempt's update. An update whose reply
// was lost can be sent again while it runs, and the attempt then has the token of the call that was refused.
func UpdateToken(events []Event, a *v1alpha1.Attempt) string {
	i := slices.IndexFunc(events, func(e Event) bool { return e.OfStack && e.Status == UpdateInProgress })
	if a.State != v1alpha1.AttemptAccepted && i >= 0 && strings.HasPrefix(events[i].Token, TokenPrefix) {
		return events[i].Token
	}
	return a.Token
}

// WasCancelled reports whether a person began the rollback of the update with that token. events are one operation's.
func WasCancelled(events []Event, token string) bool {
	i := slices.IndexFunc(events, func(e Event) bool { return e.OfStack && e.Status == UpdateRollbackInProgress })
	if i < 0 || !HasToken(events, token) {
		return false
	}
	// AWS documents neither the reason nor the token of that event, so either will do.
	return redact.Redactor{}.Reason(events[i].Reason) == userInitiated || events[i].Token != "" && events[i].Token != token
}
