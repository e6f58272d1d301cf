package resource

import (
	"errors"
	"strings"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// explain puts an error into words for the object's owner.
func (r *Reconciler) explain(in request, status *v1alpha1.ObjectStatus, err error) *stack.Problem {
	redactor := r.redactor(in, status)
	if problem, ok := errors.AsType[*stack.Problem](err); ok {
		return &stack.Problem{
			Reason: problem.Reason, Stalled: problem.Stalled, Message: clip(redactor.Error(problem)),
			Recheck: r.TimeScale.Of(problem.Recheck), Guardrails: problem.Guardrails,
		}
	}
	if failure := cloud.AsError(err); failure != nil {
		message := stack.Sentence(clip(redactor.Error(failure))) + " " + failure.Advice()
		if in.obj.Deleting() && failure.Reason != v1alpha1.ReasonThrottled {
			message += " To keep the stack instead, set spec.stack.deletionPolicy to Retain."
		}
		return &stack.Problem{Reason: failure.Reason, Message: message}
	}
	return &stack.Problem{Reason: v1alpha1.ReasonKubernetesError, Message: stack.Sentence(clip(redactor.Error(err))) + " Trying again."}
}

// maxReason is the most of an AWS message, in bytes, that goes into status. One can echo a whole template.
const maxReason = 2048

// clip also makes one line of it, so that no part of a user's text can pass for the operator's advice.
func clip(text string) string { return stack.Clip(strings.ReplaceAll(text, "\n", " "), maxReason) }
