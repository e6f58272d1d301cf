package controller

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/values"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// mutate makes the pass's one mutating call, between two records of it.
func (p *pass) mutate(ctx context.Context) error {
	call, err := p.prepare(ctx)
	if err != nil {
		return err
	}
	p.vouch()
	action, unsent := p.decision.Action, p.status.DeepCopy()
	p.recorder().Begin(p.decision, p.want, p.live, call.Token)
	if action != stack.DeletePlan {
		p.handleRetry()
	}
	if _, ok := p.nodeGroup(); ok && action == stack.Create {
		p.status.Live = &v1alpha1.Live{}
	}
	if err := p.writeAhead(ctx); err != nil {
		p.status = unsent
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("Calling CloudFormation", "action", action, "stack", p.status.Target.StackName)
	err = p.send(ctx, call)

	switch failure := cloud.AsError(err); {
	case err == nil:
		p.accepted()
	case failure == nil || failure.Class == cloud.Unknown:
		// The attempt stays as written: nobody knows whether the call arrived.
		return err
	case failure.Class == cloud.Stale, failure.Class == cloud.NotFound:
		p.lookAgain()
		return errLookAgain
	case failure.Class == cloud.Blocked, action == stack.DeletePlan:
		p.status = unsent
		return err
	case failure.Class == cloud.BadTopic && p.Notifier.TopicRefused(ctx, p.client, call.Topics, err):
		p.status = unsent
		p.again = atOnce
		return errLookAgain
	default:
		p.refused(failure)
	}
	return nil
}

// prepare does all that can fail before a call, so that no attempt is recorded for one that is never made.
func (p *pass) prepare(ctx context.Context) (call cloud.Call, err error) {
	if _, err := p.connect(ctx); err != nil {
		return call, err
	}
	call = cloud.Call{Stack: p.status.StackID, Token: "aws-operator-" + strings.ToLower(rand.Text())}
	if call.ServiceRole, err = p.serviceRole(); err != nil {
		return call, err
	}
	switch p.decision.Action {
	case stack.Create:
		call.Stack, call.Topics = p.status.Target.StackName, p.Notifier.Topics(ctx, p.client, nil)
	case stack.Update, stack.Plan:
		call.Topics = p.Notifier.Topics(ctx, p.client, p.live.Topics)
	default:
		return call, nil
	}
	return call, p.stage(ctx)
}

// stage gets the template to where CloudFormation can take it.
func (p *pass) stage(ctx context.Context) (err error) {
	switch size := len(p.content.Body); {
	case p.content.URL != "" && len(p.rendered.SecretParameters) > 0:
		masked, err := p.client.NoEchoParameters(ctx, p.content.URL)
		if cloud.Is(err, cloud.Rejected) {
			p.handleRetry()
			return &stack.Problem{Reason: v1alpha1.ReasonInputRejected, Stalled: true, Message: fmt.Sprintf(
				"%s Correct spec.templateURL, or mend the template there and run: %s", stack.Sentence(err.Error()), stack.RetryCommand(p.want.Identity))}
		} else if err != nil {
			return err
		}
		for _, name := range p.rendered.SecretParameters {
			if !slices.Contains(masked, name) {
				return values.Invalid(fmt.Errorf("parameter %s is filled from a Secret, but the template does not declare it with NoEcho: true", name))
			}
		}
	case size > stack.MaxInlineBody && p.Bucket == "":
		return &stack.Problem{Reason: v1alpha1.ReasonTemplateTooLarge, Stalled: true, Message: fmt.Sprintf(
			"The template is %d bytes even in compact form, and CloudFormation takes %d inline. Start the operator with --bucket to send it through S3.",
			size, stack.MaxInlineBody)}
	case size > stack.MaxInlineBody:
		p.content.URL, err = p.client.Upload(ctx, p.Bucket, p.content.Body)
		p.content.Body = ""
	}
	return err
}

func (p *pass) send(ctx context.Context, call cloud.Call) (err error) {
	attempt := p.status.Attempt
	resources := strings.FieldsFunc(p.decision.Resources, func(r rune) bool { return r == ',' || r == ' ' })
	if len(resources) == 0 {
		resources = nil
	}
	switch p.decision.Action {
	case stack.Create:
		p.status.StackID, err = p.client.CreateStack(ctx, call, p.content)
	case stack.Update:
		err = p.client.UpdateStack(ctx, call, p.content)
	case stack.Plan:
		err = p.client.CreateChangeSet(ctx, call, attempt.ChangeSet, p.content, attempt.Purpose == v1alpha1.PurposeRepair)
	case stack.ExecutePlan:
		err = p.client.ExecuteChangeSet(ctx, call, attempt.ChangeSet)
	case stack.DeletePlan:
		err = p.client.DeleteChangeSet(ctx, call.Stack, attempt.ChangeSet)
		// One that has run cannot be deleted, and needs no deleting.
		if set := p.live.ChangeSet; cloud.Is(err, cloud.Stale) && (set == nil || set.State == stack.ChangeSetObsolete) {
			err = nil
		}
	case stack.Delete, stack.Clear:
		err = p.client.DeleteStack(ctx, call, resources)
	case stack.ContinueRollback:
		err = p.client.ContinueUpdateRollback(ctx, call, resources)
	}
	return err
}

// accepted updates status, and the picture of the stack, with what the call has set off.
func (p *pass) accepted() {
	switch p.decision.Action {
	case stack.DeletePlan:
		p.recorder().Discarded(p.live)
		p.live.ChangeSet = nil
	case stack.Plan:
		p.recorder().Accept()
		p.live.ChangeSet = &stack.ChangeSet{State: stack.ChangeSetPending}
	case stack.Create:
		p.recorder().Accept()
		p.status.NotOwned, p.status.Target.ClusterName = false, p.Cluster
		p.live = stack.Recorded(p.status)
	default:
		p.recorder().Accept()
		p.live.Status = stack.Status(p.status.ResourceStatus)
	}
	p.observed = true
}

// refused records a call that AWS answered with a definite no.
func (p *pass) refused(failure *cloud.Error) {
	recorder, cause := p.recorder(), p.safe(failure.Message)
	switch action := p.decision.Action; {
	case failure.Class == cloud.Unchanged:
		recorder.MarkApplied(p.live.Version)
	case action == stack.Delete, action == stack.Clear:
		recorder.Fail(v1alpha1.ReasonDeleteFailed, cause)
	case failure.Class == cloud.Later, failure.Class == cloud.BadTopic:
		recorder.Postpone(failure.Reason, cause)
	case action == stack.ContinueRollback:
		recorder.Reject(v1alpha1.ReasonRollbackFailed, cause)
	case p.model != nil && p.model.Passthrough && strings.Contains(cause, "InsufficientCapabilities"):
		recorder.Reject(v1alpha1.ReasonInputRejected, stack.Sentence(cause)+" Add that to spec.capabilities.")
	default:
		recorder.Reject(v1alpha1.ReasonInputRejected, cause)
	}
}
