package controller

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// This file reads a stack's events, for what DescribeStacks does not say: whose operation it was, and why it failed.

// claim tells a stack that our own unanswered create made from one that was there before, as after a restore.
func (p *pass) claim(ctx context.Context, live *stack.Stack) error {
	attempt := p.status.Attempt
	if live == nil || p.status.StackID != "" || attempt == nil || attempt.Operation != v1alpha1.OperationCreate {
		return nil
	}
	if attempt.State == v1alpha1.AttemptSending && live.Owner == stack.Ours && !live.Updated {
		events, err := p.lastOperation(ctx, live)
		if passing(err) {
			return err
		}
		if len(events) > 0 && events[0].Token == attempt.Token {
			p.recorder().Accept()
			return nil
		}
	}
	p.status.Attempt, p.status.Live = nil, nil
	return nil
}

// attribute makes sure that the operation which has ended is ours, and not one that somebody began after it.
func (p *pass) attribute(ctx context.Context, live *stack.Stack) error {
	if !p.recorder().Ended(live) {
		return nil
	}
	token := p.status.Attempt.Token
	// The message of our operation's end settles it, if nothing has begun since. Both times are AWS's.
	if began, err := time.Parse(time.RFC3339Nano, live.Version); err == nil && p.mark.token == token && began.Before(p.mark.at) {
		return nil
	}
	events, err := p.lastOperation(ctx, live)
	if passing(err) {
		return err
	}
	if len(events) > 0 && !slices.ContainsFunc(events, func(e stack.Event) bool { return e.Token == token }) {
		p.recorder().MarkUnknown()
	}
	return nil
}

// lastOperation reads the events of the stack's latest operation, once a pass.
func (p *pass) lastOperation(ctx context.Context, live *stack.Stack) (_ []stack.Event, err error) {
	if p.events == nil {
		p.events, err = p.client.LastOperation(ctx, live.ID)
	}
	return p.events, err
}

// passing reports whether a failed read is worth repeating. Details that are denied are done without.
func passing(err error) bool {
	return cloud.Is(err, cloud.Unknown) || cloud.Is(err, cloud.Blocked) && !cloud.Denied(err)
}

func (p *pass) findCause(ctx context.Context, live *stack.Stack) error {
	events, err := p.lastOperation(ctx, live)
	if passing(err) {
		return err
	}
	for i := range events {
		events[i].Reason = p.safeReason(events[i].Reason)
	}
	scrubbed := *live
	scrubbed.Reason = p.safeReason(live.Reason)
	cause := stack.Explain(&scrubbed, events)
	if err != nil {
		cause += " Its events could not be read: " + err.Error()
	}
	if cause, err = p.withValidation(ctx, live.ID, "", cause); err != nil {
		return err
	}
	p.status.Attempt.Cause = p.safe(cause)
	return nil
}

// withValidation adds the findings of early validation to a reason that only says that there are some.
func (p *pass) withValidation(ctx context.Context, stackID, changeSet, reason string) (string, error) {
	if !strings.Contains(reason, "EarlyValidation") && !strings.Contains(reason, "DescribeEvents") {
		return reason, nil
	}
	detail, err := p.client.ValidationDetail(ctx, stackID, changeSet)
	switch {
	case passing(err):
		return reason, err
	case err != nil:
		detail = "The details could not be read: " + err.Error()
	}
	return strings.TrimSpace(stack.Sentence(reason) + " " + detail), nil
}
