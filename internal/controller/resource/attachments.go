package resource

import (
	"fmt"
	"maps"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// attachmentKey includes the value, since a source with another output is mended by an ordinary update.
func attachmentKey(a render.Attachment) string {
	return digest.Of(a.Source.Kind, a.Source.Name, a.Value)[:12]
}

// attachedTo returns status.attachedTo: the stacks that the sources had when this one was built on them.
func (want desired) attachedTo(status *v1alpha1.ObjectStatus) map[string]string {
	if want.output == nil {
		return status.AttachedTo
	}
	toBeCreated := stack.Recorded(status) == nil
	// Until an edit is applied it can be undone, so the earlier sources still count.
	applied := status.Applied != nil && digest.SameValues(status.Applied.Inputs, want.Inputs)
	if !toBeCreated && !applied {
		return status.AttachedTo
	}
	attached := map[string]string{}
	for _, a := range want.object.Attachments {
		key := attachmentKey(a)
		if attached[key] = status.AttachedTo[key]; toBeCreated || attached[key] == "" {
			attached[key] = a.StackID
		}
	}
	maps.DeleteFunc(attached, func(_, id string) bool { return id == "" })
	return attached
}

// sourceReplaced reports a source that has the same output from a new stack. The template is then the same too, so
// no update would put back what went with the old one.
func (want desired) sourceReplaced(in request, status *v1alpha1.ObjectStatus) *stack.Problem {
	if want.output == nil || status.Applied == nil || !stack.Status(status.ResourceStatus).Usable() {
		return nil
	}
	for _, a := range want.object.Attachments {
		if was := status.AttachedTo[attachmentKey(a)]; was == "" || a.StackID == "" || was == a.StackID {
			continue
		}
		advice := fmt.Sprintf("delete this object and apply its manifest again: kubectl delete %s/%s -n %s", in.obj.Kind, in.obj.Name, in.obj.Namespace)
		switch {
		case a.InList:
			advice = "remove the entries that name it from the spec, and add them again once that is applied."
		case want.Retain:
			advice = "set spec.stack.deletionPolicy to Delete, " + advice
		}
		return &stack.Problem{Reason: v1alpha1.ReasonSourceReplaced, Stalled: true, Message: fmt.Sprintf(
			"%s/%s (for %s) was deleted and made again, and what this stack had attached to it went with the old one. To attach it again, %s",
			a.Source.Kind, a.Source.Name, a.Path, advice)}
	}
	return nil
}
