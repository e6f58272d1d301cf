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

// keptResources returns the model's keepOnDelete if it applies to the stack.
func keptResources(in request, live *stack.Stack) *model.Keep {
	if in.model == nil || in.model.Keep == nil || live == nil {
		return nil
	}
	// What an override's resources hold is unknown, and might be unsafe to leave behind.
	if namesOverride(in.obj) || live.MasksParameters() || live.Parameters[in.model.Keep.When] != "true" {
		return nil
	}
	if !live.Status.Usable() && live.Status != stack.UpdateRollbackFailed {
		return nil
	}
	return in.model.Keep
}

// desireKept adds to a deletion that is about to begin the update that retains what the model keeps. If there can
// be no such update, the deletion goes on with a Warning.
func (r *Reconciler) desireKept(ctx context.Context, in request, at target, want desired, seen observation) (desired, error) {
	if !want.Deleting {
		return want, nil
	}
	keep, next := keptResources(in, seen.stack), r.decide(in, want, seen.stack, seen.status)
	if keep == nil || next.Action != stack.Delete && next.Action != stack.Unprotect || stack.Unprotected(seen.status.Attempt, seen.stack) {
		return want, nil
	}
	content, err := r.keepingContent(ctx, keep, next.Parameters, newResult(at, seen))
	switch {
	case isTransient(err):
		return want, err
	case err != nil:
		r.Recorder.Warn(in.obj, v1alpha1.ReasonDeleting, fmt.Sprintf("%s could not be kept, and is deleted with the stack. %s",
			strings.Join(keep.Resources, ", "), stack.Sentence(clip(r.redactor(in, seen.status).Error(err)))))
	default:
		want.Deletion.Keeping = &content
	}
	return want, nil
}

// keepingContent starts from what the stack runs, so that it needs no input and applies no pending edit.
func (r *Reconciler) keepingContent(ctx context.Context, keep *model.Keep, switchOff []string, done result) (content stack.Content, err error) {
	if a := done.status.Attempt; a != nil && a.Operation == v1alpha1.OperationUnprotect && a.Failures >= maxKeepFailures {
		return content, errors.New("the update that would have kept it failed: " + a.Cause)
	}
	live := done.stack
	if !live.Status.Usable() {
		return content, fmt.Errorf("the stack is %s, and takes no update", live.Status)
	}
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
	for _, name := range switchOff {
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
