package resource

import (
	"slices"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// redactor returns what makes AWS's words fit for status and logs, given what status knows of the stack.
func (r *Reconciler) redactor(in request, status *v1alpha1.ObjectStatus) redact.Redactor {
	now := r.Clock.Now()
	in.secrets.MarkKnown(status, now)
	return in.secrets.Redactor(status, readsSecrets(in.obj), now)
}

func readsSecrets(obj *object.Object) bool {
	return slices.ContainsFunc(obj.Options.ValuesFrom, func(from v1alpha1.ValueFrom) bool { return from.SecretKeyRef != nil })
}

// noteOthersSecrets records that the stack's NoEcho parameters may hold what status has no record of sending.
// checked is a copy of before that the stack's events have corrected.
func noteOthersSecrets(in request, before, checked *v1alpha1.ObjectStatus, live *stack.Stack) {
	if live == nil || !live.MasksParameters() {
		return
	}
	if found := before.StackID == "" || before.Attempt == nil && before.Applied == nil; found {
		checked.HeldSecrets = true
	}
	if updatedByOthers(before, checked, live) {
		checked.HeldSecrets = true
		in.secrets.MarkChanged(checked.Applied)
	}
}

// updatedByOthers reports whether the stack has had an update that status knows nothing of: somebody else's, or one
// from after the backup that status comes from.
func updatedByOthers(before, checked *v1alpha1.ObjectStatus, live *stack.Stack) bool {
	was, is := before.Attempt, checked.Attempt
	switch {
	case checked.Applied == nil || live.Version == checked.Applied.StackVersion:
		return false
	case is == nil, is.Operation == v1alpha1.OperationPlan:
		return true
	case is.State == v1alpha1.AttemptFailed:
		return live.Version != before.StackVersion
	}
	overtaken := was.Operation == is.Operation && was.State == v1alpha1.AttemptAccepted && is.State == v1alpha1.AttemptSending
	return overtaken
}
