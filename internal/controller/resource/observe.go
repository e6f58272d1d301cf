package resource

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// maxRepeats bounds the quick reads after a message that DescribeStacks does not bear out yet.
const maxRepeats = 4

// observation is the stack, and the status that takes it into account.
type observation struct {
	status *v1alpha1.ObjectStatus
	// stack is nil if there is none. Unless fresh, it is rebuilt from status.
	stack *stack.Stack
	fresh bool
	// read is the answer that a fresh stack comes from.
	read *stackRead
	// outcome is what the read says of the attempt, and ended that attempt if it is over.
	outcome stack.Outcome
	ended   *v1alpha1.Attempt
	// behind is true if the read does not show yet what is known to have happened.
	behind bool
}

func recorded(status *v1alpha1.ObjectStatus) observation {
	return observation{status: status, stack: stack.Recorded(status)}
}

// observe reads the stack if status is too little to go on. With an error it returns what status records.
func (r *Reconciler) observe(ctx context.Context, in request, at target, want desired) (observation, error) {
	known := recorded(at.status.DeepCopy())
	known.status.Resolved = want.running
	// What speaks against a new stack must not keep an object from finding the one that it has.
	mayExist := !in.policy.Suspend && ((want.filled.Hold != nil || want.toGenerate != nil) && known.stack == nil || want.mayNeedLiveValues(in, known.status))
	decision := r.decide(in, want, known.stack, known.status)
	needed := mayExist || needsRead(in, at, decision)
	// A refresh waits for the end of a suspension.
	if !needed && (!in.refresh.wanted || in.policy.Suspend) {
		return known, nil
	}
	seen, err := r.observeLive(ctx, in, at, want, known)
	if errors.Is(err, errStaleRead) {
		// The stack may have moved on, so Ready can stay but is not said anew.
		wasReady := in.obj.Ready() && in.obj.Status.ObservedGeneration == in.obj.Generation && !errors.Is(err, errStatusStaleToo)
		return r.afterStaleRead(in, known, !needed && (decision.Health != stack.Ready || wasReady))
	}
	return seen, err
}

func (r *Reconciler) observeLive(ctx context.Context, in request, at target, want desired, known observation) (observation, error) {
	if err := at.client.Verify(ctx); err != nil {
		return known, err
	}
	set, err := r.readChangeSet(ctx, in, at)
	if err != nil {
		return known, err
	}
	if set != nil {
		// The reply that had it may have been lost.
		known.status.Attempt.ChangeSetID = set.ID
	}
	if planning, ok := r.stillPlanning(in, want, known, set); ok {
		return planning, nil
	}
	read, err := r.describeOwned(ctx, in, at.client, at.status)
	if err != nil {
		return known, err
	}
	if err := r.checkAgainstStatus(ctx, in, read, known.status); err != nil {
		return known, err
	}
	before, live := known.status, read.stack
	if at.adoptable && in.obj.Options.Name == "" && live != nil && !in.policy.MayFind(live.Tags) {
		// The search saw another stack under this name, so it has to run again.
		return known, errStaleRead
	}
	if live != nil {
		live.ChangeSet, live.OwnerGone = set, live.Owner == stack.Foreign && r.isGone(in, stack.OwnerOf(live.Tags))
	} else if before, live, err = r.findSuccessor(ctx, in, at.client, before); err != nil {
		return known, err
	}
	seen, err := r.settle(ctx, in, at.client, before, live)
	if err != nil {
		return known, err
	}
	r.record(in, seen)
	if live == nil && at.adoptable && in.policy.Move != nil && in.obj.Options.Name == "" {
		// The search saw a stack that has gone, and its name is the other object's.
		seen.status.Target.StackName = in.policy.Identity.StackName()
	}
	in.useUpCancel(seen.status, live)
	if cancelledBy(before) == "" && cancelledBy(seen.status) != "" {
		// A retry that has waited for the update to end must not undo an outsider's cancel.
		in.markRetryHandled(seen.status)
	}
	seen.read = read
	return seen, nil
}

func cancelledBy(status *v1alpha1.ObjectStatus) v1alpha1.CancelledBy {
	return cmp.Or(status.Attempt, &v1alpha1.Attempt{}).CancelledBy
}

// needsRead is false if status is enough to go on. decision is the one that status alone leads to.
func needsRead(in request, at target, decision stack.Decision) bool {
	status, attempt := at.status, at.status.Attempt
	switch {
	case in.policy.Suspend:
		return false
	case in.hasYetToMove(status) && status.ResourceStatus == string(stack.DeleteComplete):
		// The stack went before it was taken, and the other object may have left another since.
		return true
	case at.adoptable, status.NotOwned, attempt != nil && attempt.State == v1alpha1.AttemptSending:
		return true
	case status.StackID != "" && (status.StackVersion == "" && attempt == nil || status.Target.ClusterName != in.policy.Identity.Cluster):
		// The ID came with the object, or the operator has another name now: either way the owner is unchecked.
		return true
	case status.OmittedOutputBytes > 0:
		// There may be room for the outputs now.
		return true
	case in.retryPending(status) && decision.Health == stack.Stalled, in.cancelPending(status):
		return true
	case decision.DeletionPlan != "":
		return !showsPlan(status, decision.DeletionPlan) || stack.DeletionPlanIncomplete(status.Plan)
	case decision.Action == stack.Create:
		// A name that only this object derives needs no look: if it is taken, CreateStack says so.
		return decision.Purpose != "" || attempt != nil || status.StackID != "" || status.Target.StackName != in.policy.Identity.StackName()
	}
	return decision.Action.NeedsLiveStack()
}

// readStack reads the stack that status names, and judges its owner.
func readStack(ctx context.Context, in request, client *cloud.Client, status *v1alpha1.ObjectStatus) (*stack.Stack, error) {
	live, err := client.DescribeStack(ctx, cmp.Or(status.StackID, status.Target.StackName))
	judgeOwner(in, status, live)
	return live, err
}

// describeOwned is readStack for a read that is yet to be checked.
func (r *Reconciler) describeOwned(ctx context.Context, in request, client *cloud.Client, status *v1alpha1.ObjectStatus) (*stackRead, error) {
	read, err := r.describe(ctx, in, client, cmp.Or(status.StackID, status.Target.StackName))
	judgeOwner(in, status, read.stack)
	return read, err
}

func judgeOwner(in request, status *v1alpha1.ObjectStatus, live *stack.Stack) {
	if live != nil {
		live.Owner = in.policy.Owns(live.Tags, status.Target.ClusterName)
	}
}

// findSuccessor looks by name when a stack ID is dead. After a restore, status can name a stack that the object has
// since deleted and made again. It returns that stack, and a status that knows as little of it as a new object's.
func (r *Reconciler) findSuccessor(ctx context.Context, in request, client *cloud.Client, status *v1alpha1.ObjectStatus) (*v1alpha1.ObjectStatus, *stack.Stack, error) {
	next := status.DeepCopy()
	// Once status knows that its stack is gone, the version is that of somebody else's stack, which the sweep needs.
	if stack.Recorded(status) != nil || status.StackID == "" {
		next.StackVersion = ""
	}
	// A deletion that had begun was of the old stack, and must not move on to a later one.
	if a := status.Attempt; status.StackID == "" || a != nil && (a.Operation == v1alpha1.OperationDelete ||
		a.Operation == v1alpha1.OperationClear && a.State == v1alpha1.AttemptAccepted) {
		return next, nil, nil
	}
	fresh := &v1alpha1.ObjectStatus{
		ObservedGeneration: next.ObservedGeneration, Conditions: next.Conditions, Target: next.Target.DeepCopy(), Resolved: next.Resolved,
		RollbackCount: next.RollbackCount, HeldSecrets: next.HeldSecrets, HandledRetry: next.HandledRetry, HandledCancel: next.HandledCancel,
		HandledResources: next.HandledResources,
	}
	// An object that names its stack may have left one under the default name on purpose.
	for _, name := range slices.Compact([]string{status.Target.StackName, cmp.Or(in.obj.Options.Name, in.policy.Identity.StackName())}) {
		fresh.Target.StackName = name
		read, err := r.describeOwned(ctx, in, client, fresh)
		if err == nil {
			err = read.checkAgainstEvents(ctx)
		}
		switch namesake := read.stack; {
		case errors.Is(err, errStaleRead):
			// The stack that status names is gone all the same.
			return status, nil, errStatusStaleToo
		case err != nil:
			return status, nil, err
		case namesake != nil && namesake.Owner == stack.Ours, namesake != nil && in.hasYetToMove(status) && in.mayAdopt(namesake):
			in.secrets.MarkUnknown()
			return fresh, namesake, nil
		case namesake != nil && name == status.Target.StackName && !namesake.Status.InProgress():
			// By this the sweep tells that somebody else's stack has been looked at.
			next.StackVersion = namesake.Version
		}
	}
	return next, nil, nil
}

func (r *Reconciler) readChangeSet(ctx context.Context, in request, at target) (*stack.ChangeSet, error) {
	attempt := at.status.Attempt
	// To a deletion it matters only if it may be putting the owner tags on.
	if attempt == nil || attempt.ChangeSet == "" || in.obj.Deleting() && !at.status.NotOwned {
		return nil, nil
	}
	set, err := at.client.DescribeChangeSet(ctx, at.status.StackID, attempt.ChangeSet, false)
	if cloud.Is(err, cloud.Rejected) || in.obj.Deleting() && cloud.Denied(err) {
		// Its stack is gone, which the next read shows. A deletion can do without it.
		return nil, nil
	}
	if set != nil && attempt.ChangeSetID != "" && set.ID != attempt.ChangeSetID {
		// Somebody has put another in its place.
		return &stack.ChangeSet{ID: attempt.ChangeSetID, State: stack.ChangeSetObsolete}, nil
	}
	if set != nil && (set.State == stack.ChangeSetFailed || set.State == stack.ChangeSetEmpty) {
		set.Cause = clip(r.redactor(in, at.status).Reason(set.Reason))
	}
	return set, err
}

// stillPlanning reports whether the reconcile will only wait for a change set, so that the stack need not be read.
func (r *Reconciler) stillPlanning(in request, want desired, known observation, set *stack.ChangeSet) (observation, bool) {
	if set == nil || set.State != stack.ChangeSetPending || known.stack == nil || in.refresh.wanted || known.status.NotOwned ||
		known.status.Attempt.State != v1alpha1.AttemptAccepted {
		return known, false
	}
	planning := recorded(known.status)
	planning.stack.ChangeSet = set
	d := r.decide(in, want, planning.stack, planning.status)
	return planning, d.Action == stack.None && d.Reason == v1alpha1.ReasonPlanning
}
