package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// conflictPause keeps a reconcile that loses write after write from spinning.
const conflictPause = 25 * time.Millisecond

// commit is every reconcile's one exit: it writes the summarized status if that changed, and says when to come back.
func (r *Reconciler) commit(ctx context.Context, in request, done result) (schedule.Result, error) {
	key := in.obj.Key()
	if done.released {
		logr.FromContextOrDiscard(ctx).Info(done.decision.Message)
		r.measure(in, done)
		r.forget(key)
		return schedule.Result{}, nil
	}
	if done.failure != nil {
		done.decision = r.explain(in, done.status, done.failure).Decision()
	}
	redactor, written, refused := r.redactor(in, done.status), false, false
	// A reconcile that lost a write before it called anything knows nothing worth writing.
	if !done.outOfDate || done.called {
		var err error
		haltedBy := r.rollout.haltedBy()
		if done.forbidden {
			// It is not in the rollout, so nothing would wake it when the halt ends.
			haltedBy = ""
		}
		done.status = summarize(in, done.status, done.decision, haltedBy, r.Clock.Now())
		done.stored, err = r.writeIfChanged(ctx, done.stored, done.status)
		done, written = done.failed(err), err == nil
		refused = apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	}
	r.forgetRecreateRequest(in, done.stored)
	if written {
		r.announce(ctx, in, done)
		r.measure(in, done)
	}
	// A write whose reply was lost may have stored a rollout's attempt, so the slot is kept until the next reconcile knows.
	if written || refused || !r.rollout.is(key, holdingSlot) {
		r.noteRollout(key, rolloutStateOf(done.stored, written && done.decision.Outdated && done.decision.Purpose == "" && !done.forbidden))
	}

	again := soonest(done.again, done.decision.Wait)
	if done.reread {
		again = soonest(again, r.requestReread(in, done.seen))
	} else if refresh := in.refresh; refresh.wanted && (!written || !done.seen.fresh) {
		if done.seen.fresh {
			// Only the write has failed, so the run of stale reads is over.
			refresh.staleReads = 0
		}
		r.states.requestRefresh(key, refresh)
	}
	if becameReady := !in.obj.Ready() && done.stored.Ready(); becameReady && in.deletionProtection != nil && !in.stateful() {
		// If the protection was for an override that the stack no longer runs, the next reconcile starts its expiry.
		again = schedule.Immediately
	}
	if written && !equality.Semantic.DeepEqual(done.served, done.status.Live) {
		// The driver has learned or changed something since it was served, such as what there is to drain.
		again = schedule.Immediately
	}
	if done.outOfDate {
		// The cache may be far behind, and each reconcile from it would call AWS only to lose again.
		r.states.setNewest(key, unknownVersion)
		again = conflictPause
	}
	if len(done.transient) > 0 {
		// The queue logs it, and AWS may have repeated a secret.
		texts := make([]error, len(done.transient))
		for i, err := range done.transient {
			texts[i] = errors.New(clip(redactor.Error(err)))
		}
		return schedule.Result{}, errors.Join(texts...)
	}
	after := soonest(again, done.background)
	if p := in.deletionProtection; p != nil && p.ExpiresAt != nil && !in.obj.Deleting() {
		after = soonest(after, max(p.ExpiresAt.Sub(r.Clock.Now()), conflictPause))
	}
	return schedule.Result{After: after, Background: after != again}, nil
}

// writeIfChanged, like the two writes below, returns the object as it is now known to be, also with an error.
func (r *Reconciler) writeIfChanged(ctx context.Context, obj *object.Object, status *v1alpha1.ObjectStatus) (*object.Object, error) {
	// What an older CRD has pruned is offered again, as the CRD may have been upgraded since.
	if equality.Semantic.DeepEqual(&obj.Status, status) && r.states.get(obj.Key()).pruned == (prunedStatus{}) {
		return obj, nil
	}
	const tries = 3
	obj, err := r.writeStatus(ctx, obj, status)
	for range tries {
		if !apierrors.IsConflict(err) {
			break
		}
		// An edit of the spec must not cost the record of a call. Anyone else's status write wins, though.
		live, readErr := r.Store.Live(ctx, obj.Key())
		if readErr != nil || live == nil || live.UID != obj.UID || !equality.Semantic.DeepEqual(&live.Status, &obj.Status) || retryPrecedesLoss(obj, live, status) {
			break
		}
		if live.Deleting() && !obj.Deleting() {
			keepDeletionGuards(status, &live.Status)
		}
		obj, err = r.writeStatus(ctx, live, status)
	}
	return obj, err
}

// keepDeletionGuards is for an object that was deleted during its reconcile. Its import or its protection may have
// ended only after that, so they stay for the next reconcile to judge.
func keepDeletionGuards(status, stored *v1alpha1.ObjectStatus) {
	status.Import = cmp.Or(status.Import, stored.Import)
	status.DeletionProtection = cmp.Or(stored.DeletionProtection, status.DeletionProtection)
}

// writeStatus shrinks status, in place, if the API server has no room for it.
func (r *Reconciler) writeStatus(ctx context.Context, obj *object.Object, status *v1alpha1.ObjectStatus) (*object.Object, error) {
	written, err := r.Store.WriteStatus(ctx, obj, status)
	if message, refused := kube.StatusRefusal(err); refused {
		r.Recorder.Warn(obj, v1alpha1.ReasonStatusRefused, r.states.knownSecrets(obj).Redactor(status, false, r.Clock.Now()).Scrub(message))
	}
	if kube.IsTooLarge(err) {
		if shrink(obj, status); status.OmittedOutputBytes > 0 && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
			object.Conditions{List: &status.Conditions, Generation: status.ObservedGeneration, Now: r.Clock.Now()}.SetHealth(outputsOmitted(obj, status))
		}
		written, err = r.Store.WriteStatus(ctx, obj, status)
	}
	if err == nil {
		r.notePruned(written, status)
	}
	return r.afterWrite("status", obj, written, err)
}

func (r *Reconciler) setFinalizer(ctx context.Context, obj *object.Object, present bool) (*object.Object, error) {
	written, err := r.Store.SetFinalizer(ctx, obj, present)
	return r.afterWrite("the finalizer", obj, written, err)
}

func (r *Reconciler) afterWrite(what string, before, after *object.Object, err error) (*object.Object, error) {
	switch {
	case kube.IsConflictOrNotFound(err):
		return before, fmt.Errorf("%w: %w", errOutOfDate, err)
	case err != nil:
		return before, fmt.Errorf("write %s: %w", what, err)
	}
	r.states.setNewest(after.Key(), after.ResourceVersion)
	return after, nil
}
