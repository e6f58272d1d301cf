package sandbox

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

// operation is one call's work on a stack, from its first event until the stack is at rest.
// Resources go in waves: all that are ready start together and end a step later.
type operation struct {
	s *Sandbox
	*origin
	stack     *stack
	action    string
	changeSet *changeSet
	step      time.Duration
	deadline  time.Time // the main phase ends no sooner

	// The rest is for creates and updates.
	target
	creating                 bool
	onFailure                string // ROLLBACK, DO_NOTHING or DELETE
	retainExceptOnCreate     bool
	previous                 *deployment
	previousImports, imports []string
	jobs                     []*job
}

func (s *Sandbox) newOrigin(r *request, kind string) *origin {
	return &origin{s.uuid(), kind, r.call.Token, r.caller.principalID()}
}

// begin starts an operation of about so many waves, in place of any that is running.
func (s *Sandbox) begin(r *request, st *stack, kind string, waves int) *operation {
	o := &operation{s: s, stack: st, origin: s.newOrigin(r, kind), action: r.call.Action, step: s.timing.Resource}
	total := o.step
	if t := s.timing; t.OperationMax > 0 {
		total = t.OperationMin + time.Duration(s.rand.Int64N(int64(max(t.OperationMax-t.OperationMin, 0))+1))
		o.step = total / time.Duration(waves+1)
		if kind == "UPDATE_STACK" {
			total -= o.step // for the cleanup
		}
	}
	o.deadline = s.now.Add(total)
	st.running, st.lastOperations = o, []*origin{o.origin}
	st.rested, st.staleUntil = time.Time{}, time.Time{}
	for _, cs := range st.changeSets {
		cs.obsolete = true
	}
	return o
}

// then takes the next step after d, unless the operation has been superseded, and once no hold is in the way.
func (o *operation) then(d time.Duration, next func()) {
	st := o.stack
	var step func()
	step = func() {
		if st.running != o {
			return
		}
		if _, held := o.s.faults.holds.take(func(h Hold) bool { return matches(h.Stack, st.name) && matches(h.Status, st.status) }); held {
			o.s.faults.held = append(o.s.faults.held, step)
			return
		}
		next()
	}
	o.s.after(d, step)
}

func (o *operation) atDeadline(next func()) { o.then(o.deadline.Sub(o.s.now), next) }

// enter starts a phase that lasts at least a step.
func (o *operation) enter(status, reason string) {
	o.deadline = o.s.now.Add(o.step)
	o.announce(status, reason)
}

func (o *operation) announce(status, reason string) { o.s.setStatus(o.stack, o.origin, status, reason) }

func (o *operation) rest(status, reason string) {
	s, st := o.s, o.stack
	if lag := s.timing.DescribeLag; lag > 0 {
		st.stale, st.staleUntil = st.stackState, s.now.Add(lag)
		if st.status == createInProgress {
			st.stale.outputs = nil
		}
		s.settleAfter(lag)
	}
	st.running, st.rested = nil, s.now
	if o.changeSet != nil {
		o.changeSet.executed(status == createComplete || status == updateComplete)
	}
	o.announce(status, reason)
}

// restAfterRollback shows why the stack rolled back only if the behaviour says so. No event has it.
func (o *operation) restAfterRollback(status, reason, cause string) {
	o.rest(status, reason)
	if o.s.behavior.ReasonAfterRollback {
		o.stack.reason = cmp.Or(reason, cause)
	}
}

// report records a resource's new status.
func (o *operation) report(res *resource, status, reason string) {
	res.status, res.reason, res.updated = status, reason, o.s.now
	e := event{
		Event: Event{LogicalID: res.logicalID, Type: res.typ, Status: status, Reason: reason},
		id:    res.logicalID + "-" + status + "-" + timestamp(o.s.now), properties: res.properties, origin: o.origin,
	}
	if res.exists || status == deleteComplete || status == deleteSkipped || reason == creationInitiated {
		e.PhysicalID = res.physicalID
	}
	// Event IDs are unique on AWS, where no two events of a resource share a millisecond.
	for _, earlier := range slices.Backward(o.stack.events) {
		if o.s.now.Sub(earlier.Time) > time.Millisecond {
			break
		}
		if earlier.id == e.id {
			e.id = o.s.uuid()
		}
	}
	o.s.record(o.stack, e)
}

var echo = regexp.MustCompile(`\$\{([\w.*]+)\}`)

// injected returns the failure that a rule has in store for the resource in one of the phases.
// Any of its versions may be the one that holds the rule's text.
func (o *operation) injected(phases []Phase, versions ...*resource) error {
	res := versions[0]
	f, ok := o.s.faults.failures.take(func(f Failure) bool {
		if !slices.Contains(phases, f.On) || !matches(f.Stack, o.stack.name) || !matches(f.LogicalID, res.logicalID) || !matches(f.Type, res.typ) {
			return false
		}
		return slices.ContainsFunc(versions, func(version *resource) bool {
			if f.Property == "" {
				return f.Contains == "" || contains(map[string]any(version.declared()), f.Contains)
			}
			return contains(version.declared().at(f.Property), f.Contains)
		})
	})
	if !ok {
		return nil
	}
	if f.Reason == "" {
		return handlerError{"GeneralServiceException", "The sandbox was told to fail this resource."}
	}
	return validationError("%s", echo.ReplaceAllStringFunc(f.Reason, func(match string) string {
		if match == "${*}" {
			return res.properties
		}
		return res.declared().text(match[2 : len(match)-1])
	}))
}

// contains looks for text in a value as JSON, and in each of its strings as they are.
func contains(v any, text string) bool {
	if v == nil {
		return false
	}
	quoted := cfn.JSON(text)
	return strings.Contains(cfn.Text(v), text) || strings.Contains(cfn.JSON(v), quoted[1:len(quoted)-1])
}

// failedTo words a stack's reason.
func failedTo(verb string, ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return "The following resource(s) failed to " + verb + ": [" + strings.Join(ids, ", ") + "]. "
}
