package stack

import (
	"fmt"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Decide names the situation and returns the action for it.
func Decide(want Desired, live *Stack, status *v1alpha1.ObjectStatus, now time.Time) Decision {
	s := situation{want: want, live: live, status: status, now: now}
	if status.Attempt != nil {
		s.attempt = *status.Attempt
	}
	d := s.decide()
	// A violation stops changes. It has no say on a stack at rest, or on undoing and tidying up.
	switch violation := want.Violation; {
	case violation == nil:
	case d.Action.leadsToChange():
		return violation.Decision()
	case d.Health == Stalled && violation.Stalled && s.retryLeadsToChange():
		d.Message, d.Guardrails = d.Message+"\nA retry does nothing until this is resolved too: "+violation.Message, violation.Guardrails
	}
	return d
}

func (s situation) retryLeadsToChange() bool {
	s.want.Retry, s.want.RecreateLost = true, true
	return s.decide().Action.leadsToChange()
}

// decide takes the first case that matches.
func (s situation) decide() Decision {
	want, live, status := s.want, s.live, s.status
	switch {
	case want.Deleting && want.KindTerminating:
		return act(RemoveFinalizer, v1alpha1.ReasonDeleting, "The kind's CRD is being deleted, so the stack is left in place.")
	case want.Suspend:
		return s.suspended()
	case want.Deleting && want.Retain:
		return act(RemoveFinalizer, v1alpha1.ReasonDeleting, "The stack is left in place, as spec.stack.deletionPolicy is Retain.")
	case want.Deleting && want.Taker != nil:
		return act(RemoveFinalizer, v1alpha1.ReasonDeleting, fmt.Sprintf("The stack is left in place for %s %s/%s.", want.Taker.Kind, want.Taker.Namespace, want.Taker.Name))
	case live != nil && live.Owner == Renamed:
		return s.renamed()
	case want.Deleting && live == nil:
		return act(ConfirmGone, v1alpha1.ReasonDeleting, "The stack is gone.")
	case want.Deleting && s.busy() && !live.Status.InProgress():
		// The read is behind our own call, which may have put the owner tags on.
		return s.wait()
	case want.Deleting && s.mayBeAdopting():
		return s.waitForAdoption()
	case want.Deleting && live.Owner != Ours:
		return act(ConfirmGone, v1alpha1.ReasonDeleting, "The stack is left in place, as it is not this object's.")
	case want.Adopt && !want.AdoptionAllowed && (live == nil && status.Applied == nil || live != nil && live.Owner != Ours):
		return s.adoptionNotAllowed()
	case live != nil && (live.Owner == Foreign || live.Owner == Unowned && !want.Adopt):
		return s.notOwned()
	case want.Move.Waits() && (live == nil || live.Owner != Ours):
		return s.waitForMove()
	case s.cancelDue() != "":
		return s.cancel()
	case want.Deleting && (!s.busy() || live.Status == CreateInProgress):
		return s.delete()
	case s.busy():
		return s.wait()
	case want.Problem != nil:
		return want.Problem.Decision()
	case live != nil && s.attempt.ChangeSet != "" && !s.planning():
		return s.deletePlan()
	case s.cancelled() && live.Status.Usable():
		return s.reportCancelled()
	case s.leftEmptyByImport():
		return s.clearAfterImport()
	case s.attemptIsCurrent() && s.inBackoff() && !s.lost():
		return s.failure()
	case live == nil:
		return s.create()
	case !live.Status.Usable():
		return s.recover()
	case want.LostSlot && s.attemptIsCurrent() && !want.Retry:
		return s.waitForSlot()
	case s.planning():
		return s.judgePlan()
	}
	return s.converge()
}

type situation struct {
	want    Desired
	live    *Stack
	status  *v1alpha1.ObjectStatus
	attempt v1alpha1.Attempt
	now     time.Time
}

func act(action Action, reason, message string) Decision {
	return Decision{Action: action, Reason: reason, Message: message}
}

func stalled(reason, format string, args ...any) Decision {
	return Decision{Action: None, Health: Stalled, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// busy includes an accepted call that DescribeStacks does not show yet.
func (s situation) busy() bool {
	accepted := s.attempt.State == v1alpha1.AttemptAccepted && s.attempt.Operation != v1alpha1.OperationPlan
	return s.live != nil && (s.live.Status.InProgress() || accepted)
}

// attemptIsCurrent reports whether the attempt is about what the object wants now.
func (s situation) attemptIsCurrent() bool {
	return s.attempt.Digest != "" && s.attempt.Digest == s.want.Digest &&
		(s.attempt.Purpose != v1alpha1.PurposeRepair || s.want.Repair)
}

// inBackoff reports whether the attempt failed and nothing asks for the next try yet.
func (s situation) inBackoff() bool {
	if s.attempt.State != v1alpha1.AttemptFailed || s.want.Retry || s.hasNewSkipList() {
		return false
	}
	return s.attempt.RetryAt == nil || s.now.Before(s.attempt.RetryAt.Time)
}

// skipList returns the resources that the user allows a stuck stack to pass over.
func (s situation) skipList() string {
	switch {
	case s.live != nil && s.live.Status == DeleteFailed:
		return s.want.RetainResources
	case s.live != nil && s.live.Status == UpdateRollbackFailed && !s.want.Deleting:
		return s.want.SkipResources
	}
	return ""
}

func (s situation) hasNewSkipList() bool {
	return s.skipList() != "" && s.skipList() != s.status.HandledResources
}

// trusted reports whether status.applied describes the live stack.
func (s situation) trusted() bool {
	applied := s.status.Applied
	return s.live != nil && s.live.Owner == Ours && applied != nil && applied.Digest != "" && applied.StackVersion == s.live.Version
}

func (s situation) lost() bool { return s.live == nil && s.status.Applied != nil && s.want.Stateful }

func (s situation) suspended() Decision {
	d := Decision{Action: None, Health: Paused, Reason: v1alpha1.ReasonSuspended}
	switch {
	case s.want.Deleting:
		d.Message = "Deletion waits. Set spec.stack.suspend to false to go on."
	case s.attempt.State == v1alpha1.AttemptSending:
		d.Message = "A call may have been under way. Set spec.stack.suspend to false to go on."
	case s.trusted() && s.live.Status.Usable() && digest.SameValues(s.status.Applied.Inputs, s.want.Inputs):
		d.Health = Ready
		d.Message = "The stack matches the spec, and later edits wait. Set spec.stack.suspend to false to go on."
	default:
		d.Message = "The spec is not applied. Set spec.stack.suspend to false to go on."
	}
	return d
}

func (s situation) wait() Decision {
	d := s.describeWait()
	if deadline, ok := Deadline(s.status.Attempt, s.want.Timeout); ok && s.live.Status == UpdateInProgress && s.now.Before(deadline) {
		d.Wait = deadline.Sub(s.now)
	}
	return d
}

func (s situation) describeWait() Decision {
	status, operation := s.live.Status, s.attempt.Operation
	doing := fmt.Sprintf("Stack %s is %s.", s.live.Name, status)
	if !status.InProgress() {
		doing = fmt.Sprintf("Stack %s is about to change.", s.live.Name)
	}
	cause := s.lastCause()
	if status.RollingBack() && s.status.ResourceStatusReason != "" {
		doing, cause = doing+" "+Sentence(s.status.ResourceStatusReason), ""
	}
	switch {
	case s.want.Deleting && status != DeleteInProgress:
		return act(None, v1alpha1.ReasonDeleting, doing+" It is deleted as soon as it is at rest.")
	case s.want.Deleting:
		return act(None, v1alpha1.ReasonDeleting, doing+cause)
	case s.attempt.Digest != "" && s.want.Digest != "" && s.attempt.Digest != s.want.Digest:
		return act(None, v1alpha1.ReasonUpdatePending, doing+" An update is pending: the edited spec is applied as soon as the stack is at rest.")
	case status.Rollback():
		return act(None, v1alpha1.ReasonRollingBack, doing+cause)
	case s.attempt.Purpose == v1alpha1.PurposeImport:
		return act(None, v1alpha1.ReasonImporting, doing+cause)
	case status == CreateInProgress || operation == v1alpha1.OperationClear:
		return act(None, v1alpha1.ReasonCreating, doing+cause)
	}
	return act(None, v1alpha1.ReasonUpdating, doing+cause)
}

// lastCause keeps the reason for a retry in view while the retry runs.
func (s situation) lastCause() string {
	if s.attempt.Cause == "" {
		return ""
	}
	return " The last try failed: " + Sentence(s.attempt.Cause)
}

func (s situation) failure() Decision {
	a := s.attempt
	d := Decision{Action: None, Reason: a.Reason, Message: Sentence(a.Cause)}
	if a.RetryAt == nil || a.Reason == v1alpha1.ReasonDeleteFailed {
		d.Health = Stalled
	}
	d.Message += s.importAdvice()
	if a.Reason == v1alpha1.ReasonQuotaExceeded {
		d.Message += " Delete what is unused, or raise the quota in Service Quotas."
	}
	if a.RetryAt == nil {
		d.Message += " Correct the spec, or fix the cause and run: " + s.retryCommand()
	} else {
		d.Wait = a.RetryAt.Sub(s.now)
		d.Message += " Trying again at " + a.RetryAt.UTC().Format(time.RFC3339) + "."
	}
	switch {
	case s.live != nil && s.live.Status == DeleteFailed:
		d.Message += " To leave resources behind instead, list their logical IDs in the annotation " + v1alpha1.AnnotationRetainResources + "."
	case s.want.Deleting:
		d.Message += " To keep the stack instead, set spec.stack.deletionPolicy to Retain."
	case s.live != nil && s.live.Status == UpdateRollbackFailed:
		d.Message += " To roll back without some resources, list their logical IDs in the annotation " + v1alpha1.AnnotationSkipResources + "."
	}
	return d
}

func (s situation) create() Decision {
	switch {
	case s.want.Move != nil:
		return s.waitForMove()
	case s.lost() && !s.want.RecreateLost && s.want.Imports:
		return stalled(v1alpha1.ReasonStackLost, "The stack was deleted outside the operator, and its data may be gone. Remove from spec.stack.import "+
			"what went with it. To import the rest again and create what is missing, empty, run: %s", s.retryCommand())
	case s.lost() && !s.want.RecreateLost:
		return stalled(v1alpha1.ReasonStackLost,
			"The stack was deleted outside the operator, and its data may be gone. To create it again, empty, run: %s", s.retryCommand())
	case s.want.FirstCreateWaits != nil && s.status.Applied == nil && s.status.Attempt == nil:
		return s.want.FirstCreateWaits.Decision()
	case s.want.Imports:
		return importStep(Create, "Creating an empty stack to import into.")
	}
	return act(Create, v1alpha1.ReasonCreating, "Creating the stack.")
}

// recover handles a stack that is at rest but takes no update.
func (s situation) recover() Decision {
	status := s.live.Status
	empty := status == RollbackComplete || status == ReviewInProgress
	// Any other stack in DELETE_FAILED once worked, so what is left in it may hold data.
	neverCreated := status == RollbackFailed || status == DeleteFailed && s.attempt.Operation == v1alpha1.OperationClear
	switch {
	case (empty || neverCreated) && s.want.Move != nil:
		return s.waitForMove()
	case empty, neverCreated && s.live.Owner == Ours:
		d := act(Clear, v1alpha1.ReasonCreating, fmt.Sprintf("Deleting the stack, which is %s, to create it again.", status))
		d.Resources = s.skipList()
		return d
	case status == UpdateRollbackFailed:
		d := act(ContinueRollback, v1alpha1.ReasonRollingBack, "Continuing the failed rollback.")
		if s.attemptIsCurrent() {
			d.Purpose = s.attempt.Purpose
		}
		if s.cancelled() {
			d.CancelledBy = s.attempt.CancelledBy
		}
		// A list left over from an earlier accident must not skip resources unasked.
		if s.hasNewSkipList() || s.want.Retry {
			d.Resources = s.skipList()
		}
		return d
	}
	return stalled(v1alpha1.ReasonStackFailed,
		"Stack %s is %s, which the operator cannot mend without risk to its data. %s Repair it in CloudFormation, or delete this object to delete it.",
		s.live.Name, status, Sentence(s.status.ResourceStatusReason))
}

func (s situation) deletePlan() Decision {
	d := act(DeletePlan, v1alpha1.ReasonPlanning, "Deleting a plan that no longer applies.")
	if s.want.LostSlot {
		// Planning would count as holding a slot of the rollout, and this object has none.
		d.Reason = v1alpha1.ReasonTemplateChanged
	}
	return d
}

func (s situation) waitForSlot() Decision {
	d := act(None, v1alpha1.ReasonTemplateChanged, "The update to the newer template was held up, and waits for its turn again. To run it now: "+s.retryCommand())
	d.Outdated = true
	return d
}

// converge handles a usable stack with no change set pending.
func (s situation) converge() Decision {
	current := s.trusted() && s.status.Applied.Digest == s.want.Digest
	outdated := s.trusted() && !current && digest.SameValues(s.status.Applied.Inputs, s.want.Inputs)
	resumed := s.attempt.Purpose
	if !s.attemptIsCurrent() {
		resumed = ""
	}
	switch {
	case current && (s.want.RepairDue || resumed == v1alpha1.PurposeRepair):
		return s.update(v1alpha1.PurposeRepair)
	case current && s.fetchesSSMAgain():
		return s.update("")
	case current:
		return s.ready()
	case outdated && !s.want.Retry && !s.want.RollOut && !s.attemptIsCurrent():
		d := s.ready()
		d.Outdated = true
		return d
	case outdated || resumed == v1alpha1.PurposeRollout:
		return s.update(v1alpha1.PurposeRollout)
	}
	return s.update("")
}

// fetchesSSMAgain holds from a retry until its update has run. A rollback that was continued asks for no update.
func (s situation) fetchesSSMAgain() bool {
	return s.want.ReadsSSM && (s.want.Retry || s.attemptIsCurrent() && s.attempt.Operation != v1alpha1.OperationContinueRollback)
}

func (s situation) ready() Decision {
	message := "Stack " + s.live.Name + " matches the spec."
	if s.live.Status == UpdateComplete && strings.Contains(s.status.ResourceStatusReason, "could not be deleted") {
		message += " CloudFormation left replaced or removed resources behind; its events name them."
	}
	return Decision{Action: None, Health: Ready, Reason: v1alpha1.ReasonApplied, Message: message}
}

func (s situation) update(purpose v1alpha1.Purpose) Decision {
	if d, ok := s.nextImportStep(); ok {
		return d
	}
	d := act(Plan, v1alpha1.ReasonPlanning, "Asking CloudFormation what the change would do.")
	if s.approval(purpose) == v1alpha1.ApprovalNever && purpose != v1alpha1.PurposeRepair {
		d = act(Update, v1alpha1.ReasonUpdating, "Updating the stack.")
	}
	d.Purpose, d.Outdated = purpose, purpose == v1alpha1.PurposeRollout
	return d
}
