package stack

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Ledger keeps status.attempt and status.applied: what was sent, and what that proves about the stack.
type Ledger struct {
	Status *v1alpha1.ObjectStatus
	Now    time.Time
	Pace   Pace
}

var operations = map[Action]v1alpha1.Operation{
	Create:           v1alpha1.OperationCreate,
	Update:           v1alpha1.OperationUpdate,
	Execute:          v1alpha1.OperationUpdate,
	Plan:             v1alpha1.OperationPlan,
	Delete:           v1alpha1.OperationDelete,
	Clear:            v1alpha1.OperationClear,
	ContinueRollback: v1alpha1.OperationContinueRollback,
}

// Begin records a call that is about to be made. token must be random and fresh.
func (l Ledger) Begin(d Decision, want Desired, live *Stack, token string) {
	last := l.Status.Attempt
	if d.Action == Discard {
		// The attempt already names the change set. The new token makes this a write, which a stale reader loses.
		last.Token = token
		return
	}
	next := &v1alpha1.Attempt{
		Operation: operations[d.Action],
		State:     v1alpha1.AttemptSending,
		Token:     token,
		Digest:    want.Digest,
		Inputs:    want.Inputs,
		Purpose:   d.Purpose,
		StartedAt: &metav1.Time{Time: l.Now.Truncate(time.Second)},
	}
	if live != nil {
		next.StackVersion, next.StackTags = live.Version, hashMap(live.Tags)
	}
	if last != nil && last.Digest == next.Digest && !want.Retry {
		next.Failures, next.Cause = last.Failures, last.Cause
	}
	switch d.Action {
	case Create:
		l.Status.StackID, l.Status.StackVersion, l.Status.Applied, l.Status.Drift = "", "", nil, nil
	case Plan:
		next.ChangeSet = changeSetPrefix + token[len(token)-12:]
	case Execute:
		next.ChangeSet = last.ChangeSet
	case ContinueRollback:
		if d.Resources != "" {
			// Skipped resources no longer match the template that the stack goes back to.
			l.distrust()
		}
	}
	if drift := l.Status.Drift; drift != nil {
		// A detection that overlaps a change describes neither the old stack nor the new.
		drift.DetectionID, drift.StartedAt = "", nil
		drift.RepairTried = drift.RepairTried || d.Purpose == v1alpha1.PurposeRepair
	}
	if d.Resources != "" {
		l.Status.HandledResources = d.Resources
	}
	l.Status.HeldSecrets = l.Status.HeldSecrets || HoldsSecrets(want.Inputs)
	l.Status.Attempt = next
}

// Accept records that AWS took the call, and the status that the stack enters because of it.
func (l Ledger) Accept() {
	a := l.Status.Attempt
	a.State = v1alpha1.AttemptAccepted
	entered, changes := map[v1alpha1.Operation]Status{
		v1alpha1.OperationCreate:           CreateInProgress,
		v1alpha1.OperationUpdate:           UpdateInProgress,
		v1alpha1.OperationDelete:           DeleteInProgress,
		v1alpha1.OperationClear:            DeleteInProgress,
		v1alpha1.OperationContinueRollback: UpdateRollbackInProgress,
	}[a.Operation]
	if changes {
		l.Status.ResourceStatus, l.Status.ResourceStatusReason = string(entered), ""
		a.ChangeSet, l.Status.Plan = "", nil
	}
}

// Promote records that the stack, at this version, runs what the attempt sent. The current spec has no say:
// it may have been edited since.
func (l Ledger) Promote(version string) {
	a := l.Status.Attempt
	l.Status.Applied = &v1alpha1.Applied{Digest: a.Digest, Inputs: a.Inputs, StackVersion: version}
	l.Status.Attempt, l.Status.Plan = nil, nil
	if drift := l.Status.Drift; drift != nil && len(drift.Resources) > 0 {
		// The update may have mended the drift, so the old finding is void and a check is due.
		l.Status.Drift = &v1alpha1.Drift{RepairTried: drift.RepairTried}
	}
}

// Fail counts a failure and sets the time of the next try, if there is to be one.
func (l Ledger) Fail(reason, cause string) {
	a := l.Status.Attempt
	a.Failures++
	l.Reject(reason, cause)
	switch {
	case reason == v1alpha1.ReasonDeleteFailed:
		a.RetryAt = l.Pace.After(l.Now, deleteWait(a.Failures))
	case a.Purpose == v1alpha1.PurposeRollout:
		// Nobody edited this stack, so it is not shaken again unasked.
	case int(a.Failures) <= len(retryLadder):
		a.RetryAt = l.Pace.After(l.Now, retryLadder[a.Failures-1])
	}
}

// Reject records a refusal that only another input can cure.
func (l Ledger) Reject(reason, cause string) {
	a := l.Status.Attempt
	a.State, a.Reason, a.Cause, a.RetryAt = v1alpha1.AttemptFailed, reason, cause, nil
}

// Postpone records a refusal that time may cure. It uses up none of the tries.
func (l Ledger) Postpone(reason, cause string) {
	l.Reject(reason, cause)
	l.Status.Attempt.RetryAt = l.Pace.After(l.Now, slowRetry)
}

// Discarded records that the attempt's change set is deleted, and what it showed.
func (l Ledger) Discarded(live *Stack) {
	a, set := l.Status.Attempt, live.ChangeSet
	fresh := set != nil && a.Operation == v1alpha1.OperationPlan && a.State == v1alpha1.AttemptAccepted && a.StackVersion == live.Version
	a.ChangeSet, l.Status.Plan = "", nil
	switch {
	case a.State == v1alpha1.AttemptFailed:
	case fresh && set.State == ChangeSetEmpty && live.Owner == Ours:
		l.Promote(live.Version)
	case fresh && (set.State == ChangeSetFailed || set.State == ChangeSetEmpty):
		l.Fail(v1alpha1.ReasonPlanFailed, "CloudFormation could not plan the change: "+set.Reason)
	default:
		a.State = v1alpha1.AttemptIdle
	}
}

// distrust voids the applied digest. The record stays, as proof that the stack once worked.
func (l Ledger) distrust() {
	if l.Status.Applied != nil {
		l.Status.Applied.Digest = ""
	}
}
