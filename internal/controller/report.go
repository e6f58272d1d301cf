package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/metrics"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// errLookAgain ends a pass whose call met another stack than the one expected. That is no failure to report.
var errLookAgain = errors.New("the stack is not as it was last seen")

// conflictPause keeps a pass that loses write after write from spinning.
const conflictPause = 25 * time.Millisecond

// report is every pass's one exit: it derives the conditions, writes status if that changed, and says when to come back.
func (p *pass) report(ctx context.Context, err error) (Result, error) {
	key := p.obj.Key()
	if p.released {
		logr.FromContextOrDiscard(ctx).Info(p.decision.Message)
		p.measure()
		p.forget(key)
		return Result{}, nil
	}
	conflict := overtaken(err)
	if problem, ok := errors.AsType[*stack.Problem](err); ok {
		p.decision, err = p.explain(problem).Decision(), p.inputErr
	} else if conflict || errors.Is(err, errLookAgain) {
		err = nil
	} else if err != nil && (p.inputErr == nil || !errors.Is(err, p.inputErr)) {
		p.decision = p.explain(err).Decision()
	}

	p.vouch()
	// A pass that lost a write before it called anything knows nothing worth writing.
	written := false
	if !conflict || p.called {
		p.summarise()
		writeErr := p.writeStatus(ctx)
		if written = writeErr == nil; overtaken(writeErr) {
			conflict = true
		} else {
			err = errors.Join(err, writeErr)
		}
	}
	if written {
		p.announce(ctx)
		p.measure()
	}
	if p.mark.dirty && (!written || !p.observed) {
		p.memory.mark(key, p.mark)
	}
	p.noteRollout(key, &p.obj.Status, written && p.decision.Outdated && p.decision.Purpose == "")

	if err != nil {
		// The caller logs it, and AWS may have repeated a secret.
		return Result{}, errors.New(p.safe(err.Error()))
	}
	again := soonest(p.again, p.decision.Wait)
	if conflict {
		// The cache may be far behind, and each pass from it would call AWS only to lose again.
		p.memory.saw(key, unknownVersion)
		again = conflictPause
	}
	after := soonest(again, p.background)
	return Result{After: after, Background: after != again}, nil
}

// overtaken reports whether a write met a newer version of its object, or none.
func overtaken(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// explain puts an error into words for the object's owner.
func (p *pass) explain(err error) *stack.Problem {
	if problem, ok := errors.AsType[*stack.Problem](err); ok {
		scrubbed := *problem
		scrubbed.Message, scrubbed.Recheck = p.safe(problem.Message), p.TimeScale.Of(problem.Recheck)
		return &scrubbed
	}
	if failure := cloud.AsError(err); failure != nil {
		message := stack.Sentence(p.safe(failure.Message)) + " " + advice(failure.Reason)
		if p.want.Deleting && failure.Reason != v1alpha1.ReasonThrottled {
			message += " To keep the stack instead, set spec.stack.deletionPolicy to Retain."
		}
		return &stack.Problem{Reason: failure.Reason, Message: message}
	}
	return &stack.Problem{Reason: v1alpha1.ReasonKubernetesError, Message: stack.Sentence(p.safe(err.Error())) + " Trying again."}
}

func advice(reason string) string {
	switch reason {
	case v1alpha1.ReasonAccessDenied:
		return "Allow that action in IAM; the operator keeps trying."
	case v1alpha1.ReasonCredentialsInvalid:
		return "Renew the credentials; the operator picks them up without a restart."
	default:
		return "The operator keeps trying."
	}
}

// writeAhead stores the attempt before its call. A conflict means that the pass rests on an old object, and
// then no call may be made.
func (p *pass) writeAhead(ctx context.Context) error {
	if meta.IsStatusConditionTrue(p.status.Conditions, v1alpha1.ConditionReady) {
		p.summarise()
	}
	if err := p.write(ctx); err != nil {
		return fmt.Errorf("record the attempt: %w", err)
	}
	p.called = true
	return nil
}

func (p *pass) writeStatus(ctx context.Context) error {
	if equality.Semantic.DeepEqual(&p.obj.Status, p.status) {
		return nil
	}
	const tries = 3
	err := p.write(ctx)
	for range tries {
		if !apierrors.IsConflict(err) {
			break
		}
		// An edit of the spec must not cost the record of a call. Anyone else's status write wins, though.
		live, readErr := p.Store.Live(ctx, p.obj.Key())
		if readErr != nil || live == nil || live.UID != p.obj.UID || !equality.Semantic.DeepEqual(&live.Status, &p.obj.Status) {
			break
		}
		p.obj = live
		err = p.write(ctx)
	}
	if err != nil {
		return fmt.Errorf("write status: %w", err)
	}
	return nil
}

func (p *pass) write(ctx context.Context) error {
	obj, err := p.Store.WriteStatus(ctx, p.obj, p.status)
	if err == nil {
		p.obj = obj
		p.memory.saw(obj.Key(), obj.ResourceVersion)
	}
	return err
}

func (p *pass) measure() {
	if !p.mark.at.IsZero() && p.observed && (p.live == nil || p.ended != nil || !p.live.Status.InProgress()) {
		metrics.StatusLag.Observe(max(0, p.Now().Sub(p.mark.at).Seconds()))
	}
	if p.ended != nil && p.ended.StartedAt != nil {
		outcome := "success"
		if p.outcome == stack.Failed {
			outcome = "failure"
		}
		metrics.Operations.WithLabelValues(p.obj.Kind, string(p.ended.Operation), outcome).Observe(p.Now().Sub(p.ended.StartedAt.Time).Seconds())
	}
}
