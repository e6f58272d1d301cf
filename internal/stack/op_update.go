package stack

import (
	"context"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func sendUpdate(ctx context.Context, api API, req Request) error {
	return api.UpdateStack(ctx, req.Call, req.Content)
}

func settleUpdate(r AttemptRecorder, live *Stack) Outcome {
	a := r.Status.Attempt
	switch {
	case r.lagging(live):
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
		return r.failed(v1alpha1.ReasonRollbackFailed)
	}
	return r.failed(v1alpha1.ReasonUpdateFailed)
}

// lagging reports whether the stack may still come to show an accepted update.
func (r AttemptRecorder) lagging(live *Stack) bool {
	a := r.Status.Attempt
	return live.Version == a.StackVersion && a.StartedAt != nil && r.Now.Before(r.TimeScale.After(a.StartedAt.Time, startGrace).Time)
}

// followRollback moves applied to the stack's new version: the stack runs what it ran before the attempt.
func (r AttemptRecorder) followRollback(live *Stack) {
	a, applied := r.Status.Attempt, r.Status.Applied
	if applied == nil || applied.StackVersion != a.StackVersion {
		return
	}
	applied.StackVersion = live.Version
	// AWS does not promise that a rollback restores the stack's tags.
	if digest.OfMap(live.Tags) != a.StackTags {
		r.invalidateApplied()
	}
}
