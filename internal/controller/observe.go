package controller

import (
	"cmp"
	"context"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/nodegroup"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	// maxReason is the most of an AWS message, in bytes, that goes into status. One can echo a whole template.
	maxReason = 2048
	// maxRepeats bounds the quick reads after a message that DescribeStacks does not bear out yet.
	maxRepeats = 4
)

// observe reads the stack and folds it into status. If it fails, status is as it was.
func (p *pass) observe(ctx context.Context) error {
	client, err := p.connect(ctx)
	if err != nil {
		return err
	}
	set, err := p.readChangeSet(ctx)
	if err != nil {
		return err
	}
	if p.stillPlanning(set) {
		p.live.ChangeSet, p.observed = set, true
		return nil
	}
	live, err := client.DescribeStack(ctx, cmp.Or(p.status.StackID, p.status.Target.StackName))
	if err != nil {
		return err
	}
	if live != nil {
		adoptFrom := ""
		if p.want.Adopt {
			adoptFrom = p.obj.Options.AdoptFromCluster
		}
		live.Owner, live.ChangeSet = p.want.Identity.Owns(live.Tags, p.status.Target.ClusterName, adoptFrom), set
		p.noteFoundSecrets(live)
	}
	before := p.status.DeepCopy()
	if err := p.settle(ctx, live); err != nil {
		p.status, p.ended = before, nil
		return err
	}
	p.live, p.observed = live, true
	p.record()
	p.readBack(ctx)
	return nil
}

// stillPlanning reports whether the pass will only wait for a change set, so that the stack need not be read.
func (p *pass) stillPlanning(set *stack.ChangeSet) bool {
	if set == nil || set.State != stack.ChangeSetPending || p.live == nil || p.mark.dirty || p.status.NotOwned ||
		p.status.Attempt.State != v1alpha1.AttemptAccepted {
		return false
	}
	recorded := *p.live
	recorded.ChangeSet = set
	d := stack.Decide(p.want, &recorded, p.status, p.Now())
	return d.Action == stack.None && d.Reason == v1alpha1.ReasonPlanning
}

func (p *pass) readChangeSet(ctx context.Context) (*stack.ChangeSet, error) {
	attempt := p.status.Attempt
	if attempt == nil || attempt.ChangeSet == "" || p.want.Deleting {
		return nil, nil
	}
	set, err := p.client.DescribeChangeSet(ctx, p.status.StackID, attempt.ChangeSet, false)
	if cloud.Is(err, cloud.Rejected) {
		// Its stack is gone, which the next read shows.
		return nil, nil
	}
	if set != nil && set.State == stack.ChangeSetFailed {
		set.Reason, err = p.withValidation(ctx, p.status.StackID, attempt.ChangeSet, set.Reason)
		set.Reason = p.safeReason(set.Reason)
	}
	return set, err
}

func (p *pass) settle(ctx context.Context, live *stack.Stack) error {
	if err := p.claim(ctx, live); err != nil {
		return err
	}
	if err := p.attribute(ctx, live); err != nil {
		return err
	}
	attempt := p.status.Attempt.DeepCopy()
	switch p.outcome = p.recorder().Settle(live); p.outcome {
	case stack.Open:
		// The message says that our operation is over, and DescribeStacks is behind.
		if attempt != nil && p.mark.token == attempt.Token && live != nil && live.Status.InProgress() && p.mark.repeats < maxRepeats {
			p.lookAgain()
		}
	case stack.Lagging:
		if p.mark.repeats < maxRepeats {
			p.lookAgain()
		}
	case stack.Succeeded:
		p.ended = attempt
	case stack.Failed:
		p.ended = attempt
		return p.findCause(ctx, live)
	}
	return nil
}

// record copies the live stack into status. Of a stack that is not ours it keeps no more than it needs.
func (p *pass) record() {
	live, status := p.live, p.status
	status.NotOwned = live != nil && live.Owner != stack.Ours
	if live == nil {
		status.ResourceStatus, status.ResourceStatusReason, status.StackVersion, status.Outputs = "", "", "", nil
		if status.StackID != "" {
			status.ResourceStatus = string(stack.DeleteComplete)
		}
		return
	}
	switch adopting := live.Owner == stack.Unowned && p.want.Adopt && p.want.AdoptionAllowed; {
	case p.outcome == stack.Lagging:
		return
	case live.Owner != stack.Ours && !adopting:
		// This is what the sweep and the check of stacks in flight go by.
		status.StackVersion, status.ResourceStatusReason = "", ""
		if !live.Status.InProgress() {
			status.StackVersion = live.Version
		}
		if status.StackID != "" {
			status.ResourceStatus = string(live.Status)
		}
		return
	}
	status.StackID, status.StackVersion = live.ID, live.Version
	status.ResourceStatus, status.ResourceStatusReason = string(live.Status), p.safeReason(live.Reason)
	if a := status.Attempt; a != nil && a.State == v1alpha1.AttemptFailed && (live.Status.Rollback() || live.Status.Failed()) {
		// The stack's own reason is empty after a rollback, or a bare list of logical IDs.
		status.ResourceStatusReason = a.Cause
	}
	if live.Owner == stack.Ours {
		status.Target.ClusterName = p.Cluster
		// During an operation and after a failed one, the last good outputs stay.
		if live.Status.Usable() && p.model != nil {
			status.Outputs = p.model.Outputs(live.Outputs)
		}
	}
}

// readBack lets a node group that was found, not created, keep its image and its size.
func (p *pass) readBack(ctx context.Context) {
	spec, ok := p.nodeGroup()
	if !ok || p.status.Live != nil || p.live == nil || p.status.StackID == "" {
		return
	}
	p.status.Live = nodegroup.Found(spec)
	p.status.Resolved = nodegroup.ReadBack(spec, p.model, p.live.Parameters, p.status.Resolved)
	p.render(ctx)
}
