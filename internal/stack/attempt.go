package stack

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// AttemptRecorder keeps status.attempt and status.applied: what was sent, and what that proves about the stack.
type AttemptRecorder struct {
	Status    *v1alpha1.ObjectStatus
	Now       time.Time
	TimeScale TimeScale
}

var operations = map[Action]v1alpha1.Operation{
	Create:           v1alpha1.OperationCreate,
	Update:           v1alpha1.OperationUpdate,
	ExecutePlan:      v1alpha1.OperationUpdate,
	Plan:             v1alpha1.OperationPlan,
	Delete:           v1alpha1.OperationDelete,
	Clear:            v1alpha1.OperationClear,
	ContinueRollback: v1alpha1.OperationContinueRollback,
}

// Begin records a call that is about to be made. token must be random and fresh.
func (r AttemptRecorder) Begin(d Decision, want Desired, live *Stack, token string) {
	last := r.Status.Attempt
	if d.Action == DeletePlan {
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
		StartedAt: &metav1.Time{Time: r.Now.Truncate(time.Second)},
	}
	if live != nil {
		next.StackVersion, next.StackTags = live.Version, hashMap(live.Tags)
	}
	if last != nil && last.Digest == next.Digest && !want.Retry {
		next.Failures, next.Cause = last.Failures, last.Cause
	}
	switch d.Action {
	case Create:
		r.Status.StackID, r.Status.StackVersion, r.Status.Applied, r.Status.Drift = "", "", nil, nil
	case Plan:
		next.ChangeSet = changeSetPrefix + token[len(token)-12:]
	case ExecutePlan:
		next.ChangeSet = last.ChangeSet
	case ContinueRollback:
		if d.Resources != "" {
			// Skipped resources no longer match the template that the stack goes back to.
			r.invalidateApplied()
		}
	}
	if drift := r.Status.Drift; drift != nil {
		// A detection that overlaps a change describes neither the old stack nor the new.
		drift.DetectionID, drift.StartedAt = "", nil
		drift.RepairTried = drift.RepairTried || d.Purpose == v1alpha1.PurposeRepair
	}
	if d.Resources != "" {
		r.Status.HandledResources = d.Resources
	}
	r.Status.HeldSecrets = r.Status.HeldSecrets || HoldsSecrets(want.Inputs)
	r.Status.Attempt = next
}

// Accept records that AWS took the call, and the status that the stack enters because of it.
func (r AttemptRecorder) Accept() {
	a := r.Status.Attempt
	a.State = v1alpha1.AttemptAccepted
	entered, changes := map[v1alpha1.Operation]Status{
		v1alpha1.OperationCreate:           CreateInProgress,
		v1alpha1.OperationUpdate:           UpdateInProgress,
		v1alpha1.OperationDelete:           DeleteInProgress,
		v1alpha1.OperationClear:            DeleteInProgress,
		v1alpha1.OperationContinueRollback: UpdateRollbackInProgress,
	}[a.Operation]
	if changes {
		r.Status.ResourceStatus, r.Status.ResourceStatusReason = string(entered), ""
		a.ChangeSet, r.Status.Plan = "", nil
	}
}

// MarkApplied records that the stack, at this version, runs what the attempt sent. The current spec has no say:
// it may have been edited since.
func (r AttemptRecorder) MarkApplied(version string) {
	a := r.Status.Attempt
	r.Status.Applied = &v1alpha1.Applied{Digest: a.Digest, Inputs: a.Inputs, StackVersion: version}
	r.Status.Attempt, r.Status.Plan = nil, nil
	if drift := r.Status.Drift; drift != nil && len(drift.Resources) > 0 {
		// The update may have mended the drift, so the old finding is void and a check is due.
		r.Status.Drift = &v1alpha1.Drift{RepairTried: drift.RepairTried}
	}
}

// Fail counts a failure and sets the time of the next try, if there is to be one.
func (r AttemptRecorder) Fail(reason, cause string) {
	a := r.Status.Attempt
	a.Failures++
	r.Reject(reason, cause)
	switch {
	case reason == v1alpha1.ReasonDeleteFailed:
		a.RetryAt = r.TimeScale.After(r.Now, deleteWait(a.Failures))
	case a.Purpose == v1alpha1.PurposeRollout:
		// Nobody edited this stack, so it is not shaken again unasked.
	case int(a.Failures) <= len(retryWaits):
		a.RetryAt = r.TimeScale.After(r.Now, retryWaits[a.Failures-1])
	}
}

// Reject records a refusal that only another input can cure.
func (r AttemptRecorder) Reject(reason, cause string) {
	a := r.Status.Attempt
	a.State, a.Reason, a.Cause, a.RetryAt = v1alpha1.AttemptFailed, reason, cause, nil
}

// Postpone records a refusal that time may cure. It uses up none of the tries.
func (r AttemptRecorder) Postpone(reason, cause string) {
	r.Reject(reason, cause)
	r.Status.Attempt.RetryAt = r.TimeScale.After(r.Now, slowRetry)
}

// Discarded records that the attempt's change set is deleted, and what it showed.
func (r AttemptRecorder) Discarded(live *Stack) {
	a, set := r.Status.Attempt, live.ChangeSet
	fresh := set != nil && a.Operation == v1alpha1.OperationPlan && a.State == v1alpha1.AttemptAccepted && a.StackVersion == live.Version
	a.ChangeSet, r.Status.Plan = "", nil
	switch {
	case a.State == v1alpha1.AttemptFailed:
	case fresh && set.State == ChangeSetEmpty && live.Owner == Ours:
		r.MarkApplied(live.Version)
	case fresh && (set.State == ChangeSetFailed || set.State == ChangeSetEmpty):
		r.Fail(v1alpha1.ReasonPlanFailed, "CloudFormation could not plan the change: "+set.Reason)
	default:
		a.State = v1alpha1.AttemptIdle
	}
}

// invalidateApplied voids the applied digest. The record stays, as proof that the stack once worked.
func (r AttemptRecorder) invalidateApplied() {
	if r.Status.Applied != nil {
		r.Status.Applied.Digest = ""
	}
}
