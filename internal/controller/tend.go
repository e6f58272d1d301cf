package controller

import (
	"context"
	"errors"

	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/values"
)

// tend does what needs no stack update, and so does not wait for one.
func (p *pass) tend(ctx context.Context) error {
	if p.want.Deleting || p.want.Suspend || p.live == nil || p.status.NotOwned || p.model == nil {
		return nil
	}
	err := errors.Join(p.publish(ctx), p.resize(ctx))
	p.checkDrift(ctx)
	return err
}

func (p *pass) publish(ctx context.Context) error {
	if len(p.status.Outputs) == 0 && p.status.Applied == nil {
		return nil
	}
	wanted, err := p.model.Publications(p.obj.Name, p.status.Target.Region, p.status.Outputs, p.obj.Options.Publish)
	if err != nil {
		return p.aside(values.Invalid(err))
	}
	return p.aside(p.Publisher.Sync(ctx, p.obj, wanted))
}

func (p *pass) resize(ctx context.Context) error {
	spec, ok := p.nodeGroup()
	if !ok {
		return nil
	}
	// An operation can move the group's bounds, and the size with them.
	reread := p.observed && p.live.Status.Usable() && (p.ended != nil || p.first.StackVersion != p.status.StackVersion)
	return p.aside(p.Sizes.Resize(ctx, p.client, p.obj.Key(), spec, p.status, reread))
}

// aside handles a problem beside the stack. It keeps the object from being Ready, but does not hide what the
// stack itself has to say.
func (p *pass) aside(err error) error {
	problem, ok := errors.AsType[*stack.Problem](err)
	if !ok {
		return err
	}
	p.again = soonest(p.again, p.TimeScale.Of(problem.Recheck))
	if p.decision.Health == stack.Ready {
		outdated := p.decision.Outdated
		p.decision = problem.Decision()
		p.decision.Outdated, p.decision.Wait = outdated, 0
	}
	return nil
}
