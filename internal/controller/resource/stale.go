package resource

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// errStaleRead says that DescribeStacks has returned an earlier state of the stack.
var errStaleRead = errors.New("the read is stale")

// errStatusStaleToo is errStaleRead for a read that is still later than status.
var errStatusStaleToo = fmt.Errorf("%w, and so is status", errStaleRead)

// So many stale reads in a row, over so long, count as a fault of AWS's. Edits can bring reads sooner than the timer.
const lastingReads, lastingTime = 8, 2 * time.Minute

func (r *Reconciler) staleForLong(in request) bool {
	return in.refresh.staleReads >= lastingReads && r.Clock.Since(in.refresh.staleSince) >= r.TimeScale.Of(lastingTime)
}

// reportedStaleReads is true once status tells of them, and asks for a retry.
func (r *Reconciler) reportedStaleReads(in request) bool {
	return r.staleForLong(in) && in.obj.ReadyReason() == v1alpha1.ReasonAWSUnavailable
}

// requestReread asks for another read of the stack, and returns the wait for it, which grows with each.
func (r *Reconciler) requestReread(in request, seen observation) time.Duration {
	next := in.refresh
	next.wanted, next.repeats = true, next.repeats+1
	switch {
	case !seen.behind:
		next.staleReads = 0
	case next.staleReads == 0:
		next.staleReads, next.staleSince = 1, r.Clock.Now()
	default:
		next.staleReads++
	}
	if !r.reportedStaleReads(in) {
		next.earlierRetry = in.policy.RetryToken
	}
	r.states.requestRefresh(in.obj.Key(), next)
	return r.TimeScale.Of(min(250*time.Millisecond<<min(2*in.refresh.repeats, 8), 30*time.Second))
}

// stackRead is one answer of DescribeStacks.
type stackRead struct {
	client   *cloud.Client
	nameOrID string
	// stack is nil if there is none.
	stack *stack.Stack
	// trusted is true once there is nothing more to check.
	trusted bool
	// giveUp is set once reads have been stale for so long that this one is believed against the events.
	giveUp func()
}

func (r *Reconciler) describe(ctx context.Context, in request, client *cloud.Client, nameOrID string) (*stackRead, error) {
	live, deleted, err := client.FindStack(ctx, nameOrID)
	// AWS does not promise that its answers ever agree, and an object must not hang on that. But a running operation
	// will end, and taking a stack for gone could orphan it.
	mayTrust := r.staleForLong(in) && live != nil && !live.Status.InProgress()
	// Against status itself, that takes the retry which status has asked for.
	retried := mayTrust && r.reportedStaleReads(in) && in.retryPending(&in.obj.Status) && in.policy.RetryToken != in.refresh.earlierRetry
	// That a stack is deleted is final. A preview changes nothing, and its caller has no right to the events.
	read := &stackRead{client: client, nameOrID: nameOrID, stack: live, trusted: deleted || retried || r.previewing()}
	// Any stack but the one that status has as its own may be somebody else's by now, and is trusted only after a retry.
	if known := stack.Recorded(&in.obj.Status); mayTrust && known != nil && known.ID == live.ID && known.Owner == stack.Ours {
		read.giveUp = func() {
			r.Recorder.Warn(in.obj, v1alpha1.ReasonAWSUnavailable,
				"The stack's events have not agreed with its description for two minutes. Going by the description.")
		}
	}
	return read, err
}

// checkAgainstStatus returns errStaleRead if the read would take status back.
func (r *Reconciler) checkAgainstStatus(ctx context.Context, in request, read *stackRead, status *v1alpha1.ObjectStatus) error {
	// The end of the operator's own call shows against its attempt. Nothing in status tells of anybody else's.
	byOthers := !in.refresh.at.IsZero() && !in.refresh.rollingBack && (in.obj.Observes || !strings.HasPrefix(in.refresh.token, stack.TokenPrefix))
	switch {
	case read.trusted:
	case stack.Older(status, read.stack), read.stack == nil && r.recorder(status).AwaitsCreate():
		return errStaleRead
	case byOthers, stack.InDoubt(status, read.stack):
		err := read.checkAgainstEvents(ctx)
		if errors.Is(err, errStaleRead) && stack.Later(status, read.stack) {
			return errStatusStaleToo
		}
		return err
	}
	return nil
}

// checkAgainstEvents returns errStaleRead if the stack's events contradict the read. If they may not be read, it stands.
func (read *stackRead) checkAgainstEvents(ctx context.Context) error {
	if read.trusted {
		return nil
	}
	events, err := read.client.LatestEvents(ctx, read.nameOrID)
	switch {
	case cloud.Transient(err):
		return err
	case stack.Contradicts(events, read.stack), cloud.Is(err, cloud.NotFound) && read.stack != nil && read.nameOrID != read.stack.ID:
		if read.giveUp == nil {
			return errStaleRead
		}
		read.giveUp()
	}
	read.trusted = true
	return nil
}

// confirm checks that the stack was read before an action, and that the read was not stale. Status cannot tell a stale
// read from a stack that nobody has touched, and a call cannot be taken back. With an error it returns what status records.
func (r *Reconciler) confirm(ctx context.Context, in request, at target, seen observation, decision stack.Decision) (observation, error) {
	action := decision.Action
	// Since observe found that status was enough, a wait may have run out or a hold been lifted.
	lacksRead := !seen.fresh && action.NeedsLiveStack() && needsRead(in, at, decision)
	var err error
	switch {
	case lacksRead && seen.behind:
		err = errStaleRead
	case lacksRead:
		r.Refresh(in.obj.Key(), nil)
		err = errOutOfDate
	case seen.read != nil && action.NeedsLiveStack() && action != stack.Create:
		err = seen.read.checkAgainstEvents(ctx)
	case seen.stack == nil:
		err = r.confirmNothingToTake(ctx, in, at)
	}
	switch {
	case err == nil:
		return seen, nil
	case errors.Is(err, errStaleRead):
		return r.afterStaleRead(in, recorded(at.status.DeepCopy()), false)
	}
	return recorded(at.status.DeepCopy()), err
}

// afterStaleRead goes on with what status records, and asks for another read. Unless statusSuffices, the reconcile ends here.
func (r *Reconciler) afterStaleRead(in request, known observation, statusSuffices bool) (observation, error) {
	known.behind = true
	message := "CloudFormation has returned an earlier state of stack " + known.status.Target.StackName + ". Reading it again."
	switch {
	case r.staleForLong(in):
		return known, &stack.Problem{Reason: v1alpha1.ReasonAWSUnavailable,
			Message: message + " If `aws cloudformation describe-stacks` shows the stack as it really is, run: " + stack.RetryCommand(in.policy.Identity)}
	case statusSuffices:
		return known, nil
	case in.obj.Deleting():
		return known, &stack.Problem{Reason: v1alpha1.ReasonDeleting, Message: message}
	case in.obj.ReadyReason() == v1alpha1.ReasonCreating, in.obj.ReadyReason() == v1alpha1.ReasonUpdating:
		return known, &stack.Problem{Reason: in.obj.ReadyReason(), Message: message}
	}
	return known, &stack.Problem{Reason: v1alpha1.ReasonUpdatePending, Message: message}
}
