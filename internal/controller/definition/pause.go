package definition

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// whileChecking is why a CRD is paused before an edit is accepted. Afterwards the reason is the edit's token.
const whileChecking = "checking"

// pause is when a version of a CRD was first seen paused.
type pause struct {
	uid        types.UID
	generation int64
	since      time.Time
}

// awaitPause returns a problem until every API server has had time to refuse the kind's writes. It calls apply,
// which must pause the CRD, unless that is done.
func (r *Reconciler) awaitPause(ctx context.Context, plural string, apply func() (*stack.Problem, error)) (*stack.Problem, error) {
	have, err := r.Clients.CRD(ctx, plural)
	if err != nil {
		return nil, err
	}
	wait := r.TimeScale.Of(kube.SchemaSettling)
	if have == nil || !crd.IsPaused(have) {
		if problem, err := apply(); problem != nil || err != nil {
			return problem, err
		}
	} else {
		seen := &r.recordOf(plural).pause
		if seen.uid != have.UID || seen.generation != have.Generation {
			*seen = pause{have.UID, have.Generation, r.Clock.Now()}
		}
		if wait -= r.Clock.Since(seen.since); wait <= 0 {
			return nil, nil
		}
	}
	return &stack.Problem{Reason: v1alpha1.ReasonRegistering, Recheck: wait,
		Message: "The CRD " + kube.CRDName(plural) + " takes no new objects or edits for a few seconds, while its objects are checked."}, nil
}
