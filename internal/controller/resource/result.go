package resource

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// result is what a reconcile has done, and what is left to write and to wait for.
type result struct {
	// stored is the object as last read or written, and status what is to be written to it.
	stored *object.Object
	status *v1alpha1.ObjectStatus
	// client is nil if the stack was not located.
	client *cloud.Client
	seen   observation
	// served is status.live as the driver's Serve has left it.
	served *v1alpha1.Live
	// stack and decision say where any call has left the object.
	stack    *stack.Stack
	decision stack.Decision

	// called is true once an attempt is written, and released once the finalizer is removed.
	called, released bool
	// outOfDate is true if the object has changed or gone since it was read. Nothing more may be done in its name.
	outOfDate bool
	// forbidden is true if a Guardrail would stop an update, so that the object waits for no slot in a rollout.
	forbidden bool
	// reread asks for another read of the stack soon.
	reread bool
	// failure is the error that the conditions tell of, in place of the decision.
	failure error
	// transient are the errors for which the reconcile is repeated with backoff.
	transient []error
	// again and background are the waits before the next reconcile and the next periodic check; zero for never.
	again, background time.Duration
}

// errOutOfDate ends a reconcile that must start over, as when a write met a newer version of the object, or none.
var errOutOfDate = errors.New("the object has changed")

func newResult(at target, seen observation) result {
	return result{stored: at.stored, status: seen.status.DeepCopy(), client: at.client, seen: seen, served: at.status.Live, stack: seen.stack, reread: seen.behind}
}

func (at target) failed(err error) result { return newResult(at, recorded(at.status)).failed(err) }

// failed returns the result with an error, which may be nil. The conditions tell of the first.
func (done result) failed(err error) result {
	switch {
	case err == nil:
	case errors.Is(err, errOutOfDate):
		done.outOfDate = true
	case errors.As(err, new(*stack.Problem)):
		done.failure = cmp.Or(done.failure, err)
	default:
		done.failure = cmp.Or(done.failure, err)
		return done.retrying(err)
	}
	return done
}

// retrying returns the result with an error, which may be nil, that the conditions need not tell of.
func (done result) retrying(err error) result {
	if err != nil {
		done.transient = append(slices.Clip(done.transient), err)
	}
	return done
}

// soonest returns the shorter of two waits, where zero means never.
func soonest(a, b time.Duration) time.Duration {
	if a <= 0 || b > 0 && b < a {
		return b
	}
	return a
}
