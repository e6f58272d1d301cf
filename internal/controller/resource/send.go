package resource

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// send makes the reconcile's one mutating call, between two records of it. answered is true if AWS said yes or no
// to the call itself, so that the next step can be decided.
func (r *Reconciler) send(ctx context.Context, in request, want desired, unsent result) (done result, answered bool) {
	decision, client := unsent.decision, unsent.client
	op, err := stack.OperationFor(decision.Action)
	if err != nil {
		return unsent.failed(err), false
	}
	req, err := r.prepare(ctx, in, want, op, unsent)
	if err != nil {
		return unsent.failed(err), false
	}
	topics := r.chooseTopics(in, want, op, unsent)
	req.Topics = topics.sent
	if done, err = r.writeAhead(ctx, in, want, op, req.Token, unsent); err != nil {
		return unsent.failed(err), false
	}
	if err := checkKeptIsStored(done.stored, done.status); err != nil {
		done.status = unsent.status
		return done.failed(err), false
	}
	if req.Content, err = r.withoutUnrecordedSpelling(ctx, want, done, req.Content); err != nil {
		done.status = unsent.status
		return done.failed(err), false
	}
	logr.FromContextOrDiscard(ctx).Info("Calling CloudFormation", "action", decision.Action, "stack", done.status.Target.StackName)
	req.Status = done.status
	r.announceCall(ctx, want, done)
	err = sendWithRole(ctx, client, op, req)
	retryWithoutTopic := r.judgeTopics(in, want, topics, done, err)

	switch failure := cloud.AsError(err); {
	case err == nil:
		done.stack = r.recorder(done.status).Accept(op, done.stack)
	case failure == nil || failure.Class == cloud.Unknown:
		// The attempt stays as written: nobody knows whether the call arrived.
		return done.failed(err), false
	case failure.Class == cloud.Stale, failure.Class == cloud.NotFound:
		done.reread = true
		return done, false
	case failure.Class == cloud.Blocked, !op.HasAttempt():
		done.status = unsent.status
		return done.failed(err), false
	case retryWithoutTopic:
		done.status, done.again = unsent.status, schedule.Immediately
		return done, false
	case failure.Class == cloud.Unchanged:
		if done.reread = mayHaveChanged(ctx, unsent); done.reread {
			return done, false
		}
		r.recorder(done.status).Unchanged(op, done.stack)
	default:
		r.refused(in, op, failure, done.status)
	}
	return done, true
}

// sendWithRole names the stack's own service role if there is no other to name, since configs/iam.yaml demands one.
// A caller that may not pass that role goes without: CloudFormation uses it anyway.
func sendWithRole(ctx context.Context, client *cloud.Client, op *stack.Operation, req stack.Request) error {
	if op.NoRole || req.ServiceRole != "" || req.Live == nil || req.Live.ServiceRole == "" {
		return op.Send(ctx, client, req)
	}
	named := req
	named.ServiceRole = req.Live.ServiceRole
	err := op.Send(ctx, client, named)
	if !cloud.CallDenied(err) {
		return err
	}
	return op.Send(ctx, client, req)
}

// mayHaveChanged reports whether an earlier attempt's update may have run since the stack was read. If so, "no updates"
// is true of the stack, but not of the outputs in status.
func mayHaveChanged(ctx context.Context, unsent result) bool {
	if unsent.decision.Action != stack.Update || unsent.status.Attempt == nil {
		return false
	}
	now, err := unsent.client.DescribeStack(ctx, unsent.stack.ID)
	return err != nil || now == nil || !now.SameState(unsent.stack)
}

// writeAhead stores the attempt before its call. A conflict means that the reconcile rests on an old object, and
// then no call may be made.
func (r *Reconciler) writeAhead(ctx context.Context, in request, want desired, op *stack.Operation, token string, done result) (_ result, err error) {
	in.secrets.MarkKnown(done.status, r.Clock.Now())
	status := done.status.DeepCopy()
	status.DeletionProtection = in.deletionProtection
	if want.ReadsSSM {
		in.bringDriftCheckForward(status)
	}
	r.recorder(status).Begin(op, done.decision, want.withRequests(in, status), done.stack, token)
	// A retry that has waited for the update to end would send it again as soon as it is cancelled.
	if op.HasAttempt() || done.decision.Action == stack.Cancel {
		in.markRetryHandled(status)
	}
	if op.SendsContent {
		want.recordSent(in, status)
	}
	if done.stack == nil {
		status.Live = in.driver.Created()
	}
	// Otherwise a client that waits would take the old Ready, or the failure that a retry answers, for this call's result.
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) || in.retryPending(done.status) {
		status = summarize(in, status, done.decision, r.rollout.haltedBy(), r.Clock.Now())
	}
	if done.stored, err = r.writeStatus(ctx, done.stored, status); err != nil {
		return done, fmt.Errorf("record the attempt: %w", err)
	}
	done.status, done.called = status, true
	return done, nil
}

// refused records a call that AWS answered with a definite no.
func (r *Reconciler) refused(in request, op *stack.Operation, failure *cloud.Error, status *v1alpha1.ObjectStatus) {
	temporary, cause := "", clip(r.redactor(in, status).Error(failure))
	switch {
	case failure.Class == cloud.Later:
		temporary = failure.Reason
	case failure.Class == cloud.BadTopic:
		temporary, cause = failure.Reason, stack.Sentence(cause)+" Allow sns:Publish on each of the stack's notification topics, or remove that one from the stack."
	case in.model != nil && in.model.Passthrough && cloud.LacksCapabilities(failure):
		cause = stack.Sentence(cause) + " Add that to spec.capabilities."
	}
	r.recorder(status).Refuse(op, temporary, cause)
}
