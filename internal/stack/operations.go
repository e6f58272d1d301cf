package stack

import (
	"context"
	"fmt"
	"time"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Operation describes one mutating call. Its functions are in a file named after it.
type Operation struct {
	// Send makes the call.
	Send func(context.Context, API, Request) error
	// SendsContent is true if the call carries the template, parameters, tags and topics.
	SendsContent bool
	// NoRole is true if the call has no place for a service role.
	NoRole bool

	// recordedAs is its name in status.attempt. An operation with none serves another's attempt, and may amend it.
	recordedAs v1alpha1.Operation
	amend      func(r AttemptRecorder, d Decision, token string)
	// begin, if set, adds to the attempt before the call. last is the attempt that it replaces.
	begin func(r AttemptRecorder, d Decision, last *v1alpha1.Attempt)
	// enters is the stack's status once AWS has taken the call. If the status stays, accepted says what changes.
	enters   Status
	accepted func(r AttemptRecorder, live *Stack)
	// refusedAs is the condition's reason if AWS refuses the call.
	refusedAs string
	// updates is true if the call gives an existing stack new content.
	updates bool
	// unchanged, if set, records that AWS found nothing to do. Otherwise the attempt counts as applied.
	unchanged func(r AttemptRecorder)
	// settle, if set, judges the stack when it is at rest again.
	settle func(r AttemptRecorder, live *Stack) Outcome
}

// operations has a row for each action; it is nil for those that call nothing.
//
//exhaustive:enforce
var operations = map[Action]*Operation{
	None: nil, AwaitApproval: nil, RemoveFinalizer: nil, ConfirmGone: nil,

	Create: {
		Send: sendCreate, SendsContent: true, recordedAs: v1alpha1.OperationCreate, begin: beginCreate,
		enters: CreateInProgress, refusedAs: v1alpha1.ReasonInputRejected, settle: settleCreate,
	},
	Update: {
		Send: sendUpdate, SendsContent: true, recordedAs: v1alpha1.OperationUpdate,
		enters: UpdateInProgress, refusedAs: v1alpha1.ReasonInputRejected, updates: true, settle: settleUpdate,
	},
	Cancel: {Send: sendCancel, NoRole: true, amend: amendForCancel, accepted: cancelAccepted},
	Plan: {
		Send: sendPlan, SendsContent: true, recordedAs: v1alpha1.OperationPlan, begin: beginPlan,
		accepted: planAccepted, refusedAs: v1alpha1.ReasonInputRejected,
	},
	ExecutePlan: {
		Send: sendExecutePlan, NoRole: true, recordedAs: v1alpha1.OperationUpdate, begin: beginExecutePlan,
		enters: UpdateInProgress, refusedAs: v1alpha1.ReasonInputRejected, updates: true, settle: settleUpdate,
	},
	ExecuteImport: {
		Send: sendImport, NoRole: true, recordedAs: v1alpha1.OperationImport, begin: beginImport,
		enters: ImportInProgress, refusedAs: v1alpha1.ReasonImportFailed, updates: true, settle: settleImport,
	},
	DeletePlan: {Send: sendDeletePlan, NoRole: true, amend: amendForDeletePlan, accepted: planDeleted},
	PrepareDelete: {
		Send: sendPrepareDelete, recordedAs: v1alpha1.OperationPrepareDelete,
		enters: UpdateInProgress, refusedAs: v1alpha1.ReasonDeleteFailed, updates: true, unchanged: markPrepared, settle: settlePrepareDelete,
	},
	Delete: {
		Send: sendDelete, recordedAs: v1alpha1.OperationDelete,
		enters: DeleteInProgress, refusedAs: v1alpha1.ReasonDeleteFailed, settle: settleDelete,
	},
	Clear: {
		Send: sendDelete, recordedAs: v1alpha1.OperationClear,
		enters: DeleteInProgress, refusedAs: v1alpha1.ReasonDeleteFailed, settle: settleDelete,
	},
	ContinueRollback: {
		Send: sendContinueRollback, recordedAs: v1alpha1.OperationContinueRollback, begin: beginContinueRollback,
		enters: UpdateRollbackInProgress, refusedAs: v1alpha1.ReasonRollbackFailed, settle: settleContinueRollback,
	},
}

// OperationFor returns the call that an action makes.
func OperationFor(action Action) (*Operation, error) {
	if op := operations[action]; op != nil {
		return op, nil
	}
	return nil, fmt.Errorf("the action %q has no operation", action)
}

// recordedOperation returns the row of an attempt. Rows that share a name settle alike.
func recordedOperation(name v1alpha1.Operation) (*Operation, error) {
	for _, op := range operations {
		if op != nil && op.HasAttempt() && op.recordedAs == name {
			return op, nil
		}
	}
	return nil, &Problem{Reason: v1alpha1.ReasonStackFailed, Stalled: true, Message: fmt.Sprintf(
		"status.attempt records the operation %q, which this version of the operator does not know. Run the version that wrote it.", name)}
}

// HasAttempt is false for a call that stops or tidies up after another: its failure is not the attempt's.
func (op *Operation) HasAttempt() bool { return op.recordedAs != "" }

// Call holds what every mutation of a stack needs.
type Call struct {
	// Stack is the stack's ID; its name for a create.
	Stack string
	Token string
	// ServiceRole is the role that CloudFormation acts as; empty keeps the stack's.
	ServiceRole string
	// Topics replaces the stack's notification topics; nil keeps them.
	Topics []string
	// Timeout is how long a create may run; zero for no limit.
	Timeout time.Duration
}

// Request is what an operation is sent from.
type Request struct {
	Call
	Content Content
	// Resources are the logical IDs to skip or leave behind.
	Resources []string
	// Parameters are those to switch off.
	Parameters []string
	Live       *Stack
	// Status holds the attempt, and takes what the answer says.
	Status *v1alpha1.ObjectStatus
}

// API is CloudFormation's mutating calls, as package cloud makes them.
type API interface {
	CreateStack(context.Context, Call, Content) (id string, err error)
	UpdateStack(context.Context, Call, Content) error
	UpdateParameters(ctx context.Context, call Call, live *Stack, values map[string]string) error
	CancelUpdateStack(context.Context, Call) error
	DeleteStack(ctx context.Context, call Call, retain []string) error
	ContinueUpdateRollback(ctx context.Context, call Call, skip []string) error
	CreateChangeSet(ctx context.Context, call Call, name string, content Content, options ChangeSetOptions) (id string, err error)
	ExecuteChangeSet(ctx context.Context, call Call, id string) error
	ExecuteImport(ctx context.Context, call Call, id string) error
	DeleteChangeSet(ctx context.Context, stackID, name string, mayHaveRun bool) error
}
