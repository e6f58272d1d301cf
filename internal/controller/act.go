package controller

import (
	"context"
	"slices"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// act carries out the decision.
func (p *pass) act(ctx context.Context) error {
	switch p.decision.Action {
	case stack.None:
		p.rest()
		return nil
	case stack.AwaitApproval:
		p.handleRetry()
		return p.showPlan(ctx)
	case stack.RemoveFinalizer, stack.ConfirmGone:
		return p.release(ctx)
	}
	if err := p.mutate(ctx); err != nil {
		return err
	}
	// The conditions describe where the call has left the object. Another mutation waits for another pass.
	if p.decide(); p.decision.Action == stack.None {
		p.rest()
	} else if p.again == 0 {
		p.again = atOnce
	}
	return nil
}

// rest tidies the record of an object that has nothing to do.
func (p *pass) rest() {
	if p.decision.Health == stack.Stalled {
		// A retry that could do nothing must not lie in wait, and later remake a lost stack.
		p.handleRetry()
	}
	if p.decision.Health != stack.Ready || p.want.Suspend {
		return
	}
	if p.want.Retry && p.status.Drift != nil {
		p.status.Drift.CheckedAt, p.status.Drift.RepairTried = nil, false
	}
	p.handleRetry()
	p.status.Attempt, p.status.Plan = nil, nil
	if applied := p.status.Applied; p.decision.Outdated {
		// The stamp misses a change in the operator's own rendering, and the next edit must be guarded then too.
		applied.Inputs = stack.WithRecipe(applied.Inputs, "outdated")
	} else {
		// An edit that changed nothing in the render must not pass for one after the next upgrade.
		applied.Inputs = p.want.Inputs
	}
}

func (p *pass) handleRetry() {
	if p.want.Retry {
		p.status.HandledRetry, p.want.Retry = p.obj.Annotations[v1alpha1.AnnotationRetry], false
	}
}

func (p *pass) release(ctx context.Context) error {
	// The garbage collector would do this too, but only later, and the names may be wanted at once.
	if err := p.Publisher.Sync(ctx, p.obj, nil); err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "Leaving published objects to the garbage collector")
	}
	err := p.setFinalizer(ctx, false)
	p.released = err == nil
	return err
}

// maxPlanValue is the most of a property's value, in bytes, that a plan shows.
const maxPlanValue = 200

// showPlan puts the change set that waits for approval into status.
func (p *pass) showPlan(ctx context.Context) error {
	name := p.status.Attempt.ChangeSet
	if p.status.Plan != nil && p.status.Plan.ID == stack.PlanID(name) {
		return nil
	}
	changes := p.live.ChangeSet.Changes
	// The verdict rests on the plain description; this one only adds values, and none where secrets are about.
	if p.mayShowValues() {
		valued, err := p.client.DescribeChangeSet(ctx, p.status.StackID, name, true)
		if passing(err) {
			return err
		}
		if valued != nil {
			addValues(changes, valued.Changes)
		}
	}
	p.status.Plan = stack.NewPlan(name, changes)
	return nil
}

func addValues(changes, valued []v1alpha1.PlanChange) {
	for _, v := range valued {
		i := slices.IndexFunc(changes, func(c v1alpha1.PlanChange) bool { return c.LogicalID == v.LogicalID })
		if i < 0 {
			continue
		}
		for _, property := range v.Properties {
			property.Before, property.After = stack.Clip(property.Before, maxPlanValue), stack.Clip(property.After, maxPlanValue)
			have := changes[i].Properties
			if j := slices.IndexFunc(have, func(h v1alpha1.PlanProperty) bool { return h.Name == property.Name }); j >= 0 {
				have[j].Before, have[j].After = property.Before, property.After
			} else {
				changes[i].Properties = append(changes[i].Properties, property)
			}
		}
	}
}
