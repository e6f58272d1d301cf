package controller

import (
	"context"
	"errors"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/values"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// pass is the state of one Reconcile.
type pass struct {
	*Reconciler
	// obj is the object as last read or written; status is the one being built.
	obj    *object.Object
	status *v1alpha1.ObjectStatus
	// first and generation are the status and generation that the pass began with.
	first      *v1alpha1.ObjectStatus
	generation int64
	model      *model.Model
	mark       mark

	namespace map[string]string
	client    *cloud.Client
	resolved  *values.Resolved
	rendered  *model.Rendered
	content   stack.Content
	want      stack.Desired
	live      *stack.Stack
	// observed is true once live comes from AWS and not from status.
	observed bool
	// events are those of the stack's last operation, if they were needed.
	events []stack.Event
	// ended is the operation whose end this pass saw.
	ended    *v1alpha1.Attempt
	outcome  stack.Outcome
	decision stack.Decision
	// called is true once an attempt is written; released once the finalizer is dropped.
	called, released bool
	// inputErr is a passing failure to read an input. It blocks changes, but not watching the stack.
	inputErr error
	// again and background are the waits before the next pass and the next periodic check.
	again, background time.Duration
}

func (r *Reconciler) newPass(obj *object.Object) *pass {
	return &pass{
		Reconciler: r, obj: obj, first: &obj.Status, generation: obj.Generation, status: obj.Status.DeepCopy(),
		model: r.Resolver.Model(obj.Kind), mark: r.memory.take(obj.Key()),
	}
}

// run is resolve, render, observe, decide and act; report follows it.
func (p *pass) run(ctx context.Context) error {
	if err := p.desire(ctx); err != nil {
		return err
	}
	// Letting go of a stack, or leaving it be, must work without credentials or inputs.
	if p.decide(); p.decision.Action == stack.RemoveFinalizer || p.want.Suspend && p.status.Target == nil {
		return p.act(ctx)
	}
	if err := p.locate(ctx); err != nil {
		return err
	}
	if !p.want.Deleting {
		p.resolve(ctx)
		p.render(ctx)
	}
	if p.decide(); p.mustObserve() {
		if err := p.observe(ctx); err != nil {
			return err
		}
		p.decide()
	}
	err := p.act(ctx)
	if overtaken(err) {
		// The object has moved on, so nothing more may be done in its name.
		return err
	}
	return errors.Join(err, p.tend(ctx), p.inputErr)
}

// desire reads what the object asks for, short of its inputs.
func (p *pass) desire(ctx context.Context) (err error) {
	options, annotations := p.obj.Options, p.obj.Annotations
	retry := annotations[v1alpha1.AnnotationRetry]
	p.want = stack.Desired{
		Identity: p.obj.Identity(p.Cluster),
		Deleting: p.obj.Deleting(),
		Suspend:  options.Suspend,
		Retain:   options.DeletionPolicy == v1alpha1.DeletionRetain,
		Stateful: p.model == nil || p.model.Stateful,
		Adopt:    options.Adopt,
		Approval: options.Approval,
		Approved: annotations[v1alpha1.AnnotationApprove],
		Retry:    retry != "" && retry != p.status.HandledRetry,
		Skip:     annotations[v1alpha1.AnnotationSkipResources],
		Keep:     annotations[v1alpha1.AnnotationRetainResources],
	}
	if p.want.Skip == "" && p.want.Keep == "" {
		p.status.HandledResources = ""
	}
	if p.want.Deleting {
		// Deleting a CRD deletes its objects, and nobody means by that to delete every stack of the kind.
		p.want.KindTerminating, err = p.Store.KindTerminating(ctx, p.obj.Kind)
	}
	return err
}

func (p *pass) decide() {
	if !p.observed {
		p.live = stack.Recorded(p.status)
	}
	p.want.Repair, p.want.RepairDue = p.repairWanted()
	p.decision = stack.Decide(p.want, p.live, p.status, p.Now())
	if p.decision.Outdated && p.decision.Action == stack.None && p.decision.Health == stack.Ready && p.admitRollout() {
		p.want.RollOut = true
		p.decision = stack.Decide(p.want, p.live, p.status, p.Now())
	}
}

// mustObserve reports whether status is too little to go on. For an object at rest it is enough.
func (p *pass) mustObserve() bool {
	attempt := p.status.Attempt
	switch {
	case p.want.Suspend:
		// The mark waits for the end of the suspension.
		return false
	case p.mark.dirty, p.status.NotOwned, attempt != nil && attempt.State == v1alpha1.AttemptSending:
		return true
	case p.status.StackID != "" && (p.status.StackVersion == "" && attempt == nil || p.status.Target.ClusterName != p.Cluster):
		// The ID came with the object, or the operator has another name now: either way the owner is unchecked.
		return true
	case p.want.Retry && p.decision.Health == stack.Stalled:
		return true
	case p.decision.Action == stack.Create:
		// A name that only this object derives needs no look: if it is taken, CreateStack says so.
		return attempt != nil || p.status.StackID != "" || p.status.Target.StackName != p.want.Identity.StackName()
	}
	return p.decision.Action.NeedsLiveStack()
}

func (p *pass) recorder() stack.AttemptRecorder {
	return stack.AttemptRecorder{Status: p.status, Now: p.Now(), TimeScale: p.TimeScale}
}

// soonest returns the shorter of two waits, where zero means never.
func soonest(a, b time.Duration) time.Duration {
	if a <= 0 || b > 0 && b < a {
		return b
	}
	return a
}

// atOnce is the wait of a pass that only ended because it had made its one mutation.
const atOnce = time.Nanosecond

// lookAgain schedules another read of the stack, each later than the one before.
func (p *pass) lookAgain() {
	next := p.mark
	next.dirty, next.repeats = true, next.repeats+1
	p.memory.mark(p.obj.Key(), next)
	p.again = soonest(p.again, p.TimeScale.Of(min(250*time.Millisecond<<min(2*p.mark.repeats, 8), 30*time.Second)))
}
