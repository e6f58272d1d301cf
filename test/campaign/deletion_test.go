package campaign

import (
	"slices"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

var forever = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// protection says until when a deletion that begins is under a Guardrail. There are two bounds, since the hour of
// grace starts somewhere between the first reconcile without the Guardrail and the first whose status is stored.
type protection struct{ atLeast, atMost time.Time }

func (p *protection) seen(protected bool, now time.Time) {
	if protected {
		p.atMost = forever
	} else if p.atLeast.Equal(forever) {
		p.atLeast = now.Add(time.Hour)
	}
}

func (p *protection) recorded(protected bool, now time.Time) {
	if protected {
		p.atLeast = forever
	} else if p.atMost.Equal(forever) {
		// Status keeps whole seconds.
		p.atMost = now.Add(time.Hour + time.Second)
	}
}

// recordProtection allows for an object that is not Ready and so may still run an override, which can hold data.
func (w *world) recordProtection(obj *object.Object) {
	protected := w.current.guardrails.protect(obj.Kind)
	if protected || w.current.began.ready || !w.current.guardrails.protect(stateful) {
		w.current.subject.protection.recorded(protected, w.now)
	}
}

// deletionPlan is what a plan was about when status first showed it.
type deletionPlan struct {
	uid, stackID string
	updates      int
}

// planFor leaves out the updates that only switch protectsDeletion off, as they are part of the deletion.
func (w *world) planFor(obj *object.Object, st *sandbox.Stack) deletionPlan {
	plan := deletionPlan{uid: string(obj.UID), stackID: st.ID}
	for _, e := range st.Events {
		if e.PhysicalID == st.ID && e.Status == "UPDATE_IN_PROGRESS" && !w.unlocks[e.Token] {
			plan.updates++
		}
	}
	return plan
}

// notePlan takes in the plan of a status as it is stored.
func (w *world) notePlan(obj *object.Object) {
	s, plan := w.current.subject, obj.Status.Plan
	if plan == nil || slices.Contains(s.planIDs, plan.ID) {
		return
	}
	s.planIDs = append(s.planIDs, plan.ID)
	if st := w.stackIn(stack.LocationOf(obj.Status.Target), obj.Status.StackID); plan.Deletion && st != nil {
		s.deletionPlans[plan.ID] = w.planFor(obj, st)
	}
}

func completed(st *sandbox.Stack) bool {
	return slices.ContainsFunc(st.Events, func(e sandbox.Event) bool { return e.PhysicalID == st.ID && e.Status == "CREATE_COMPLETE" })
}

func takesUpdates(st *sandbox.Stack) bool {
	return slices.Contains([]string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"}, st.Status)
}

func (w *world) checkDelete(c call, st *sandbox.Stack, raced bool) {
	s, obj := w.current.subject, w.current.authority
	want := specOf(obj)
	w.require(!w.awaited(s) || !completed(st) && !obj.Deleting(), movesSafely, "DeleteStack for %s", s.key)
	emptyShell := s.imported != nil && len(st.Resources) == 0
	w.require(!completed(st) || emptyShell || obj.Deleting() && !want.retains() && (s.owns(st) || w.outOfPatience(st) && w.current.misled), "nothing is destroyed unasked", "DeleteStack of the working stack of %s", s.key)
	if !obj.Deleting() {
		return
	}
	w.checkDeletionApproved(c, st, raced)
	w.checkOrder(obj)
	w.checkKeptOnDelete(st, raced)
	const promise = "protectsDeletion holds the deletion"
	w.require(!want.Locked || st.Status == "ROLLBACK_COMPLETE" || raced, promise, "DeleteStack in %s while %s is locked", st.Status, s.key)
	// An update that touches a resource which is gone can never succeed.
	cannotUnlock := slices.ContainsFunc(st.Events, func(e sandbox.Event) bool {
		return w.unlocks[e.Token] && e.Status == "UPDATE_FAILED" && slices.Contains(w.vanished[st.ID], e.LogicalID) && strings.Contains(e.Reason, "NotFound")
	})
	w.require(running(st).locked != "true" || !takesUpdates(st) || cannotUnlock || raced, promise, "DeleteStack before the stack of %s is unlocked", s.key)
}

// checkUnlock judges the update that comes before the deletion of a locked stack.
func (w *world) checkUnlock(c call, st *sandbox.Stack, raced bool) {
	obj := w.current.authority
	want := specOf(obj)
	w.require(obj.Deleting() && !want.retains() && !want.Locked, "nothing happens unasked", "the stack of %s is unlocked", obj.Key())
	w.require(c.content() == content{locked: "false"} && !c.Has("Tags"), "only the current spec is sent", "unlocking also sends %v", c.content())
	w.checkDeletionApproved(c, st, raced)
	w.unlocks[c.token()] = true
	w.tally["unlocked"]++
}

func (w *world) checkDeletionApproved(c call, st *sandbox.Stack, raced bool) {
	s, obj := w.current.subject, w.current.authority
	byPolicy := specOf(obj).Stack.DeletionPolicy == v1alpha1.DeletionApprove
	if !byPolicy && !w.current.guardrails.protect(s.key.Kind) && !obj.DeletionTimestamp.Time.Before(s.protection.atLeast) {
		if !s.protection.atLeast.IsZero() {
			w.tally["deleted after the grace"]++
		}
		return
	}
	// A create can complete between the read and the call, and there is no conditional delete.
	if w.current.sawStatus == "CREATE_IN_PROGRESS" {
		s.deletedInCreate = st.ID
	}
	if !completed(st) || s.deletedInCreate == st.ID && (st.Status == "DELETE_FAILED" || w.current.sawStatus == "CREATE_IN_PROGRESS") {
		w.tally["deleted as never completed"]++
		return
	}
	id, due := obj.Annotations[v1alpha1.AnnotationApprove], w.planFor(obj, st)
	approved := s.deletionPlans[id]
	if raced {
		due.updates = approved.updates
	}
	w.require(approved == due, "no protected stack is deleted without approval of that plan", "%s of %+v, but the approval %q is for %+v", c.action, due, id, approved)
	w.tally["deletion approved"]++
}

// noteHeldDeletion counts the reasons for which a deletion waits after a reconcile.
func (w *world) noteHeldDeletion(obj *object.Object) {
	s, reason, id := w.current.subject, readiness(obj).Reason, obj.Annotations[v1alpha1.AnnotationApprove]
	if reason == v1alpha1.ReasonWaitingForDependents && w.awaitsReferrer(s.key) {
		w.tally["held by a deleting referrer"]++
	}
	if plan := obj.Status.Plan; reason != v1alpha1.ReasonAwaitingApproval || plan == nil || !plan.Deletion || plan.ID == id {
		return
	}
	switch {
	case specOf(obj).Stack.DeletionPolicy == v1alpha1.DeletionApprove:
		w.tally["held by the policy"]++
	case w.current.guardrails.protect(s.key.Kind):
		w.tally["held by a Guardrail"]++
	default:
		w.tally["held by the grace"]++
	}
	if s.deletionPlans[id] != (deletionPlan{}) {
		w.tally["stale approval"]++
	} else if id != "" {
		w.tally["wrong approval"]++
	}
}

// referent returns the object that a spec refers to, as the watch has delivered it; nil if there is none.
func (w *world) referent(want spec) *object.Object {
	return w.cluster.cached[want.source()]
}

// leadsTo reports whether a chain of references goes from one object to another.
func (w *world) leadsTo(from, to object.Key) bool {
	obj := w.cluster.cached[from]
	for range w.subjects {
		if obj == nil {
			return false
		}
		if obj = w.referent(specOf(obj)); obj != nil && obj.Key() == to {
			return true
		}
	}
	return false
}

// referrers returns the objects that refer to one, as the watch has delivered them.
func (w *world) referrers(key object.Key) []*object.Object {
	return slices.DeleteFunc(w.cluster.all(), func(other *object.Object) bool { return specOf(other).source() != key })
}

func (w *world) checkOrder(obj *object.Object) {
	const promise = "a stack outlasts those of its deleting referrers"
	for _, other := range w.referrers(obj.Key()) {
		switch {
		case !other.Deleting():
			w.require(w.now.Sub(obj.DeletionTimestamp.Time) >= 10*time.Second, promise, "%s has not waited ten seconds for %s", obj.Key(), other.Key())
			w.tally["deleted under a referrer"]++
		case w.leadsTo(obj.Key(), other.Key()):
			w.tally["deleted in a cycle"]++
		default:
			w.require(len(w.owned(w.subjectOf(other.Key()))) == 0 || specOf(other).retains(), promise, "%s goes before %s", obj.Key(), other.Key())
		}
	}
}

// awaitsReferrer reports whether a deleting object refers to this one, outside a cycle.
func (w *world) awaitsReferrer(key object.Key) bool {
	return slices.ContainsFunc(w.referrers(key), func(other *object.Object) bool { return other.Deleting() && !w.leadsTo(key, other.Key()) })
}

// unlockByHand does in the console what no client can do for a stack that takes no update.
func (w *world) unlockByHand() {
	for _, st := range w.aws.Stacks() {
		if data := st.Resources["Data"]; st.Status == "DELETE_FAILED" && data.Properties["DeletionProtection"] == "true" {
			err := w.aws.Drift(st.ID, "Data", map[string]any{"DeletionProtection": false})
			// One that has vanished needs no unlocking.
			if err != nil && !strings.Contains(err.Error(), "has no resource") {
				check(err)
			}
		}
	}
}
