package cloudformation

import (
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

// fail ends the forward part of a create or an update.
func (o *operation) fail(reason string) {
	switch {
	case o.onFailure == "DO_NOTHING" && o.creating:
		o.rest(createFailed, reason)
	case o.onFailure == "DO_NOTHING":
		o.rest(updateFailed, reason)
	case o.onFailure == "DELETE":
		o.enter(deleteInProgress, reason+"Delete requested by user.")
		o.deleteStack(nil)
	case o.creating:
		o.rollBackCreate(reason + "Rollback requested by user.")
	default:
		o.rollBackUpdate(strings.TrimSpace(reason))
	}
}

// startRollback makes what follows an operation of its own, as it is on AWS.
func (o *operation) startRollback(status, reason string) {
	o.origin = &origin{o.s.UUID(), "ROLLBACK", o.token, o.principal}
	o.stack.lastOperations = append([]*origin{o.origin}, o.stack.lastOperations...)
	o.enter(status, reason)
}

func (o *operation) rollBackCreate(cause string) {
	st := o.stack
	st.deleted = o.s.Time
	o.startRollback(rollbackInProgress, cause)
	o.remove(&teardown{resources: st.sortedResources(), phases: []Phase{OnRollback, OnDelete}}, func(failed []string) {
		st.setImports(nil)
		if len(failed) > 0 {
			o.rest(rollbackFailed, failedTo("delete", failed))
		} else {
			o.restAfterRollback(rollbackComplete, "", cause)
		}
	})
}

func (o *operation) rollBackUpdate(cause string) {
	st, restored := o.stack, *o.previous
	if o.s.Behavior.KeepTagsAfterRollback {
		restored.tags = st.tags
	}
	if o.s.Behavior.RollbackMovesUpdatedTime {
		o.s.touch(st)
	}
	o.startRollback(updateRollbackInProgress, cause)
	// The topics that heard of the update's start hear of its end too.
	o.previous = &restored
	during := restored
	during.topics = st.topics
	st.deployment = &during
	o.undo(cause, nil)
}

// undo puts back what the jobs changed, except for the skipped resources. What fails to go back
// stays in o.jobs, for ContinueUpdateRollback.
func (o *operation) undo(cause string, skipped []string) {
	st := o.stack
	for _, j := range o.jobs {
		if j.Action != actionAdd && !slices.Contains(skipped, j.LogicalID) {
			o.report(j.old, updateInProgress, "")
		}
	}
	o.atDeadline(func() {
		var failed []string
		o.jobs = slices.DeleteFunc(o.jobs, func(j *job) bool {
			err := o.undoJob(j, slices.Contains(skipped, j.LogicalID))
			if err != nil {
				o.report(st.resources[j.LogicalID], updateFailed, err.Error())
				failed = append(failed, j.LogicalID)
			}
			return err == nil
		})
		if len(failed) > 0 {
			st.stuck = o
			o.rest(updateRollbackFailed, failedTo("update", failed))
			return
		}
		st.setImports(o.previousImports)
		o.enter(updateRollbackCleanup, "")
		o.cleanUp(slices.Clone(st.strays), func(reason string) {
			o.restAfterRollback(updateRollbackComplete, reason, cause)
			st.deployment = o.previous
		})
	})
}

func (o *operation) undoJob(j *job, skip bool) error {
	st := o.stack
	if j.Action == actionAdd {
		st.strays = append(st.strays, j.next)
		delete(st.resources, j.LogicalID)
		if j.old != nil {
			st.resources[j.LogicalID] = j.old
		}
		return nil
	}
	changedInPlace := j.done && !j.replaces && j.touchesResource()
	if !skip {
		err := o.injected([]Phase{OnRollback}, j.old, j.next)
		if err == nil && changedInPlace {
			err = o.s.provision(st, j.old, j.next)
		}
		if err != nil {
			return err
		}
	} else if changedInPlace {
		j.old.drift = j.next.declared()
	}
	if j.done && j.replaces {
		j.old.replaced = false
		st.strays[slices.Index(st.strays, j.old)] = j.next
	}
	st.resources[j.LogicalID] = j.old
	o.report(j.old, updateComplete, "")
	return nil
}

func (s *CloudFormation) continueUpdateRollback(r *core.Request, st *stack) error {
	switch st.status {
	case updateRollbackFailed:
	case updateFailed:
		return core.ValidationError("ContinueUpdateRollback cannot be called from stack with UPDATE_FAILED status.")
	default:
		return core.ValidationError("RollbackUpdatedStack cannot be called from current stack status")
	}
	if _, err := s.readRole(r, st.role); err != nil {
		return err
	}
	skipped, _ := r.List("ResourcesToSkip")
	for _, id := range skipped {
		if !slices.ContainsFunc(st.stuck.jobs, func(j *job) bool { return j.LogicalID == id }) {
			return core.ValidationError("Resource %s cannot be skipped: only resources that are in UPDATE_FAILED because the rollback failed can be.", id)
		}
	}
	if s.Behavior.ContinueRollbackMovesUpdatedTime {
		s.touch(st)
	}
	o := s.begin(r, st, "CONTINUE_ROLLBACK", 1).takeOver(st.stuck)
	st.stuck = nil
	o.enter(updateRollbackInProgress, "User Initiated")
	o.undo("User Initiated", skipped)
	return nil
}

func (s *CloudFormation) cancelUpdateStack(r *core.Request, st *stack) error {
	if st.status != updateInProgress {
		return core.ValidationError("CancelUpdateStack cannot be called from current stack status")
	}
	update := st.running
	o := s.begin(r, st, "UPDATE_STACK", 1).takeOver(update)
	o.origin, o.changeSet, st.lastOperations = update.origin, update.changeSet, []*origin{update.origin}
	if s.Behavior.RollbackCarriesCancelToken {
		o.origin = &origin{update.id, update.kind, r.Call.Token, update.principal}
	}
	o.cancelJobs()
	o.rollBackUpdate("User Initiated")
	return nil
}

// takeOver gives o what it needs to roll back another operation's update.
func (o *operation) takeOver(update *operation) *operation {
	o.jobs, o.previous, o.previousImports = update.jobs, update.previous, update.previousImports
	o.retainExceptOnCreate = update.retainExceptOnCreate
	return o
}
