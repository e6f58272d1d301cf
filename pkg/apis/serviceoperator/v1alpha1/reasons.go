package v1alpha1

// Reasons of the Ready condition while all goes well.
const (
	ReasonApplied          = "Applied"
	ReasonCreating         = "Creating"
	ReasonUpdating         = "Updating"
	ReasonUpdatePending    = "UpdatePending"
	ReasonPlanning         = "Planning"
	ReasonAwaitingApproval = "AwaitingApproval"
	ReasonRollingBack      = "RollingBack"
	ReasonDeleting         = "Deleting"
	ReasonSuspended        = "Suspended"
	ReasonImporting        = "Importing"
	ReasonObserved         = "Observed"

	ReasonWaitingForDependents = "WaitingForDependents"
)

// Reasons of the Ready condition that lie in the cluster.
const (
	ReasonWaitingForInput    = "WaitingForInput"
	ReasonInvalidInput       = "InvalidInput"
	ReasonUpdateNotAllowed   = "UpdateNotAllowed"
	ReasonSourceReplaced     = "SourceReplaced"
	ReasonReferenceCycle     = "ReferenceCycle"
	ReasonTemplateTooLarge   = "TemplateTooLarge"
	ReasonObjectTooLarge     = "ObjectTooLarge"
	ReasonModelMissing       = "ModelMissing"
	ReasonInvalidTarget      = "InvalidTarget"
	ReasonAdoptionNotAllowed = "AdoptionNotAllowed"
	ReasonImportNotAllowed   = "ImportNotAllowed"
	ReasonClusterRenamed     = "ClusterRenamed"
	ReasonPublishConflict    = "PublishConflict"
	ReasonSizeOutOfBounds    = "SizeOutOfBounds"
	ReasonKubernetesError    = "KubernetesError"
	ReasonGuardrailViolated  = "GuardrailViolated"
	ReasonDeletionProtected  = "DeletionProtected"
)

// Reasons of the Ready condition that lie in the stack.
const (
	ReasonNotOwned       = "NotOwned"
	ReasonStackLost      = "StackLost"
	ReasonInputRejected  = "InputRejected"
	ReasonCreateFailed   = "CreateFailed"
	ReasonUpdateFailed   = "UpdateFailed"
	ReasonImportFailed   = "ImportFailed"
	ReasonCancelled      = "Cancelled"
	ReasonPlanFailed     = "PlanFailed"
	ReasonRollbackFailed = "RollbackFailed"
	ReasonDeleteFailed   = "DeleteFailed"
	ReasonStackFailed    = "StackFailed"
	ReasonLookupFailed   = "LookupFailed"
	ReasonGroupMissing   = "GroupMissing"
)

// Reasons of the Ready condition that lie in the way to AWS.
const (
	ReasonThrottled          = "Throttled"
	ReasonAccessDenied       = "AccessDenied"
	ReasonCredentialsInvalid = "CredentialsInvalid"
	ReasonRoleNotAssumable   = "RoleNotAssumable"
	ReasonAccountMismatch    = "AccountMismatch"
	ReasonQuotaExceeded      = "QuotaExceeded"
	ReasonAWSUnavailable     = "AWSUnavailable"
)

// Reasons of the Outdated and Drifted conditions.
const (
	ReasonTemplateChanged = "TemplateChanged"
	ReasonRolloutHalted   = "RolloutHalted"
	ReasonInSync          = "InSync"
	ReasonDriftDetected   = "DriftDetected"
	ReasonDriftUnknown    = "DriftUnknown"
)

// Reasons of the NodesReady condition, besides GroupMissing, and of the Events about nodes.
const (
	ReasonNodesReady    = "NodesReady"
	ReasonNodesJoining  = "NodesJoining"
	ReasonNodeNotJoined = "NodeNotJoined"
	ReasonDraining      = "Draining"
	ReasonDrained       = "Drained"
	ReasonDrainBlocked  = "DrainBlocked"
	ReasonDrainTimedOut = "DrainTimedOut"
	ReasonHookFailed    = "HookFailed"
	ReasonNotWatched    = "NotWatched"
)

// Reasons of the Ready condition of a ModelDefinition or CloudFormationTemplate.
const (
	ReasonServed            = "Served"
	ReasonRegistering       = "Registering"
	ReasonInvalidModel      = "InvalidModel"
	ReasonIncompatibleModel = "IncompatibleModel"
	ReasonNameConflict      = "NameConflict"
	ReasonInUse             = "InUse"
	ReasonTemplateValid     = "TemplateValid"
	ReasonInvalidTemplate   = "InvalidTemplate"
)

// Reasons of the Ready condition of a Guardrail.
const (
	ReasonEnforced         = "Enforced"
	ReasonInvalidGuardrail = "InvalidGuardrail"
)

// Reasons of Events about what no condition can tell.
const (
	ReasonStatusRefused   = "StatusRefused"
	ReasonUnreadable      = "Unreadable"
	ReasonApproved        = "Approved"
	ReasonStillInUse      = "StillInUse"
	ReasonSecretGenerated = "SecretGenerated"
)
