package resource

import (
	"context"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// settle folds a fresh read into a copy of status: what it proves about the attempt.
func (r *Reconciler) settle(ctx context.Context, in request, client *cloud.Client, before *v1alpha1.ObjectStatus, live *stack.Stack) (seen observation, err error) {
	status := before.DeepCopy()
	seen = observation{status: status, stack: live, fresh: true}
	events, recorder := newHistory(ctx, client, live), r.recorder(status)
	if err := events.checkCreate(recorder); err != nil {
		return seen, err
	}
	if err := events.checkUnanswered(recorder); err != nil {
		return seen, err
	}
	if err := events.checkLastOperation(recorder, in.refresh); err != nil {
		return seen, err
	}
	if err := events.checkCancel(recorder, in.policy.Timeout); err != nil {
		return seen, err
	}
	noteOthersSecrets(in, before, status, live)
	attempt := status.Attempt.DeepCopy()
	seen.outcome, err = recorder.Settle(live)
	switch seen.outcome {
	case stack.Open:
		// The message says that our operation is over, and DescribeStacks is behind.
		seen.behind = attempt != nil && in.refresh.token == attempt.Token && live != nil && live.Status.InProgress() && in.refresh.repeats < maxRepeats
	case stack.Lagging:
		seen.behind = in.refresh.repeats < maxRepeats
	case stack.Succeeded:
		seen.ended = attempt
	case stack.Failed:
		seen.ended = attempt
		// After a restart, this is the last status to prove which secrets the stack had before the attempt.
		in.secrets.MarkKnown(before, r.Clock.Now())
		err = events.explainAttempt(ctx, client, r.redactor(in, status), status.Attempt)
	}
	return seen, err
}

func (r *Reconciler) recorder(status *v1alpha1.ObjectStatus) stack.AttemptRecorder {
	return stack.AttemptRecorder{Status: status, Now: r.Clock.Now(), TimeScale: r.TimeScale}
}

// record copies the live stack into the observation's status. Of a stack that is not ours it keeps no more than it needs.
func (r *Reconciler) record(in request, seen observation) {
	live, status := seen.stack, seen.status
	status.NotOwned = live != nil && live.Owner != stack.Ours
	if live == nil {
		status.Import = nil
		status.ResourceStatus, status.ResourceStatusReason, status.Outputs, status.OmittedOutputBytes = "", "", nil, 0
		if status.StackID != "" {
			status.ResourceStatus = string(stack.DeleteComplete)
		}
		return
	}
	switch {
	case seen.outcome == stack.Lagging:
		return
	case live.Owner != stack.Ours && !in.mayAdopt(live):
		// This is what the sweep and the check of stacks in flight go by.
		status.StackVersion, status.ResourceStatusReason = "", ""
		if !live.Status.InProgress() {
			status.StackVersion = live.Version
		}
		if status.StackID != "" {
			status.ResourceStatus = string(live.Status)
		}
		return
	}
	status.StackID, status.StackVersion = live.ID, live.Version
	status.ResourceStatus, status.ResourceStatusReason = string(live.Status), clip(r.redactor(in, status).Reason(live.Reason))
	if a := status.Attempt; a != nil && a.State == v1alpha1.AttemptFailed && (live.Status.Rollback() || live.Status.Failed()) {
		// The stack's own reason is empty after a rollback, or a bare list of logical IDs.
		status.ResourceStatusReason = a.Cause
	}
	if live.Owner == stack.Ours {
		status.Target.ClusterName = r.Cluster
		stack.RecordImportStage(status, live)
		// During an operation and after a failed one, the last good outputs stay.
		if live.Status.Usable() && in.model != nil {
			setOutputs(in.obj, status, in.model.Outputs(live.Outputs))
		}
	}
}
