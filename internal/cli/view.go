package cli

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// State sums an object up.
type State string

// The states. Scripts read them from -o json.
const (
	StatePending          State = "Pending"
	StateInProgress       State = "InProgress"
	StateReady            State = "Ready"
	StateAwaitingApproval State = "AwaitingApproval"
	StateSuspended        State = "Suspended"
	StateStalled          State = "Stalled"
	StateDeleted          State = "Deleted"
)

// Identity begins the output of every command.
type Identity struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// View is what status shows. Its JSON is part of the public surface.
type View struct {
	Identity
	State     State                      `json:"state"`
	Reason    string                     `json:"reason,omitempty"`
	Message   string                     `json:"message,omitempty"`
	Stack     *Stack                     `json:"stack,omitempty"`
	Resources []Resource                 `json:"resources"`
	Nodes     *Nodes                     `json:"nodes,omitempty"`
	Outputs   map[string]string          `json:"outputs,omitempty"`
	Drift     []v1alpha1.DriftedResource `json:"drift,omitempty"`
	Plan      *v1alpha1.Plan             `json:"plan,omitempty"`
	Notes     []string                   `json:"notes,omitempty"`
	Next      []Step                     `json:"next,omitempty"`
}

// Stack is a stack and the times of its latest operation.
type Stack struct {
	Name      string    `json:"name"`
	ID        string    `json:"id,omitempty"`
	Account   string    `json:"account"`
	Region    string    `json:"region"`
	Status    string    `json:"status,omitempty"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
}

// Resource is one resource of a stack. Status is empty if the latest operation has no Event for it.
type Resource struct {
	LogicalID string    `json:"logicalID"`
	Type      string    `json:"type"`
	Status    string    `json:"status,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	Reason    string    `json:"reason,omitempty"`
}

func (r Resource) same(other Resource) bool { return r.LogicalID == other.LogicalID }

// Nodes is the size of a node group.
type Nodes struct {
	Desired   int32 `json:"desired"`
	InService int32 `json:"inService"`
}

// Step is a command that the user may want next.
type Step struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

// facts is all that is known of an object.
type facts struct {
	obj  *object.Object
	gone bool
	// events are by the Event's name; eventsErr is why they could not be read.
	events    map[string]stack.Event
	eventsErr error
	expected  []Resource
}

func (s *subject) identity() Identity { return Identity{s.kind.Kind, s.namespace, s.name} }

func (s *subject) view(f *facts) *View {
	status := &f.obj.Status
	v := &View{Identity: s.identity(), Resources: []Resource{}}
	v.State, v.Reason, v.Message = stateOf(f.obj)
	if f.gone {
		v.State, v.Reason, v.Message = StateDeleted, "", farewell(f.obj)
	} else {
		v.Outputs, v.Plan = status.Outputs, waitingPlan(f.obj)
		if live := status.Live; live != nil && stack.Status(status.ResourceStatus) != stack.CreateInProgress {
			v.Nodes = &Nodes{live.DesiredCapacity, live.InService}
		}
		if status.Drift != nil {
			v.Drift = status.Drift.Resources
		}
	}
	if status.Target != nil {
		v.addStack(f, historyOf(slices.Collect(maps.Values(f.events)), status.StackID))
	}
	if !f.gone {
		v.addNotes(f)
		v.Next = s.nextSteps(f.obj, v)
	}
	return v
}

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
	default:
		state = StateInProgress
	}
	return state, ready.Reason, withoutCommand(ready.Message)
}

var annotateAdvice = regexp.MustCompile(`(run| with|does): kubectl annotate --overwrite -n \S+ \S+ \S+=(\$\(date \+%s\)|\S+)`)

// withoutCommand drops a condition's kubectl command, in whose place the next steps offer one of ours.
func withoutCommand(message string) string {
	return annotateAdvice.ReplaceAllStringFunc(message, func(advice string) string {
		verb, _, _ := strings.Cut(advice, ":")
		return map[string]string{"run": "retry.", " with": ".", "does": "does a retry."}[verb]
	})
}

func farewell(obj *object.Object) string {
	if obj.Options.DeletionPolicy == v1alpha1.DeletionRetain && obj.Status.StackID != "" {
		return "The object is deleted. Its stack is left in place, as spec.stack.deletionPolicy was Retain."
	}
	return "The object is deleted."
}

func (v *View) addStack(f *facts, history timeline) {
	status := &f.obj.Status
	operation := history.current(status)
	v.Stack = &Stack{
		Name: status.Target.StackName, ID: status.StackID, Account: status.Target.Account, Region: status.Target.Region,
		Status: status.ResourceStatus, StartedAt: operation.start(),
	}
	busy := stack.Status(status.ResourceStatus).InProgress()
	if f.gone && busy {
		// The operator lets the object go without a last status.
		v.Stack.Status, busy = "", false
		if slices.ContainsFunc(operation, func(e stack.Event) bool { return e.OfStack && e.Status == stack.DeleteComplete }) {
			v.Stack.Status = string(stack.DeleteComplete)
		}
	}
	if a := status.Attempt; busy && v.Stack.StartedAt.IsZero() && a != nil && a.StartedAt != nil {
		v.Stack.StartedAt = a.StartedAt.UTC()
	} else if !busy {
		v.Stack.EndedAt = operation.end()
	}

	v.Resources = append(v.Resources, operation.resources()...)
	quiet := history.survivors()
	// A spec that is waiting, refused or rolled back does not describe the stack.
	if v.State == StateReady || busy && !stack.Status(status.ResourceStatus).Rollback() && v.Reason != v1alpha1.ReasonUpdatePending ||
		status.StackID == "" && !f.gone {
		quiet = append(quiet, f.expected...)
	}
	for _, r := range quiet {
		if !status.NotOwned && !slices.ContainsFunc(v.Resources, r.same) {
			v.Resources = append(v.Resources, r)
		}
	}
}

func (v *View) addNotes(f *facts) {
	status := &f.obj.Status
	silent := !slices.ContainsFunc(v.Resources, func(r Resource) bool { return r.Status != "" })
	switch {
	case f.eventsErr != nil:
		v.Notes = append(v.Notes, "The states of the resources are unknown: "+stack.Sentence(f.eventsErr.Error()))
	case silent && status.StackID != "" && !status.NotOwned && !stack.Status(status.ResourceStatus).InProgress():
		v.Notes = append(v.Notes, "The last operation has no Events of resources. Events expire, usually after an hour, and an operator that polls writes none.")
	}
	for _, kind := range []string{v1alpha1.ConditionOutdated, v1alpha1.ConditionDrifted} {
		c := meta.FindStatusCondition(status.Conditions, kind)
		if c != nil && (c.Reason == v1alpha1.ReasonDriftUnknown || kind == v1alpha1.ConditionOutdated) {
			v.Notes = append(v.Notes, c.Reason+": "+withoutCommand(c.Message))
		}
	}
}

func (s *subject) nextSteps(obj *object.Object, v *View) []Step {
	retry := func(purpose string, args ...string) Step { return Step{purpose, s.command("retry", args...)} }
	status, attempt := stack.Status(obj.Status.ResourceStatus), obj.Status.Attempt
	switch {
	case v.State == StatePending, v.State == StateSuspended:
		return nil
	case v.Plan != nil:
		return []Step{{"See the plan", s.command("plan")}, {"Run it", s.command("approve", v.Plan.ID)}}
	case v.Reason == v1alpha1.ReasonStackLost:
		return []Step{retry("Create the stack again, empty")}
	case status == stack.DeleteFailed:
		return []Step{retry("Try again"), retry("Leave resources behind", "--retain-resources", v.blockers("DELETE_FAILED"))}
	case status == stack.UpdateRollbackFailed && !obj.Deleting():
		return []Step{retry("Try again"), retry("Roll back without resources", "--skip-resources", v.blockers("UPDATE_FAILED"))}
	case attempt != nil && attempt.State == v1alpha1.AttemptFailed && attempt.Reason == v.Reason:
		return []Step{retry("Try again now")}
	case v.State == StateReady && meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionOutdated):
		return []Step{retry("Apply the new template")}
	}
	return nil
}

// blockers lists the resources in a status, or else a placeholder for them.
func (v *View) blockers(status string) string {
	var ids []string
	for _, r := range v.Resources {
		if r.Status == status && !stack.StockReason(r.Reason) {
			ids = append(ids, r.LogicalID)
		}
	}
	if len(ids) == 0 {
		return "LOGICAL_ID,..."
	}
	return strings.Join(ids, ",")
}
