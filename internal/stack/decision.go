package stack

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Policy is the part of an object's policy that deciding needs.
type Policy struct {
	Identity               Identity
	Suspend, Retain        bool
	Adopt, AdoptionAllowed bool
	// AdoptFromCluster is empty unless the object asks to adopt, and Move nil unless it names another object's stack.
	AdoptFromCluster string
	Move             *Move
	// Taker is the object that waits for this one's stack, if one does.
	Taker *v1alpha1.ObjectRef
	// ApproveDeletion is true under deletionPolicy Approve.
	ApproveDeletion bool
	Approval        v1alpha1.ApprovalPolicy
	// ApprovalGuardrail names the Guardrail that has raised Approval above the spec's.
	ApprovalGuardrail string
	// Timeout is how long a create or update may run; zero for no limit.
	Timeout time.Duration
	// Approved is the plan ID in the approve annotation.
	Approved string
	// SkipResources and RetainResources are the annotations for a failed rollback and a failed delete.
	SkipResources, RetainResources string
}

// Desired is what an object asks for.
type Desired struct {
	Policy
	UID types.UID
	// Violation is set when a Guardrail, or a limit on one update, forbids sending what the object asks for.
	Violation *Problem
	// Problem is set when the inputs are missing or invalid; Digest and Inputs are then empty.
	Problem *Problem
	Digest  string
	Inputs  string
	// ContentHash is a digest that knows Secrets by name and key alone, so that diff can arrive at it too.
	ContentHash string
	// FirstCreateWaits is set while an object in dependsOn is not Ready.
	FirstCreateWaits *Problem
	// ReadsSSM is true if the template has SSM-typed parameters, whose values only an update fetches again.
	ReadsSSM bool
	// Imports is true if the spec names resources to import.
	Imports bool
	// NameHolderAdvice is set when the last try found a name taken that another object has, so that no import would help.
	NameHolderAdvice string
	// KeptName is set when the plan may replace a resource without renaming it. Like NameHolderAdvice, it changes only the message.
	KeptName *KeptName

	Deleting        bool
	Deletion        Deletion
	KindTerminating bool
	Stateful        bool
	// Retry and Cancel are true while that annotation has a value that was not yet acted on.
	Retry, Cancel bool
	// RecreateLost is true if the retry answers StackLost. Only such a retry creates a lost stack again.
	RecreateLost bool
	// Repair is true if drift may be repaired, RepairDue if some waits to be.
	Repair, RepairDue bool
	// RollOut is true if an outdated stack has a slot in the rollout, and LostSlot if it has begun and has none now.
	RollOut, LostSlot bool
}

// Action is the one thing that a reconcile does.
type Action string

// The actions.
const (
	// None changes nothing.
	None Action = "None"
	// RemoveFinalizer drops the finalizer, whatever the stack is doing.
	RemoveFinalizer Action = "RemoveFinalizer"
	// ConfirmGone drops the finalizer once a fresh read shows that no stack of ours is left.
	ConfirmGone Action = "ConfirmGone"
	Create      Action = "Create"
	Update      Action = "Update"
	Delete      Action = "Delete"
	// Clear deletes a stack that never completed, to make room for the next create.
	Clear            Action = "Clear"
	ContinueRollback Action = "ContinueRollback"
	// Plan creates a change set.
	Plan Action = "Plan"
	// AwaitApproval shows a change set or a deletion in status and waits for approval.
	AwaitApproval Action = "AwaitApproval"
	// ExecutePlan runs a change set.
	ExecutePlan Action = "ExecutePlan"
	// ExecuteImport runs a change set that imports resources.
	ExecuteImport Action = "ExecuteImport"
	// DeletePlan deletes a change set that is superseded, empty or failed.
	DeletePlan Action = "DeletePlan"
)

// NeedsLiveStack reports whether the action may only follow a fresh read of the stack.
func (a Action) NeedsLiveStack() bool { return a != None && a != RemoveFinalizer && a != AwaitApproval }

// leadsToChange reports whether the action is a step towards giving the stack what the spec asks for.
func (a Action) leadsToChange() bool {
	return a == Create || a == Clear || a == Update || a == Plan || a == AwaitApproval || a == ExecutePlan || a == ExecuteImport
}

// Health is how an object stands, in kstatus's terms.
type Health int

// The degrees of health.
const (
	Progressing Health = iota
	Ready
	Stalled
	// Paused is neither ready nor at work.
	Paused
)

// Decision is an action with its reason. The reason and message become the conditions.
type Decision struct {
	Action  Action
	Health  Health
	Reason  string
	Message string
	// Wait is when to decide again; zero if only an event can change the decision.
	Wait time.Duration
	// Outdated is true if the stack runs an older template than the operator would send.
	Outdated bool
	// ContentApproval approves the plan, if that needs it, as its ID does.
	ContentApproval string
	Purpose         v1alpha1.Purpose
	// Resources is the list of logical IDs to skip or leave behind.
	Resources string
	// Parameters are those that PrepareDelete switches off.
	Parameters []string
	// CancelledBy says why the update is, or was, cancelled.
	CancelledBy v1alpha1.CancelledBy
	// DeletionPlan is the ID of the deletion that waits for approval, and DeletionApproval what allows the one that runs.
	DeletionPlan, DeletionApproval string
	// ApprovalNote words the approval that the action is the first to use.
	ApprovalNote string
	// Guardrails names those that stop the object.
	Guardrails []string
	// OffersNewSecret is that of the Problem which the decision reports.
	OffersNewSecret bool
}
