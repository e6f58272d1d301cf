package resource

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// staleRecheck is how long a driver's write waits after a stale read of the stack.
const staleRecheck = 5 * time.Second

// syncDependents does what needs no stack update, and so does not wait for one.
func (r *Reconciler) syncDependents(ctx context.Context, in request, want desired, done result) result {
	if done.outOfDate || want.Suspend || done.stack == nil || done.status.NotOwned || in.model == nil {
		return done
	}
	if want.Deleting {
		return r.keepOutputs(ctx, in, done)
	}
	done.status = done.status.DeepCopy()
	for _, err := range r.publish(ctx, in, done) {
		done = r.reportSecondary(done, err)
	}
	if problem := want.sourceReplaced(in, done.status); problem != nil {
		done = r.reportSecondary(done, problem)
	}
	if want.object != nil && len(want.object.Gone) > 0 {
		done = r.reportSecondary(done, reportGone(want.object.Gone))
	}
	if want.object != nil {
		obj := *want.object
		obj.Status = done.status
		obj.Writer = func(ctx context.Context) (*cloud.Client, error) { return r.driverWriter(ctx, in, want, done) }
		stackChanged := done.seen.fresh && done.stack.Status.Usable() && (done.seen.ended != nil || in.obj.Status.StackVersion != done.status.StackVersion)
		live, err := in.driver.Sync(ctx, obj, stackChanged)
		done.status.Live = live
		done = r.reportSecondary(done, err)
	}
	if done.outOfDate {
		return done
	}
	return r.checkDrift(ctx, in, want, done)
}

func (r *Reconciler) publish(ctx context.Context, in request, done result) []error {
	wanted, ok, err := publications(in, done.status)
	if !ok {
		return nil
	}
	if err != nil {
		return []error{stack.Invalid(err)}
	}
	return r.Publisher.Sync(ctx, done.stored, wanted)
}

// publications returns what is to be published; ok is false while status does not have the outputs.
func publications(in request, status *v1alpha1.ObjectStatus) (wanted []model.Publication, ok bool, err error) {
	if len(status.Outputs) == 0 && status.Applied == nil || status.OmittedOutputBytes > 0 {
		return nil, false, nil
	}
	wanted, err = in.model.Publications(in.obj.Name, status.Target.Region, status.Outputs, in.obj.Options.Publish)
	return wanted, true, err
}

// driverWriter makes for a driver's write the checks that precede a stack's: the Guardrails, the account, the stack's
// owner, and that the object has not been edited, suspended or deleted since it was read.
func (r *Reconciler) driverWriter(ctx context.Context, in request, want desired, done result) (*cloud.Client, error) {
	if want.Violation != nil {
		return nil, want.Violation
	}
	if err := done.client.Verify(ctx); err != nil {
		return nil, err
	}
	live, err := readStack(ctx, in, done.client, done.status)
	if err != nil {
		return nil, err
	}
	changedSince := live != nil && !done.stack.Status.InProgress() && !live.SameState(done.stack)
	if changedSince && (done.seen.behind || stack.Older(done.status, live)) {
		// Another read at once would be as stale.
		return nil, &stack.Problem{Reason: v1alpha1.ReasonUpdating, Recheck: staleRecheck, Message: "Waiting for CloudFormation to show the stack's latest state."}
	}
	if live == nil || live.Owner != stack.Ours || changedSince {
		r.Refresh(in.obj.Key(), nil)
		return nil, errOutOfDate
	}
	if live.Status == stack.DeleteInProgress {
		return nil, &stack.Problem{Reason: v1alpha1.ReasonUpdating, Message: "Stack " + live.Name + " is being deleted."}
	}
	latest, err := r.Store.Live(ctx, in.obj.Key())
	if err != nil {
		return nil, err
	}
	if latest == nil || latest.ResourceVersion != done.stored.ResourceVersion {
		return nil, errOutOfDate
	}
	return done.client, nil
}

// reportSecondary adds an error that concerns something beside the stack. A problem keeps the object from being
// Ready, but does not hide what the stack itself has to say.
func (r *Reconciler) reportSecondary(done result, err error) result {
	problem, ok := errors.AsType[*stack.Problem](err)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// The cache of published objects was behind, which is nothing that the owner needs to know.
		return done.retrying(err)
	case !ok:
		return done.failed(err)
	}
	done.again = soonest(done.again, r.TimeScale.Of(problem.Recheck))
	if done.decision.Health == stack.Ready {
		outdated := done.decision.Outdated
		done.decision = problem.Decision()
		done.decision.Outdated, done.decision.Wait = outdated, 0
	}
	return done
}
