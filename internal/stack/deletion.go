package stack

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Deletion is what bears on deleting an object's stack.
type Deletion struct {
	// Since is when the object was deleted.
	Since time.Time
	// Guardrail names the one that protects the stack, if any does.
	Guardrail string
	// Dependents are the objects that refer to this one, as KIND/NAME. Those that are being deleted too go first.
	// The live ones are waited for until GraceEnds, in case their deletion is on its way.
	Dependents, DeletingDependents, LiveDependents []string
	GraceEnds                                      time.Time
	// Uses are the objects that this one refers to, and whose stacks are deleted once it has gone.
	Uses             []string
	ProtectingFields []ProtectingField
	// Retaining, if set, is the stack's own content with DeletionPolicy Retain on the model's keepOnDelete.
	Retaining *Content
}

// ProtectingField is a field with protectsDeletion.
type ProtectingField struct {
	Path, Parameter string
	// On is the field's value. It is Unknown if an input fills the field and cannot be read.
	On, Unknown bool
}

// noApprovalNeeded stands in status.attempt for the approval that a stack without data does not need.
const noApprovalNeeded = "NeverCompleted"

// delete handles a deleting object whose stack is at rest or being created.
func (s situation) delete() Decision {
	deletion := s.want.Deletion
	approval, approved := s.deletionApproval()
	blocker, toSwitchOff := s.protectingFields()
	var d Decision
	switch {
	case !approved:
		return s.awaitDeletionApproval()
	case blocker != nil:
		return s.deletionProtected(*blocker)
	case len(deletion.DeletingDependents) > 0:
		return act(None, v1alpha1.ReasonWaitingForDependents, fmt.Sprintf(
			"The stack is deleted after those of %s, which refer to it. %s", List(deletion.DeletingDependents), s.howToKeep()))
	case len(deletion.LiveDependents) > 0 && s.now.Before(deletion.GraceEnds):
		d = act(None, v1alpha1.ReasonWaitingForDependents, "Waiting a moment, in case the objects that refer to this one are deleted too: "+List(deletion.LiveDependents)+".")
		d.Wait = deletion.GraceEnds.Sub(s.now)
		return d
	case s.attemptDeletes() && s.inBackoff():
		return s.failure()
	case len(toSwitchOff) > 0 && s.live.Status == CreateInProgress:
		return s.wait()
	case len(toSwitchOff) > 0 && s.live.Status == UpdateRollbackFailed && s.attempt.Operation != v1alpha1.OperationContinueRollback && !s.attemptDeletes():
		// One try at making the stack take the update, without which the delete is sure to fail.
		return s.recover()
	case (len(toSwitchOff) > 0 || deletion.Retaining != nil) && s.live.Status.Usable() && !PreparedForDelete(s.status.Attempt, s.live):
		d = act(PrepareDelete, v1alpha1.ReasonDeleting, "Switching off the deletion protection of stack "+s.live.Name+", to delete it.")
		d.Parameters = toSwitchOff
		if len(toSwitchOff) == 0 {
			d.Message = "Marking what outlives stack " + s.live.Name + " as retained, to delete it."
		}
	default:
		d = act(Delete, v1alpha1.ReasonDeleting, "Deleting stack "+s.live.Name+".")
		d.Resources = s.skipList()
	}
	d.DeletionApproval = approval
	if approval != "" && approval != noApprovalNeeded && approval != s.attempt.Approval {
		d.ApprovalNote = fmt.Sprintf("Plan %s, which deletes stack %s, was approved.", approval, s.live.Name)
	}
	return d
}

// mayBeAdopting covers an adopting plan that has run although the reply was lost, and that the stack does not show yet.
func (s situation) mayBeAdopting() bool {
	a, set := s.attempt, s.live.ChangeSet
	return s.live.Owner == Unowned && a.ChangeSet != "" && a.State == v1alpha1.AttemptAccepted && (set == nil || set.State == ChangeSetPending) &&
		a.StackVersion == s.live.Version && a.StartedAt != nil && s.now.Before(a.StartedAt.Add(startGrace))
}

func (s situation) waitForAdoption() Decision {
	d := act(None, v1alpha1.ReasonDeleting, "Waiting to see whether stack "+s.live.Name+" has been adopted.")
	d.Wait = PollWait(s.attempt.StartedAt.Time, s.now)
	return d
}

func (s situation) attemptDeletes() bool {
	return s.attempt.Operation == v1alpha1.OperationDelete || s.attempt.Operation == v1alpha1.OperationPrepareDelete
}

// deletionPlanID needs no record, and fits no other object, deletion or version of the stack.
func (s situation) deletionPlanID() string {
	return digest.Of(string(s.want.UID), s.want.Deletion.Since.UTC().Format(time.RFC3339), s.live.ID, s.live.Version)[:12]
}

// deletionApproval reports whether the stack may be deleted, and what allows it if that takes approval.
func (s situation) deletionApproval() (approval string, ok bool) {
	a := s.attempt
	begun := s.attemptDeletes() && a.ObjectUID == s.want.UID && a.Approval != ""
	// An approval outlasts the changes that carrying it out makes to the stack, and no others.
	carried := begun && a.StackVersion == s.live.Version
	switch {
	case !s.want.ApproveDeletion && s.want.Deletion.Guardrail == "" && !s.deletedDuringImport():
		return "", true
	case s.neverCompleted(), carried && a.Approval == noApprovalNeeded && s.live.Status == DeleteFailed:
		return noApprovalNeeded, true
	case s.want.Approved == s.deletionPlanID(), carried && a.Approval == s.want.Approved && a.Approval != noApprovalNeeded:
		return s.want.Approved, true
	}
	return "", false
}

func (s situation) neverCompleted() bool {
	switch s.live.Status {
	case ReviewInProgress, RollbackComplete, RollbackFailed:
		return true
	case CreateInProgress:
		// A read can step back to an earlier status.
		return s.status.Applied == nil
	default:
		return s.live.Status == DeleteFailed && s.attempt.Operation == v1alpha1.OperationClear
	}
}

func (s situation) awaitDeletionApproval() Decision {
	why := "spec.stack.deletionPolicy is Approve"
	if name := s.want.Deletion.Guardrail; name != "" {
		why = "Guardrail " + name + " protects it"
	} else if !s.want.ApproveDeletion {
		why = "the object was deleted before its import had ended"
	}
	id, users := s.deletionPlanID(), ""
	if dependents := s.want.Deletion.Dependents; len(dependents) > 0 {
		users = " It is still used by " + List(dependents) + "."
	}
	d := act(AwaitApproval, v1alpha1.ReasonAwaitingApproval, fmt.Sprintf("Plan %s deletes stack %s, and waits because %s.%s \nTo delete it, run: %s\n%s",
		id, s.live.Name, why, users, ApproveCommand(s.want.Identity, id), s.howToKeep()))
	d.DeletionPlan = id
	return d
}

func (s situation) howToKeep() string {
	text := "To keep the stack, run this and then apply the manifest again: " + RetainCommand(s.want.Identity)
	if uses := s.want.Deletion.Uses; len(uses) > 0 {
		text += "\nIf you keep it, first do the same for " + List(uses) + ", which it uses and which would be deleted next."
	}
	return text
}

// protectingFields returns the field that holds the deletion, or else the parameters that are still on in the stack.
func (s situation) protectingFields() (blocker *ProtectingField, toSwitchOff []string) {
	if s.live.Status == RollbackComplete || s.live.Status == ReviewInProgress || s.live.OnlyImports() && !s.deletedDuringImport() {
		// Nothing is left to protect, or all is retained.
		return nil, nil
	}
	for _, p := range s.want.Deletion.ProtectingFields {
		onInStack := s.live.Parameters[p.Parameter] == "true"
		if p.On || p.Unknown && onInStack {
			return &p, nil
		}
		if onInStack {
			toSwitchOff = append(toSwitchOff, p.Parameter)
		}
	}
	// With several, the failure does not say that all their resources are gone.
	if len(toSwitchOff) == 1 && s.unlockFailedAsNotFound() {
		return nil, nil
	}
	return nil, toSwitchOff
}

// unlockFailedAsNotFound is true if the update that switches protection off met a resource that is gone. That update can never succeed.
func (s situation) unlockFailedAsNotFound() bool {
	return s.attempt.Operation == v1alpha1.OperationPrepareDelete && strings.Contains(s.attempt.Cause, failedAsNotFound)
}

func (s situation) deletionProtected(p ProtectingField) Decision {
	if p.Unknown {
		return stalled(v1alpha1.ReasonDeletionProtected, "spec.%s is true in the stack, and the input that fills it cannot be read. "+
			"To delete the stack, remove that entry from spec.stack.valuesFrom and set the field to false. %s", p.Path, s.howToKeep())
	}
	return stalled(v1alpha1.ReasonDeletionProtected, "spec.%s is true, so the stack is not deleted. To delete it, set that to false. %s", p.Path, s.howToKeep())
}

// maxDependents is the most that status.plan names.
const maxDependents = 50

// NewDeletionPlan shapes a stack's resources for status. Those that leave nothing behind come first.
func NewDeletionPlan(id string, resources []v1alpha1.PlanChange) *v1alpha1.Plan {
	shown := keepFirst(resources, maxPlanChanges, func(c v1alpha1.PlanChange) bool { return c.PolicyAction != "Retain" && c.PolicyAction != "Snapshot" })
	return &v1alpha1.Plan{ID: id, Deletion: true, Changes: shown, Omitted: int32(len(resources) - len(shown))}
}

// ShownReferences returns the dependents and the used objects that status.plan has room for.
func (d Deletion) ShownReferences() (dependents, uses []string) {
	return slices.Clip(d.Dependents[:min(len(d.Dependents), maxDependents)]), slices.Clip(d.Uses[:min(len(d.Uses), maxDependents)])
}

// DeletionPlanIncomplete reports whether a deletion plan knows the fate of no resource, as when the operator lacks a right.
func DeletionPlanIncomplete(plan *v1alpha1.Plan) bool {
	return !slices.ContainsFunc(plan.Changes, func(c v1alpha1.PlanChange) bool { return c.PolicyAction != "Unknown" })
}
