package v1alpha1

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ObjectStatus is the status of every kind that runs a stack. The CRDs' status schema is derived from it,
// with the doc tags as descriptions.
type ObjectStatus struct {
	ObservedGeneration   int64               `json:"observedGeneration,omitempty" doc:"The generation that the conditions describe."`
	Conditions           []metav1.Condition  `json:"conditions,omitempty" doc:"Ready, Reconciling and Stalled as kstatus defines them; Outdated; Drifted; SecretMissing; NodesReady on a node group."`
	StackID              string              `json:"stackID,omitempty" doc:"The stack's ARN."`
	ResourceStatus       string              `json:"resourceStatus,omitempty" doc:"The stack's status."`
	ResourceStatusReason string              `json:"resourceStatusReason,omitempty" doc:"Why the stack has that status."`
	StackVersion         string              `json:"stackVersion,omitempty" doc:"The stack's last update time, else its creation time, when it was last read."`
	NotOwned             bool                `json:"notOwned,omitempty" doc:"Whether the stack lacked this object's owner tags when it was last read."`
	RollbackCount        int32               `json:"rollbackCount" doc:"How many of the operator's creates and updates were rolled back."`
	Outputs              map[string]string   `json:"outputs,omitempty" doc:"The stack's outputs."`
	OmittedOutputBytes   int64               `json:"omittedOutputBytes,omitempty" doc:"The size of the stack's outputs, if the object has no room for them."`
	Plan                 *Plan               `json:"plan,omitempty" doc:"The change that waits for approval."`
	DeletionProtection   *DeletionProtection `json:"deletionProtection,omitempty" doc:"Set while a Guardrail makes deleting the stack wait for approval."`
	ViolatedGuardrails   []string            `json:"violatedGuardrails,omitempty" doc:"The Guardrails that stop a change to the stack."`
	Target               *Target             `json:"target,omitempty" doc:"Where the stack lives, pinned before the first call."`
	Applied              *Applied            `json:"applied,omitempty" doc:"What the stack is known to run."`
	Attempt              *Attempt            `json:"attempt,omitempty" doc:"The call under way, failures so far and when the next try is due."`
	HeldSecrets          bool                `json:"heldSecrets,omitempty" doc:"Whether the stack may ever have been given a secret, which AWS could repeat in a reason."`
	TemplateAsWritten    bool                `json:"templateAsWritten,omitempty" doc:"Whether the stack has !GetAtt A.B as its template's author wrote it, and not as a list."`
	HandledRetry         string              `json:"handledRetry,omitempty" doc:"The last value of the retry annotation that was acted on."`
	HandledCancel        string              `json:"handledCancel,omitempty" doc:"The last value of the cancel annotation that was acted on."`
	HandledResources     string              `json:"handledResources,omitempty" doc:"The last list of resources to skip or retain that was acted on."`
	Drift                *Drift              `json:"drift,omitempty" doc:"The state of drift detection."`
	Resolved             map[string]string   `json:"resolved,omitempty" doc:"Values that the operator looked up and pinned."`
	PendingResolved      map[string]string   `json:"pendingResolved,omitempty" doc:"The pinned values that the attempt sends. They become resolved when it succeeds."`
	Live                 *Live               `json:"live,omitempty" doc:"The size and the nodes of a node group."`

	FoundSources   []string                 `json:"foundSources,omitempty" doc:"The named objects that have been found, as KIND/NAME, and that the stack does without once they are gone."`
	SecretVersions map[string]SecretVersion `json:"secretVersions,omitempty" doc:"For each field that a Secret fills, since when it has had its value."`
	AttachedTo     map[string]string        `json:"attachedTo,omitempty" doc:"The stacks of the objects that this stack's resources were attached to."`
	Steps          *Steps                   `json:"steps,omitempty" doc:"The values against which the limits on one update are judged."`
	Kept           *Kept                    `json:"kept,omitempty" doc:"What the stack had when it was adopted or the object restored, and keeps until the spec gives a value."`
	PendingKept    *Kept                    `json:"pendingKept,omitempty" doc:"What the attempt keeps. It becomes kept when the attempt succeeds."`
	Import         *ImportStatus            `json:"import,omitempty" doc:"How far an import has come. Unset once it has ended."`
	AwaitedBy      *ObjectRef               `json:"awaitedBy,omitempty" doc:"The object whose adoptFrom names this one. Deleting this one then leaves the stack."`
}

// ImportStatus is the state of an import that has not ended.
type ImportStatus struct {
	Stage     ImportStage `json:"stage,omitempty" doc:"What the stack holds: Empty, OnlyImported, or Added if it has other resources too."`
	Started   bool        `json:"started,omitempty" doc:"Whether resources may have been imported, so that the next update is compared with them."`
	Finishing bool        `json:"finishing,omitempty" doc:"Whether that update has been sent, so that deleting the stack could delete them."`
}

// ImportStage is what a stack holds during an import. The stack itself carries it, in a parameter.
type ImportStage string

// The stages of an import.
const (
	ImportEmpty        ImportStage = "Empty"
	ImportOnlyImported ImportStage = "OnlyImported"
	ImportAdded        ImportStage = "Added"
)

// Masked is what CloudFormation shows for the value of a NoEcho parameter.
const Masked = "****"

// Kept holds live values that the spec does not give.
type Kept struct {
	Parameters map[string]string `json:"parameters,omitempty" doc:"The parameters. A NoEcho value reads ****."`
	Tags       map[string]string `json:"tags,omitempty" doc:"The stack's tags."`
}

// Empty reports whether nothing is kept. k may be nil.
func (k *Kept) Empty() bool { return k == nil || len(k.Parameters)+len(k.Tags) == 0 }

// HasSecrets reports whether a NoEcho value is kept, which the operator has never seen. k may be nil.
func (k *Kept) HasSecrets() bool {
	return k != nil && slices.Contains(slices.Collect(maps.Values(k.Parameters)), Masked)
}

// DeletionProtection records a Guardrail's protectDeletion, so that it outlasts the Guardrail.
type DeletionProtection struct {
	Guardrail string       `json:"guardrail" doc:"The Guardrail that protects the stack, or last did."`
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty" doc:"When the protection ends; unset while the Guardrail applies. A deletion that began earlier stays protected."`
}

// Target is where an object's stack lives.
type Target struct {
	Account     string `json:"account" doc:"The AWS account ID."`
	Region      string `json:"region" doc:"The AWS region."`
	RoleARN     string `json:"roleARN,omitempty" doc:"The role that the operator assumes; empty for its own identity."`
	StackName   string `json:"stackName" doc:"The stack's name."`
	ClusterName string `json:"clusterName,omitempty" doc:"The cluster name in the stack's owner tags."`
	Owner       string `json:"owner,omitempty" doc:"The kind, namespace and name of the object that this status was written for."`
}

// Applied records what a stack is known to run. It counts only while StackVersion equals the live stack's.
type Applied struct {
	Digest       string `json:"digest,omitempty" doc:"Hash of the template, parameters and tags; empty when it can no longer be trusted."`
	StackVersion string `json:"stackVersion,omitempty" doc:"The stack's last update time, else its creation time, when the digest was recorded."`
	Inputs       string `json:"inputs,omitempty" doc:"Hash of the user's own values and tags."`
}

// Operation is a kind of mutating call.
type Operation string

// The operations that an Attempt records.
const (
	OperationCreate           Operation = "Create"
	OperationUpdate           Operation = "Update"
	OperationPlan             Operation = "Plan"
	OperationImport           Operation = "Import"
	OperationDelete           Operation = "Delete"
	OperationClear            Operation = "Clear"
	OperationContinueRollback Operation = "ContinueRollback"
	OperationPrepareDelete    Operation = "PrepareDelete"
)

// Purpose says why the operator makes a call that does not simply send an edit.
type Purpose string

// The purposes of an Attempt. An edit has none.
const (
	PurposeRepair  Purpose = "Repair"
	PurposeRollout Purpose = "Rollout"
	// PurposeImport covers the steps up to and including an import, and PurposeFinishImport the update after it.
	PurposeImport       Purpose = "Import"
	PurposeFinishImport Purpose = "FinishImport"
)

// AttemptState is how far an Attempt has come.
type AttemptState string

// The states of an Attempt.
const (
	// AttemptSending is written before the call; found later, it means that the call's fate is unknown.
	AttemptSending AttemptState = "Sending"
	// AttemptAccepted means that AWS took the call.
	AttemptAccepted AttemptState = "Accepted"
	// AttemptIdle means that no call is under way; only the count of failures is kept.
	AttemptIdle AttemptState = "Idle"
	// AttemptFailed means that the call failed and is repeated at RetryAt, or when asked if that is unset.
	AttemptFailed AttemptState = "Failed"
)

// Attempt is the operator's write-ahead record of a mutating call.
type Attempt struct {
	Operation    Operation    `json:"operation" doc:"Create, Update, Plan, Import, Delete, Clear (delete a stack that never completed), ContinueRollback or PrepareDelete (the update before a deletion)."`
	State        AttemptState `json:"state" doc:"Sending, Accepted, Idle or Failed."`
	Token        string       `json:"token,omitempty" doc:"The call's ClientRequestToken."`
	Digest       string       `json:"digest,omitempty" doc:"The digest being applied."`
	Inputs       string       `json:"inputs,omitempty" doc:"Hash of the user's own values and tags being applied."`
	StackVersion string       `json:"stackVersion,omitempty" doc:"The stack's version before the call."`
	StackTags    string       `json:"stackTags,omitempty" doc:"Hash of the stack's tags before the call."`
	Purpose      Purpose      `json:"purpose,omitempty" doc:"Repair or Rollout when no edit asked for the change; Import or FinishImport for the steps of an import."`
	ChangeSet    string       `json:"changeSet,omitempty" doc:"The name of the change set in use."`
	ChangeSetID  string       `json:"changeSetID,omitempty" doc:"Its ARN. No other change set of that name is run."`
	StartedAt    *metav1.Time `json:"startedAt,omitempty" doc:"When the call was made."`
	Failures     int32        `json:"failures,omitempty" doc:"How often this digest has failed."`
	RetryAt      *metav1.Time `json:"retryAt,omitempty" doc:"When the next try is due."`
	Reason       string       `json:"reason,omitempty" doc:"The condition reason of the last failure; Applied after a PrepareDelete that worked; NestedStacksNotPlanned while a plan leaves those out."`
	Cause        string       `json:"cause,omitempty" doc:"What went wrong last."`
	CancelledBy  CancelledBy  `json:"cancelledBy,omitempty" doc:"Annotation, Timeout, HealthCheck or Outside, if the update was cancelled."`
	CancelCause  string       `json:"cancelCause,omitempty" doc:"What the health check found."`
	Approval     string       `json:"approval,omitempty" doc:"The ID of the approved deletion that the call belongs to, or NeverCompleted if the stack needed none."`
	ObjectUID    types.UID    `json:"objectUID,omitempty" doc:"The object that the call was made for. A restored object has another UID, and does not inherit a plan or its approval."`
}

// CancelledBy says what cancelled an update.
type CancelledBy string

// The ways in which an update is cancelled.
const (
	CancelledByAnnotation CancelledBy = "Annotation"
	CancelledByTimeout    CancelledBy = "Timeout"
	CancelledByOutside    CancelledBy = "Outside"
	// CancelledByHealthCheck is for an update that the operator found harmful, such as a roll whose nodes do not join.
	CancelledByHealthCheck CancelledBy = "HealthCheck"
)

// Plan is a change set, or the deletion of a stack, that waits for approval.
type Plan struct {
	ID         string       `json:"id" doc:"Set the approve annotation to this value to run the plan."`
	Changes    []PlanChange `json:"changes,omitempty" doc:"What happens to each resource, destructive changes first."`
	Omitted    int32        `json:"omitted,omitempty" doc:"How many more changes there are than status has room for."`
	Deletion   bool         `json:"deletion,omitempty" doc:"Whether the plan deletes the whole stack."`
	Dependents []string     `json:"dependents,omitempty" doc:"The objects that still refer to the one being deleted, as KIND/NAME; at most 50."`
	Uses       []string     `json:"uses,omitempty" doc:"The deleted objects that this one refers to, whose stacks go once it has gone; at most 50."`
	Resets     []PlanReset  `json:"resets,omitempty" doc:"The live values that an adoption or import would change although the spec does not ask for it; at most 50."`
}

// PlanReset is a live value that a plan would replace unasked.
type PlanReset struct {
	Name   string `json:"name" doc:"The field that is at its default, or else the resource and property."`
	Before string `json:"before,omitempty" doc:"The value now."`
	After  string `json:"after,omitempty" doc:"The value after the change."`
}

// PlanChange is what a plan does to one resource.
type PlanChange struct {
	LogicalID    string         `json:"logicalID" doc:"The resource's name in the template; NestedStack.Resource in a nested stack."`
	Type         string         `json:"type,omitempty" doc:"The resource's CloudFormation type."`
	Action       string         `json:"action" doc:"Add, Modify, Remove, Import, Dynamic or SyncWithActual."`
	Replacement  string         `json:"replacement,omitempty" doc:"True, Conditional or False."`
	PolicyAction string         `json:"policyAction,omitempty" doc:"What becomes of the old resource, such as Delete, Retain, Snapshot or ReplaceAndRetain."`
	Properties   []PlanProperty `json:"properties,omitempty" doc:"The properties that change."`
}

// Destructive reports whether the change removes the resource or may replace it.
func (c PlanChange) Destructive() bool {
	return c.Action == "Remove" || c.Action == "Dynamic" || c.Replacement == "True" || c.Replacement == "Conditional"
}

// PlanProperty is one changed property of a resource.
type PlanProperty struct {
	Name               string `json:"name" doc:"The property's name or path."`
	RequiresRecreation string `json:"requiresRecreation,omitempty" doc:"Always, Conditionally or Never."`
	Before             string `json:"before,omitempty" doc:"The value now."`
	After              string `json:"after,omitempty" doc:"The value after the change."`
}

// Drift is the state of drift detection.
type Drift struct {
	DetectionID string            `json:"detectionID,omitempty" doc:"The detection under way."`
	StartedAt   *metav1.Time      `json:"startedAt,omitempty" doc:"When the detection under way began."`
	CheckedAt   *metav1.Time      `json:"checkedAt,omitempty" doc:"When the last detection ended."`
	Resources   []DriftedResource `json:"resources,omitempty" doc:"The resources that differ from the template."`
	RepairTried bool              `json:"repairTried,omitempty" doc:"Whether a repair has run since the last detection."`
}

// DriftedResource is a resource that differs from the template.
type DriftedResource struct {
	LogicalID  string   `json:"logicalID" doc:"The resource's name in the template."`
	Type       string   `json:"type,omitempty" doc:"The resource's CloudFormation type."`
	Status     string   `json:"status" doc:"MODIFIED or DELETED."`
	Properties []string `json:"properties,omitempty" doc:"The paths of the properties that differ."`
}

// Live is the state of a node group's Auto Scaling group.
type Live struct {
	DesiredCapacity int32  `json:"desiredCapacity" doc:"The group's desired capacity."`
	InService       int32  `json:"inService" doc:"How many instances are in service."`
	Requested       *int32 `json:"requested,omitempty" doc:"The last value of spec.autoScalingGroup.desiredCapacity that was acted on."`
	Ready           *int32 `json:"ready,omitempty" doc:"How many instances have a Ready Node and are not leaving. Unset if the operator cannot see the Nodes."`
	UpToDate        *int32 `json:"upToDate,omitempty" doc:"How many instances run the current launch template and are not leaving."`
	Draining        *int32 `json:"draining,omitempty" doc:"How many instances wait for their pods to be evicted."`
	GroupARN        string `json:"groupARN,omitempty" doc:"The group's ARN, by which a group that was made again is told from the old one."`
	Missing         bool   `json:"missing,omitempty" doc:"Whether the group was deleted outside CloudFormation."`
	Roll            *Roll  `json:"roll,omitempty" doc:"The replacement of nodes that is under way."`
}

// Roll is an update that replaces a node group's nodes.
type Roll struct {
	Token         string                 `json:"token" doc:"The token of the attempt that began it."`
	WaitsForNodes bool                   `json:"waitsForNodes,omitempty" doc:"Whether new instances must have a Ready Node. They must if the group had one when the roll began."`
	Joining       map[string]metav1.Time `json:"joining,omitempty" doc:"Since when each new instance has been waited for, by its ID."`
}
