package cli

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func stateOf(obj *object.Object) (state State, reason, message string) {
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	switch {
	case ready == nil:
		return StatePending, "", "No operator has seen this object yet. If that lasts, check that one runs and serves its namespace, kind and shard."
	case obj.Status.ObservedGeneration != obj.Generation:
		return StatePending, "", "The operator has not seen the latest change yet. If that lasts, check that it runs."
	case ready.Reason == v1alpha1.ReasonSuspended:
		state = StateSuspended
	case ready.Reason == v1alpha1.ReasonAwaitingApproval:
		state = StateAwaitingApproval
	case meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionReady):
		state = StateReady
	case meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionStalled):
		state = StateStalled
	case attemptFailed(obj):
		state = StateRetrying
	default:
		state = StateInProgress
	}
	return state, ready.Reason, ready.Message
}

// attemptFailed reports whether the Ready condition tells of a failed attempt, which a retry would repeat.
func attemptFailed(obj *object.Object) bool {
	a, ready := obj.Status.Attempt, meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	return a != nil && ready != nil && a.State == v1alpha1.AttemptFailed && a.Reason == ready.Reason
}

// withOwnCommands names our commands in place of the kubectl commands that a condition's message can end in.
func (s *subject) withOwnCommands(obj *object.Object, message string) string {
	id := obj.Identity("") // The commands do not name the cluster.
	if plan := obj.Status.Plan; plan != nil {
		message = strings.Replace(message, ": "+stack.ApproveCommand(id, plan.ID), " `"+s.Program+" approve`.", 1)
	}
	message = strings.Replace(message, ": "+stack.RetainCommand(id), " (see below).", 1)
	return strings.Replace(message, ": "+stack.RetryCommand(id), " `"+s.Program+" retry`.", 1)
}

func deletedMessage(obj *object.Object) string {
	if obj.Options.DeletionPolicy == v1alpha1.DeletionRetain && obj.Status.StackID != "" {
		return "The object is deleted. Its stack is left in place, as spec.stack.deletionPolicy was Retain."
	}
	return "The object is deleted."
}

func (s *subject) nextSteps(obj *object.Object, v *View) []Step {
	switch {
	case v.State == StatePending, v.State == StateSuspended:
		return nil
	case v.Plan != nil && v.Plan.Deletion:
		return s.deletionPlanSteps(v.Plan)
	case v.Plan != nil:
		return []Step{{"See the plan", s.command("plan")}, {"Run it", s.command("approve", v.Plan.ID)}}
	case v.Reason == v1alpha1.ReasonWaitingForDependents:
		return []Step{{"See what the other objects wait for", "kubectl " + s.arguments([]string{"get", "aws", "-o", "wide", "-n", s.namespace})}, s.keepStep()}
	case v.Reason == v1alpha1.ReasonDeletionProtected:
		return []Step{{"Switch the protection off, which deletes the stack", s.kubectl("edit")}, s.keepStep()}
	case v.Reason == v1alpha1.ReasonGuardrailViolated, len(obj.Status.ViolatedGuardrails) > 0:
		read := slices.Concat([]string{"get", "guardrails." + v1alpha1.GroupName}, obj.Status.ViolatedGuardrails, []string{"-o", "yaml"})
		return []Step{{"Correct the object", s.kubectl("edit")}, {"Or have an administrator look at the Guardrail", "kubectl " + s.arguments(read)}}
	}
	return s.retrySteps(obj, v)
}

// needsEdit reports whether a retry leaves an object with that reason as it is.
func needsEdit(reason string) bool {
	return reason == v1alpha1.ReasonDeletionProtected || reason == v1alpha1.ReasonGuardrailViolated
}

// lostAfterMove is true of a lost stack that no retry creates again, because spec.stack.adoptFrom is still set.
func lostAfterMove(obj *object.Object) bool {
	return obj.ReadyReason() == v1alpha1.ReasonStackLost && obj.Options.AdoptFrom != nil
}

// retrySteps returns the retries that can help.
func (s *subject) retrySteps(obj *object.Object, v *View) []Step {
	retry := func(purpose string, args ...string) Step { return Step{purpose, s.command("retry", args...)} }
	status := stack.Status(obj.Status.ResourceStatus)
	switch {
	case needsEdit(v.Reason), lostAfterMove(obj):
		return nil
	case v.Reason == v1alpha1.ReasonStackLost:
		return []Step{retry("Create the stack again, empty")}
	case status == stack.DeleteFailed:
		return []Step{retry("Try again"), retry("Leave resources behind", "--retain-resources", v.resourcesIn("DELETE_FAILED"))}
	case status == stack.UpdateRollbackFailed && !obj.Deleting():
		return []Step{retry("Try again"), retry("Roll back without resources", "--skip-resources", v.resourcesIn("UPDATE_FAILED"))}
	case v.Reason == v1alpha1.ReasonCancelled:
		return []Step{retry("Send the cancelled update again")}
	case attemptFailed(obj):
		return []Step{retry("Try again now")}
	case v.State == StateReady && meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionOutdated):
		return []Step{retry("Apply the new template")}
	}
	return nil
}

// resourcesIn lists the resources in a status, or else a placeholder for them.
func (v *View) resourcesIn(status string) string {
	var ids []string
	for _, r := range v.Resources {
		if r.Status == status && !redact.IsStock(r.Reason) {
			ids = append(ids, r.LogicalID)
		}
	}
	if len(ids) == 0 {
		return "LOGICAL_ID,..."
	}
	return strings.Join(ids, ",")
}
