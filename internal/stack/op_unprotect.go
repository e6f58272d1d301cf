package stack

import (
	"context"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Unprotect switches a stack's deletion protection off, and changes nothing else, so that it can be deleted.
const Unprotect Action = "Unprotect"

func sendUnprotect(ctx context.Context, api API, req Request) error {
	values := map[string]string{}
	for _, name := range req.Parameters {
		values[name] = "false"
	}
	return api.UpdateParameters(ctx, req.Call, req.Live, values)
}

func settleUnprotect(r AttemptRecorder, live *Stack) Outcome {
	if r.lagging(live) {
		return Lagging
	}
	a := r.Status.Attempt
	updated := live.Version != a.StackVersion && live.Status == UpdateComplete
	// The approval of the deletion holds for this version too.
	a.StackVersion = live.Version
	if !updated {
		return r.failed(v1alpha1.ReasonDeleteFailed)
	}
	markUnprotected(r)
	return Succeeded
}

func markUnprotected(r AttemptRecorder) {
	r.Status.Attempt.State, r.Status.Attempt.Reason = v1alpha1.AttemptIdle, v1alpha1.ReasonApplied
}

// unprotected is true even if the stack still shows the parameter as on, as it does when no resource uses it.
func (s situation) unprotected() bool {
	return s.attempt.Operation == v1alpha1.OperationUnprotect && s.attempt.Reason == v1alpha1.ReasonApplied && s.attempt.StackVersion == s.live.Version
}
