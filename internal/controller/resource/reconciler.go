// Package resource is the one reconciler of every kind that runs a stack. A reconcile is a chain of stages, each
// in a file of its own. Each returns a value, and none changes an earlier one's.
package resource

import (
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Reconciler brings an object's stack in line with its spec, by at most one mutation a reconcile.
type Reconciler struct {
	Options
	Clock      clock.PassiveClock
	Kinds      *registry.Registry
	Index      *registry.Index
	Store      Store
	Sources    Sources
	Guardrails Guardrails
	Cloud      Cloud
	Notifier   Notifier
	Recorder   Recorder
	Publisher  Publisher
	// Drivers has each driver by the name that models give it.
	Drivers map[string]driver.Driver
	// Wake asks for a reconcile of an object.
	Wake func(object.Key)

	states  objectStates
	rollout rollout
	// mayChange is set only in a preview. It is render.Forecast's.
	mayChange func(render.Input) string
}

func (r *Reconciler) previewing() bool { return r.mayChange != nil }

// Reconcile must not run twice at once for one object. An error means that it is to be repeated with backoff.
func (r *Reconciler) Reconcile(ctx context.Context, key object.Key) (schedule.Result, error) {
	obj, err := r.load(ctx, key)
	if err != nil {
		return schedule.Result{}, err
	}
	if obj == nil || !r.Index.Serves(obj) || obj.Deleting() && !slices.Contains(obj.Finalizers, v1alpha1.Finalizer) {
		r.forget(key)
		return schedule.Result{}, nil
	}
	if obj.Unreadable != nil {
		return schedule.Result{}, r.leaveAlone(ctx, obj)
	}
	refresh, endRefresh := r.states.takeRefresh(key)
	defer endRefresh()
	in, err := r.newRequest(ctx, r.withPruned(obj), refresh)
	if err != nil {
		return r.commit(ctx, in, in.initialTarget().failed(err))
	}
	return r.commit(ctx, in, r.reconcile(ctx, in))
}

// leaveAlone handles an unreadable object. Its status may hold all that leads to its stack, so nothing is written over it.
func (r *Reconciler) leaveAlone(ctx context.Context, obj *object.Object) error {
	if !r.rollout.is(obj.Key(), haltingRollout) {
		r.forget(obj.Key())
	}
	logr.FromContextOrDiscard(ctx).Error(obj.Unreadable, "Leaving an object alone until it is corrected")
	r.Recorder.Warn(obj, v1alpha1.ReasonUnreadable, stack.Sentence(obj.Unreadable.Error())+" Nothing is done for it until that is corrected.")
	if !obj.Deleting() {
		return nil
	}
	// When its CRD is deleted the stack stays in any case, and the whole kind would wait for this object.
	terminating, err := r.Store.KindTerminating(ctx, obj.Kind)
	if terminating {
		_, err = r.setFinalizer(ctx, obj, false)
	}
	return err
}

// reconcile runs the stages up to summarize, with which commit goes on.
func (r *Reconciler) reconcile(ctx context.Context, in request) result {
	if in.obj.Observes {
		return r.reconcileObserver(ctx, in)
	}
	if done, ok := r.finishWithoutAWS(ctx, in); ok {
		return done
	}
	at, err := r.locate(ctx, in)
	if err != nil {
		return r.serve(ctx, in, at, desired{}).failed(err)
	}
	want := r.desire(ctx, in, at)
	at = r.serve(ctx, in, at, want)
	seen, err := r.observe(ctx, in, at, want)
	if err != nil {
		return newResult(at, seen).failed(err)
	}
	seen = r.explainRollback(ctx, in, at, seen)
	want, seen = r.generateSecrets(ctx, in, want, seen)
	want, seen = r.refill(ctx, in, at, want, seen)
	want, seen = r.keepLiveValues(ctx, in, at, want, seen)
	want = r.liftHold(ctx, in, at, want, seen)
	seen = want.recordInputs(in, seen)
	if seen, err = r.findImports(ctx, in, at, want, seen); err != nil {
		return newResult(at, seen).failed(err)
	}
	if seen, err = findResets(ctx, in, at, want, seen); err != nil {
		return newResult(at, seen).failed(err)
	}
	if want, err = r.desireRetained(ctx, in, at, want, seen); err != nil {
		return newResult(at, seen).failed(err)
	}
	decision := r.decideWithAdvice(in, want, seen.stack, seen.status)
	if seen, err = r.confirm(ctx, in, at, seen, decision); err != nil {
		return newResult(at, seen).failed(err)
	}
	done := r.execute(ctx, in, at, want, seen, decision)
	return r.syncDependents(ctx, in, want, done)
}

// decide completes what is desired with what status says is still to be done, and asks stack.Decide.
func (r *Reconciler) decide(in request, want desired, live *stack.Stack, status *v1alpha1.ObjectStatus) stack.Decision {
	return stack.Decide(want.withRequests(in, status), live, status, r.Clock.Now())
}

// decideWithAdvice is decide for a decision whose message goes into status, and so is worth some look-ups.
func (r *Reconciler) decideWithAdvice(in request, want desired, live *stack.Stack, status *v1alpha1.ObjectStatus) stack.Decision {
	want.NameHolderAdvice, want.KeptName = r.nameHolderAdvice(in, want, status), want.keptName(in, live)
	return r.decide(in, want, live, status)
}

// load goes past the cache while that is known to be behind.
func (r *Reconciler) load(ctx context.Context, key object.Key) (*object.Object, error) {
	if r.Store.Stale(key.Kind) {
		return r.Store.Live(ctx, key)
	}
	obj, newest := r.Index.Get(key), r.states.get(key).newest
	if obj == nil || newest == "" {
		return obj, nil
	}
	if order, err := resourceversion.CompareResourceVersion(obj.ResourceVersion, newest); err == nil && order >= 0 {
		return obj, nil
	}
	obj, err := r.Store.Live(ctx, key)
	if obj != nil {
		r.states.setNewest(key, obj.ResourceVersion)
	}
	return obj, err
}

func (r *Reconciler) forget(key object.Key) {
	r.states.forget(key)
	for _, d := range r.Drivers {
		d.Forget(key)
	}
	r.noteRollout(key, notInRollout)
}

// Refresh makes the object's next reconcile read its stack, and asks for that reconcile. cause is the message that
// prompts it, if one does.
func (r *Reconciler) Refresh(key object.Key, cause *stack.Event) {
	refresh := refreshRequest{wanted: true}
	switch {
	case cause == nil:
	case cause.StartsRollback():
		refresh.rollingBack, refresh.at = true, cause.Time
	default:
		refresh.token, refresh.at = cause.Token, cause.Time
	}
	r.states.requestRefresh(key, refresh)
	r.Wake(key)
}

// Refreshing reports whether a read of the object's stack is due or under way.
func (r *Reconciler) Refreshing(key object.Key) bool {
	state := r.states.get(key)
	return state.refresh.wanted || state.reading
}

// RecordStackEvent turns a notification into an Event, without the object's secrets.
func (r *Reconciler) RecordStackEvent(obj *object.Object, e stack.Event) {
	// A late message can repeat a secret that neither spec nor status speaks of any more. Its time is put back,
	// so that one from the very moment at which the old secret left the stack counts as earlier.
	m, _ := r.Kinds.Get(obj.Kind).Model()
	redactor := r.states.knownSecrets(obj).Redactor(&obj.Status, readsSecrets(obj) || m != nil && m.TakesSecrets, e.Time.Add(-time.Millisecond))
	r.Recorder.Stack(obj, e, redactor.Reason(e.Reason))
}
