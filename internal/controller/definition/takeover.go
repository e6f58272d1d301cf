package definition

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// takeOver gets a model its names from a later kind that was installed first, or says why it cannot have them.
func (r *Reconciler) takeOver(ctx context.Context, m *model.Model, kind *registry.Kind) (*stack.Problem, error) {
	have, err := r.Clients.CRD(ctx, kind.Plural)
	if have == nil || !registry.IsLaterCRD(have) {
		return nil, err
	}
	if claims, err := liveClaims(ctx, r.Clients); err != nil || m.Plural != kind.Plural && claims.Holder(kind.Names) != "" {
		return nil, err
	}
	conflict := func(format string, args ...any) *stack.Problem {
		return stack.Refusal(v1alpha1.ReasonNameConflict, fmt.Errorf("one of its names belongs to the built-in kind "+kind.Name+format, args...))
	}
	switch {
	case !kind.RunsStacks():
		return conflict(". Choose another kind, plural or short name, or do without %ss and delete the CRD %s", kind.Name, have.Name), nil
	case have.DeletionTimestamp != nil:
		return &stack.Problem{Reason: v1alpha1.ReasonRegistering, Message: "Waiting for the CRD " + have.Name + " of the built-in kind to go."}, nil
	}
	// No cache will do: this instance may serve one namespace, or not this kind.
	used, err := r.Clients.AnyObject(ctx, kind.Plural)
	if used == "" && err == nil {
		if problem, err := r.awaitPause(ctx, kind.Plural, func() (*stack.Problem, error) { return nil, applyLater(ctx, r.Clients, kind, have, true) }); problem != nil || err != nil {
			return retryOnConflict(problem, err)
		}
		used, err = r.Clients.AnyObject(ctx, kind.Plural)
	}
	switch {
	case err != nil:
		return nil, err
	case used != "":
		if crd.IsPaused(have) {
			err = applyLater(ctx, r.Clients, kind, have, false)
		}
		problem := conflict(", which has objects such as %s. Choose another kind, plural or short name. It yields once `kubectl get -A %s` lists none", used, have.Name)
		problem.Recheck = r.TimeScale.Of(objectsPoll)
		return retryOnConflict(problem, err)
	case m.Plural != kind.Plural || m.Kind != kind.Name:
		// Kubernetes cannot rename a kind, and the operator deletes no CRD. It stays paused, so the command deletes no object.
		return conflict(", which has no objects and takes none meanwhile. Choose another kind, plural or short name, "+
			"or have it yield with `kubectl delete crd %s`", have.Name), nil
	}
	want := crd.For(m)
	crd.ClearMarks(want)
	// This is the version that was paused.
	want.ResourceVersion = have.ResourceVersion
	if err = r.Clients.ApplyCRD(ctx, want); apierrors.IsInvalid(err) {
		return stack.Refusal(v1alpha1.ReasonInvalidModel, err), nil
	}
	return retryOnConflict(nil, err)
}

// retryOnConflict takes a write that met a newer CRD for no failure.
func retryOnConflict(problem *stack.Problem, err error) (*stack.Problem, error) {
	if apierrors.IsConflict(err) {
		return &stack.Problem{Reason: v1alpha1.ReasonRegistering, Recheck: kube.SchemaSettling, Message: "The built-in kind's CRD has just changed. Trying again."}, nil
	}
	return problem, err
}
