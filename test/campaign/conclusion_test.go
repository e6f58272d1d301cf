package campaign

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// conclude stops the faults. The operator must then come to rest with a true account of each object, and get
// every object to its spec once the user has done what the status asks for.
func (w *world) conclude() {
	w.logf("the faults stop")
	w.trap, w.restartAt, w.cluster.frozenUntil = nil, w.now, w.now
	w.mail.loss, w.mail.echo, w.mail.delay = 0, 0, 0
	w.calmAWS()
	for _, s := range w.subjects {
		w.rival.stopAdopting(s.key)
	}
	if w.former != nil {
		w.run(w.former.thawAt.Sub(w.now) + tick)
	}
	for round, helped := 0, true; helped; round++ {
		// An edit that fails takes four approvals and a correction, and a spec can hold several.
		w.require(round < 20, "everything converges", "the user has followed the status %d times", round)
		w.comeToRest()
		// All are judged before any is helped, since one's obstacle can be another's state.
		var remedies []func()
		for _, s := range w.subjects {
			if remedy := w.judge(s); remedy != nil {
				remedies = append(remedies, remedy)
			}
		}
		for _, remedy := range remedies {
			remedy()
		}
		helped = len(remedies) > 0
		if w.cluster.secret == nil {
			w.do(deed{action: "secret"})
		}
	}
	w.judgeRollout()
	w.logf("the operator restarts")
	before, tampered := w.activity, w.tamperings()
	w.stop(0)
	w.run(time.Minute)
	// Another cluster's retry can fall into this minute.
	w.require(w.activity == before || w.tamperings() != tampered, "an object at rest costs nothing", "a restart made %d calls and writes", w.activity-before)
	if len(w.cluster.guardrails) > 0 {
		w.checkGuardrailIsFree()
	}
}

func (w *world) tamperings() (sum int) {
	for _, s := range w.subjects {
		sum += s.tampered
	}
	return sum
}

// comeToRest runs until a whole sync period has passed with nothing but the sweep.
func (w *world) comeToRest() {
	w.run(time.Minute)
	for period := 0; ; period++ {
		w.require(period < 12, "the operator comes to rest", "it is still at work after %d sync periods", period)
		before := w.activity
		w.unlockByHand()
		if w.run(syncPeriod + tick); w.activity == before && w.onlyDriftChecksAreDue() && !w.awsAtWork() {
			return
		}
	}
}

var (
	// deletionObstacles are the reasons that a deleting object may rest at.
	deletionObstacles = []string{
		v1alpha1.ReasonSuspended, v1alpha1.ReasonAwaitingApproval, v1alpha1.ReasonDeletionProtected, v1alpha1.ReasonWaitingForDependents,
		v1alpha1.ReasonCancelled,
	}
	// planKeepers are the reasons under which a change set may yet be run.
	planKeepers = []string{
		v1alpha1.ReasonSuspended, v1alpha1.ReasonAwaitingApproval, v1alpha1.ReasonWaitingForInput, v1alpha1.ReasonReferenceCycle,
		v1alpha1.ReasonGuardrailViolated, v1alpha1.ReasonTemplateChanged,
	}
)

// judge checks what an object at rest says against the truth. If it asks the user for something, the remedy
// does that.
func (w *world) judge(s *subject) (remedy func()) {
	obj, st, owned := w.cluster.stored[s.key], w.stack(s), w.owned(s)
	w.require(len(owned) <= 1, "an object has at most one stack", "%s has %d", s.key, len(owned))
	w.checkSize(s)
	w.rival.judge(s)
	if obj == nil {
		w.require(len(owned) == 0 || owned[0].ID == s.left, "no stack is orphaned", "%s is gone, and its stack is not", s.key)
		return nil
	}
	want, ready := specOf(obj), readiness(obj)
	w.logf("%s rests at %s", s.key.Name, ready.Reason)
	truthful := func(holds bool) {
		w.require(holds, "everything converges", "%s rests at %s for no good reason: %s", s.key, ready.Reason, ready.Message)
	}
	truthful(obj.Status.ObservedGeneration == obj.Generation && (!obj.Deleting() || slices.Contains(deletionObstacles, ready.Reason)))
	if s.owns(st) && !obj.Deleting() && !slices.Contains(planKeepers, ready.Reason) {
		w.require(len(st.ChangeSets) <= w.strandedOn(s), "change sets do not pile up", "%s has %d left over", s.key, len(st.ChangeSets))
	}
	in := w.inputsOf(s)
	in.password = w.cluster.password()
	edit := func(change func(*spec)) func() { return func() { w.edit(s, change) } }
	retry := func() { w.retry(s) }
	if obj.Status.ViolatedGuardrails != nil || ready.Reason == v1alpha1.ReasonGuardrailViolated {
		truthful(w.breaches(obj) && meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionStalled))
		return func() { w.cluster.setGuardrails(nil) }
	}
	dropReference := edit(func(next *spec) { next.read(next.usesSecret(), nil) })
	switch ready.Reason {
	case v1alpha1.ReasonApplied:
		w.requireApplied(obj, want, in)
		w.judgeDrift(obj, st)
		w.judgeGroup(obj, st)
		return nil
	case v1alpha1.ReasonNotOwned:
		if want.Stack.AdoptFrom != nil && obj.Status.Target.StackName != s.stackName {
			// A stranger has the name that this object would have had without the move.
			st = w.stackIn(w.place(s), obj.Status.Target.StackName)
		}
		truthful(st != nil && !s.owns(st) && !w.mayAdopt(want, st))
		return nil
	case v1alpha1.ReasonTemplateChanged:
		// It has lost its slot, and the object that halts the rollout has a remedy of its own.
		truthful(conditionOf(obj, v1alpha1.ConditionOutdated).Reason == v1alpha1.ReasonRolloutHalted)
		return func() {}
	case v1alpha1.ReasonSuspended:
		truthful(want.Stack.Suspend)
		return edit(func(next *spec) { next.Stack.Suspend = false })
	case v1alpha1.ReasonWaitingForInput:
		if want.usesSecret() && w.cluster.secret == nil {
			// conclude puts the Secret back.
			return func() {}
		}
		if want.Stack.AdoptFrom != nil {
			return w.judgeMove(s, st, truthful)
		}
		dependency := w.referent(want)
		truthful(want.reference() != nil && in.peer == "" || want.Stack.DependsOn != nil && (dependency == nil || !dependency.Ready() || dependency.Deleting()))
		w.judgeMissingSource(obj, st)
		return dropReference
	case v1alpha1.ReasonReferenceCycle:
		truthful(w.leadsTo(s.key, s.key))
		return dropReference
	case v1alpha1.ReasonAwaitingApproval:
		plan := obj.Status.Plan
		truthful(st != nil && plan != nil && plan.ID != obj.Annotations[v1alpha1.AnnotationApprove] && plan.Deletion == obj.Deleting())
		if obj.Deleting() {
			truthful(want.Stack.DeletionPolicy == v1alpha1.DeletionApprove || obj.DeletionTimestamp.Time.Before(s.protection.atMost) || s.imported != nil && s.imported.deletedEarly)
			// DELETE_FAILED does not show what the stack was before.
			truthful(completed(st) || st.Status == "DELETE_FAILED")
		} else {
			truthful(s.planDeleted || slices.ContainsFunc(st.ChangeSets, func(set sandbox.ChangeSet) bool { return strings.HasSuffix(set.Name, plan.ID) }))
		}
		return func() { w.approve(s) }
	case v1alpha1.ReasonDeletionProtected:
		truthful(obj.Deleting() && want.Locked)
		return edit(func(next *spec) { next.Locked = false })
	case v1alpha1.ReasonWaitingForDependents:
		// The referrer has an obstacle of its own.
		truthful(obj.Deleting() && w.awaitsReferrer(s.key))
		return func() {}
	case v1alpha1.ReasonCancelled:
		truthful(s.cancelAsked && meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionStalled))
		return func() {
			w.edit(s, func(next *spec) { next.Stack.Timeout, next.Node.ImageID = "", "" })
			retry()
		}
	case v1alpha1.ReasonImportFailed:
		return w.judgeFailedImport(s, st, truthful)
	case v1alpha1.ReasonInvalidInput:
		// An outsider has replaced the imported resource.
		truthful(want.Stack.Import != nil && st != nil && st.Resources["Data"].PhysicalID != s.imported.PhysicalID && s.imported.mayDelete)
		return edit(func(next *spec) { next.Stack.Import = nil })
	case v1alpha1.ReasonInvalidTarget:
		truthful(w.cluster.serviceRole != "" && accountOf(w.cluster.serviceRole) != w.place(s).Account)
		return func() { w.setTenancy(tenancy{}) }
	case v1alpha1.ReasonInputRejected:
		truthful(w.mayBeInvalid && w.readings.ValidationRefusesCall)
		return retry
	case v1alpha1.ReasonStackLost:
		if truthful(!s.owns(st) && s.tampered > 0); want.Stack.AdoptFrom != nil {
			return func() { w.delete(s) }
		}
		return retry
	case v1alpha1.ReasonStackFailed:
		truthful(st != nil && strings.HasSuffix(st.Status, "_FAILED"))
		return func() { w.delete(s) }
	case v1alpha1.ReasonCreateFailed, v1alpha1.ReasonUpdateFailed, v1alpha1.ReasonRollbackFailed, v1alpha1.ReasonPlanFailed:
		// An update that nobody asked for by an edit gets one try only.
		spent := obj.Status.Attempt.Failures >= 4 || obj.Status.Attempt.Purpose == v1alpha1.PurposeRollout
		truthful(spent && meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionStalled))
		if st != nil && len(w.vanished[st.ID]) > 0 && obj.Status.Attempt.Purpose != v1alpha1.PurposeRepair {
			// CloudFormation cannot update a resource that is gone.
			return func() { w.delete(s) }
		}
		if want.Node.ImageID == badImage {
			return edit(func(next *spec) { next.Node.ImageID = "" })
		}
		if want.Size == poison {
			return edit(func(next *spec) { next.Size = 1 })
		}
		return retry
	}
	truthful(false)
	return nil
}
