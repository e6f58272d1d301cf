package sandbox

import (
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

// The statuses that the sandbox reaches. Resources share the create, update and delete ones.
const (
	reviewInProgress         = "REVIEW_IN_PROGRESS"
	createInProgress         = "CREATE_IN_PROGRESS"
	createComplete           = "CREATE_COMPLETE"
	createFailed             = "CREATE_FAILED"
	rollbackInProgress       = "ROLLBACK_IN_PROGRESS"
	rollbackComplete         = "ROLLBACK_COMPLETE"
	rollbackFailed           = "ROLLBACK_FAILED"
	updateInProgress         = "UPDATE_IN_PROGRESS"
	updateCleanup            = "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"
	updateComplete           = "UPDATE_COMPLETE"
	updateFailed             = "UPDATE_FAILED"
	updateRollbackInProgress = "UPDATE_ROLLBACK_IN_PROGRESS"
	updateRollbackCleanup    = "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS"
	updateRollbackComplete   = "UPDATE_ROLLBACK_COMPLETE"
	updateRollbackFailed     = "UPDATE_ROLLBACK_FAILED"
	deleteInProgress         = "DELETE_IN_PROGRESS"
	deleteComplete           = "DELETE_COMPLETE"
	deleteFailed             = "DELETE_FAILED"
	deleteSkipped            = "DELETE_SKIPPED"
)

const (
	stackType = "AWS::CloudFormation::Stack"
	// deletedStackLifetime is how long a deleted stack can be read by its ID.
	deletedStackLifetime = 90 * 24 * time.Hour
)

type stack struct {
	id, name string
	region   *region
	stackState
	*deployment
	created, updated, rested time.Time

	resources map[string]*resource
	// strays have lost their logical ID to a replacement or a rollback, and wait to be deleted.
	strays     []*resource
	imports    []string
	events     []event
	changeSets []*changeSet
	drift      *detection

	// running is nil at rest, and stuck is the update whose rollback failed.
	running, stuck *operation
	lastOperations []*origin
	// stale is what DescribeStacks shows until staleUntil.
	stale      stackState
	staleUntil time.Time

	protected, rollbackDisabled, seeded bool
}

// stackState is the part of a stack that changes as it comes to rest.
type stackState struct {
	status, reason string
	outputs        []cfn.Output
	deleted        time.Time
}

type event struct {
	Event
	id, properties string
	origin         *origin
	// invalid is set on the events of early validation, which only DescribeEvents shows.
	invalid *ValidationFailure
}

// origin is the operation that an event belongs to.
type origin struct{ id, kind, token, principal string }

func (s *Sandbox) newStack(in *region, name string) *stack {
	return &stack{id: in.arn("cloudformation", "stack/"+name+"/"+s.uuid()), name: name, region: in, created: s.now}
}

func (s *Sandbox) addStack(st *stack) {
	r := st.region
	r.stacks, r.byName[st.name], s.stackByID[st.id] = append(r.stacks, st), st, st
	r.live++
}

// lookup finds a live stack by name, or any stack by ID.
func (s *Sandbox) lookup(in *region, nameOrID string) *stack {
	if st := s.stackByID[nameOrID]; st != nil && st.region == in && !s.forgotten(st) {
		return st
	}
	if st := in.byName[nameOrID]; st != nil && st.status != deleteComplete {
		return st
	}
	return nil
}

func (s *Sandbox) forgotten(st *stack) bool {
	return st.status == deleteComplete && s.now.Sub(st.rested) > deletedStackLifetime
}

// stackName is the name of the stack that a call is about.
func (r *request) stackName() string {
	name := r.form.Get("StackName")
	if _, resource, ok := parseARN(name, serviceCloudFormation); ok {
		name, _, _ = strings.Cut(strings.TrimPrefix(resource, "stack/"), "/")
	}
	if cs := r.region.changeSets[r.form.Get("ChangeSetName")]; cs != nil {
		return cs.stack.name
	}
	if d := r.region.detections[r.form.Get("StackDriftDetectionId")]; d != nil {
		return d.stack.name
	}
	return name
}

// touch moves LastUpdatedTime. Two operations never share a time on AWS, but can on a manual clock.
func (s *Sandbox) touch(st *stack) {
	last := st.created
	if !st.updated.IsZero() {
		last = st.updated
	}
	if st.updated = last.Add(time.Millisecond); s.now.After(st.updated) {
		st.updated = s.now
	}
}

func (s *Sandbox) setStatus(st *stack, by *origin, status, reason string) {
	st.status, st.reason = status, reason
	s.record(st, event{
		Event: Event{LogicalID: st.name, PhysicalID: st.id, Type: stackType, Status: status, Reason: reason},
		id:    s.uuid(), origin: by,
	})
}

// record adds an event to the stack, and publishes it to the stack's topics.
func (s *Sandbox) record(st *stack, e event) {
	e.Time, e.Token = s.now, e.origin.token
	st.events, st.region.operations[e.origin.id] = append(st.events, e), st
	if e.invalid != nil {
		return
	}
	for _, arn := range st.topics {
		if t := s.topics[arn]; t != nil {
			s.fanOut(t, "AWS CloudFormation Notification", st.notification(e))
		}
	}
}

// notification prints an event as CloudFormation publishes it. Nothing in it is escaped.
func (st *stack) notification(e event) string {
	var b strings.Builder
	line := func(key, value string) { b.WriteString(key + "='" + value + "'\n") }
	orNull := func(value string) string {
		if value == "" {
			return "null"
		}
		return value
	}
	line("StackId", st.id)
	line("Timestamp", timestamp(e.Time))
	line("EventId", e.id)
	line("LogicalResourceId", e.LogicalID)
	line("Namespace", st.region.Account)
	if e.PhysicalID != "" {
		line("PhysicalResourceId", e.PhysicalID)
	}
	if e.PhysicalID == st.id {
		line("PrincipalId", e.origin.principal)
	}
	line("ResourceProperties", orNull(e.properties))
	line("ResourceStatus", e.Status)
	line("ResourceStatusReason", e.Reason)
	line("DetailedStatus", "")
	line("ResourceType", e.Type)
	line("StackName", st.name)
	line("ClientRequestToken", orNull(e.Token))
	return b.String()
}
