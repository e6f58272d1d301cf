package stack

import (
	"context"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// The two forms of the one update that may precede a deletion. Neither applies an edit.
const (
	// Unprotect switches the stack's deletion protection off.
	Unprotect Action = "Unprotect"
	// KeepResources also marks what the model keeps as retained.
	KeepResources Action = "KeepResources"
)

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

// Unprotected reports whether that update is done, even if the stack still shows a parameter as on, as it does when
// no resource uses it.
func Unprotected(a *v1alpha1.Attempt, live *Stack) bool {
	return a != nil && a.Operation == v1alpha1.OperationUnprotect && a.Reason == v1alpha1.ReasonApplied && a.StackVersion == live.Version
}
