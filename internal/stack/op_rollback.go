package stack

import (
	"context"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func beginContinueRollback(r AttemptRecorder, d Decision, _ *v1alpha1.Attempt) {
	if d.Resources != "" {
		// Skipped resources no longer match the template that the stack goes back to.
		r.invalidateApplied()
	}
}

func sendContinueRollback(ctx context.Context, api API, req Request) error {
	return api.ContinueUpdateRollback(ctx, req.Call, req.Resources)
}

func settleContinueRollback(r AttemptRecorder, live *Stack) Outcome {
	if live.Status.Rollback() {
		r.followRollback(live)
	}
	if !live.Status.Usable() {
		return r.failed(v1alpha1.ReasonRollbackFailed)
	}
	// The rollback and the update after it are one try, so the count stays.
	r.Status.Attempt.State = v1alpha1.AttemptIdle
	return Succeeded
}
