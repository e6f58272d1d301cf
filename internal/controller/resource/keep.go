package resource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// maxKeepFailures lets a stack be deleted that takes no update, as when its bucket was deleted by hand.
const maxKeepFailures = 3

// dueKeep returns the model's keepOnDelete if the deletion that was decided has yet to act on it.
func dueKeep(in request, done result) *model.Keep {
	action, live, attempt := done.decision.Action, done.stack, done.status.Attempt
	if action != stack.Delete && action != stack.Unprotect || in.model == nil || in.model.Keep == nil {
		return nil
	}
	fields, _ := in.obj.Fields()
	override, _ := fields[model.FieldTemplateName].(string)
	updated := attempt != nil && attempt.Operation == v1alpha1.OperationUnprotect && attempt.Reason == v1alpha1.ReasonApplied && attempt.StackVersion == live.Version
	// What an override's resources hold is unknown, and might be unsafe to leave behind.
	if override != "" || updated || !live.Status.Usable() || live.MasksParameters() || live.Parameters[in.model.Keep.When] != "true" {
		return nil
	}
	return in.model.Keep
}

// operationFor returns the call for a decision. The last update before a deletion also retains what the model
// keeps, and is made for that alone if no protection needs switching off.
func (r *Reconciler) operationFor(ctx context.Context, in request, unsent result) (*stack.Operation, stack.Decision, error) {
	decision := unsent.decision
	op, err := stack.OperationFor(decision.Action)
	keep := dueKeep(in, unsent)
	if err != nil || keep == nil {
		return op, decision, err
	}
	kept := strings.Join(keep.Resources, ", ")
	content, err := r.keepingContent(ctx, keep, unsent)
	switch {
	case isTransient(err):
		return nil, decision, err
	case err != nil:
		r.Recorder.Warn(in.obj, v1alpha1.ReasonDeleting, fmt.Sprintf("%s could not be kept, and is deleted with the stack. %s",
			kept, stack.Sentence(clip(r.redactor(in, unsent.status).Error(err)))))
		return op, decision, nil
	}
	if op, err = stack.OperationFor(stack.Unprotect); err != nil {
		return nil, decision, err
	}
	keeping := *op
	keeping.Send = func(ctx context.Context, api stack.API, req stack.Request) error {
		return api.UpdateStack(ctx, req.Call, content)
	}
	decision.Action, decision.Message = stack.Unprotect, fmt.Sprintf("Updating stack %s so that %s outlives it, to delete it.", unsent.stack.Name, kept)
	return &keeping, decision, nil
}

// keepingContent starts from what the stack runs, so that it needs no input and applies no pending edit.
func (r *Reconciler) keepingContent(ctx context.Context, keep *model.Keep, done result) (content stack.Content, err error) {
	if a := done.status.Attempt; a != nil && a.Digest == "" && a.Failures >= maxKeepFailures {
		return content, errors.New("the update that would have kept it failed: " + a.Cause)
	}
	live := done.stack
	body, err := done.client.StackTemplate(ctx, live.ID)
	if err != nil {
		return content, err
	}
	content = stack.Content{Parameters: maps.Clone(live.Parameters), Tags: live.Tags, Capabilities: live.Capabilities}
	for name, value := range keep.Parameters {
		if _, declared := live.Parameters[name]; declared {
			content.Parameters[name] = value
		}
	}
	for _, name := range done.decision.Parameters {
		content.Parameters[name] = "false"
	}
	switch content.Body, err = keep.Retain(body); {
	case err != nil || len(content.Body) <= stack.MaxInlineBody:
	case r.Bucket == "":
		err = errors.New("the template is too large to send without --bucket")
	default:
		content.URL, err = done.client.Upload(ctx, r.Bucket, content.Body)
		content.Body = ""
	}
	return content, err
}
