package campaign

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// maxReconciles is several times what the longest history needs.
const maxReconciles = 3000

func (w *world) beginReconcile(s *subject) {
	w.reconciles++
	w.require(w.reconciles <= maxReconciles, "there is no tight loop", "%d reconciles", w.reconciles)
	w.logf("  reconcile of %s", s.key.Name)
	w.current = reconcile{subject: s, authority: w.cluster.stored[s.key]}
	w.current.began.tampered = s.tampered
	if obj := w.cluster.stored[s.key]; obj != nil && obj == w.cluster.cached[s.key] {
		w.current.began.generation = obj.Generation
	}
}

func (w *world) endReconcile(err error) {
	if err != nil {
		w.logf("    error: %v", err)
		w.checkSecrecy("an error", err.Error())
	} else if obj := w.cluster.stored[w.current.subject.key]; obj != nil && obj.Generation == w.current.began.generation {
		w.checkPublished(obj)
	}
	w.current = reconcile{}
}

func (w *world) checkSecrecy(where, text string) {
	w.require(!strings.Contains(text, marker), "secrets stay secret", "%s has one: %s", where, text)
}

func readiness(obj *object.Object) *metav1.Condition {
	return cmp.Or(meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady), &metav1.Condition{})
}

// checkStatus judges a status as it is stored.
func (w *world) checkStatus(obj *object.Object) {
	s, ready := w.current.subject, readiness(obj)
	w.logf("    status: %s %s, attempt %s: %s", obj.Status.ResourceStatus, ready.Reason, attemptText{obj.Status.Attempt}, ready.Message)
	w.tally[ready.Reason]++
	if ready.Status != metav1.ConditionTrue {
		return
	}
	s.worked, s.backup = true, cmp.Or(s.backup, &obj.Status)
	s.retried = obj.Annotations[v1alpha1.AnnotationRetry] != obj.Status.HandledRetry
	if w.current.looked {
		s.remade = false
		s.known = w.current.sawTampering
	}
	// An outside change that the operator has not read yet cannot be held against it.
	if s.known == s.tampered {
		w.requireApplied(obj, s.specs[obj.Status.ObservedGeneration].content(w.current.password, w.edition))
	}
}

type attemptText struct{ *v1alpha1.Attempt }

func (a attemptText) String() string {
	if a.Attempt == nil {
		return "none"
	}
	return string(a.Operation) + "/" + string(a.State) + "/" + strconv.Itoa(int(a.Failures))
}

func (w *world) requireApplied(obj *object.Object, want content) {
	const promise = "Ready means that the stack equals the spec"
	st := w.stackIn(obj.Status.Target.Region, obj.Status.StackID)
	w.require(st != nil && st.Tags["ClusterName"] == clusterName, promise, "%s has no stack of its own", obj.Key())
	w.require(slices.Contains([]string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"}, st.Status), promise, "the stack is %s", st.Status)
	if meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionOutdated) || readiness(obj).Reason == v1alpha1.ReasonSuspended {
		want.edition = running(st).edition
	}
	w.require(running(st) == want, promise, "%s runs %v, not %v", obj.Key(), running(st), want)
	w.require(obj.Status.Outputs["size"] == want.size, promise, "%s has the outputs %v", obj.Key(), obj.Status.Outputs)
}

// checkPublished runs after a reconcile that went well, whatever the stack is doing.
func (w *world) checkPublished(obj *object.Object) {
	want, published := specOf(obj), w.cluster.published[obj.Key()]
	if w.current.lostWrite || obj.Deleting() || want.Stack.Suspend || want.usesSecret() && w.current.password == "" || obj.Status.NotOwned ||
		len(obj.Status.Outputs) == 0 || obj.Status.ObservedGeneration != obj.Generation {
		return
	}
	name := obj.Name
	if want.Stack.Publish != nil {
		name = want.Stack.Publish.ConfigMap.Name
	}
	w.require(len(published) == 1 && published[0].Name == name && published[0].Data["size"] == obj.Status.Outputs["size"],
		"publishing waits for no update", "%s has published %v, not %v as %s", obj.Key(), published, obj.Status.Outputs, name)
}

// checkRelease judges the removal of the finalizer.
func (w *world) checkRelease(obj *object.Object) {
	s, want := w.current.subject, specOf(obj)
	w.logf("    released")
	w.tally["released"]++
	w.require(obj.Deleting() && !want.Stack.Suspend, "nothing happens unasked", "%s lost its finalizer", s.key)
	for _, st := range w.owned(s) {
		w.require(want.retains(), "no stack is orphaned", "%s is gone, and its stack is %s", s.key, st.Status)
	}
	// Another's stack may turn out to be ours after all, if the update that took it rolls back.
	if st := w.stack(s); st != nil {
		s.left = st.ID
	}
}

// conclude stops the faults. The operator must then come to rest with a true account of each object, and get
// every object to its spec once the user has done what the status asks for.
func (w *world) conclude() {
	w.logf("the faults stop")
	w.trap, w.restartAt, w.cluster.frozenUntil = nil, w.now, w.now
	w.mail.loss, w.mail.echo, w.mail.delay = 0, 0, 0
	w.calmAWS()
	for round, helped := 0, true; helped; round++ {
		w.require(round < 8, "everything converges", "the user has followed the status %d times", round)
		w.comeToRest()
		helped = false
		for _, s := range w.subjects {
			helped = w.judge(s) || helped
		}
		if w.cluster.secret == nil {
			w.do(deed{action: "secret"})
		}
	}
	w.logf("the operator restarts")
	before := w.activity
	w.stop(0)
	w.run(time.Minute)
	w.require(w.activity == before, "an object at rest costs nothing", "a restart made %d calls and writes", w.activity-before)
}

// comeToRest runs until a whole sync period has passed with nothing but the sweep.
func (w *world) comeToRest() {
	w.run(time.Minute)
	for period := 0; ; period++ {
		w.require(period < 12, "the operator comes to rest", "it is still at work after %d sync periods", period)
		before := w.activity
		if w.run(syncPeriod + tick); w.activity == before && w.operator.controller.Len() == 0 && !w.awsAtWork() {
			return
		}
	}
}

// judge checks what an object at rest says against the truth. If it asks the user for something, judge does
// that and returns true.
func (w *world) judge(s *subject) (helped bool) {
	obj, st, owned := w.cluster.stored[s.key], w.stack(s), w.owned(s)
	w.require(len(owned) <= 1, "an object has at most one stack", "%s has %d", s.key, len(owned))
	if obj == nil {
		w.require(len(owned) == 0 || owned[0].ID == s.left, "no stack is orphaned", "%s is gone, and its stack is not", s.key)
		return false
	}
	want, ready := specOf(obj), readiness(obj)
	w.logf("%s rests at %s", s.key.Name, ready.Reason)
	truthful := func(holds bool) {
		w.require(holds, "everything converges", "%s rests at %s for no good reason: %s", s.key, ready.Reason, ready.Message)
	}
	truthful(obj.Status.ObservedGeneration == obj.Generation && (!obj.Deleting() || want.Stack.Suspend))
	if s.owns(st) && !want.Stack.Suspend && ready.Reason != v1alpha1.ReasonAwaitingApproval && ready.Reason != v1alpha1.ReasonWaitingForInput {
		w.require(len(st.ChangeSets) <= s.forgotten, "change sets do not pile up", "%s has %d left over", s.key, len(st.ChangeSets))
	}
	switch ready.Reason {
	case v1alpha1.ReasonApplied:
		w.requireApplied(obj, want.content(w.cluster.password(), w.edition))
		return false
	case v1alpha1.ReasonNotOwned:
		truthful(st != nil && !s.owns(st) && (!want.Stack.Adopt || st.Tags["ClusterName"] != ""))
		return false
	case v1alpha1.ReasonSuspended:
		truthful(want.Stack.Suspend)
		w.edit(s, func(next *spec) { next.Stack.Suspend = false })
	case v1alpha1.ReasonWaitingForInput:
		truthful(want.usesSecret() && w.cluster.secret == nil)
	case v1alpha1.ReasonAwaitingApproval:
		truthful(st != nil && obj.Status.Plan != nil && obj.Status.Plan.ID != obj.Annotations[v1alpha1.AnnotationApprove] &&
			slices.ContainsFunc(st.ChangeSets, func(set sandbox.ChangeSet) bool { return strings.HasSuffix(set.Name, obj.Status.Plan.ID) }))
		w.approve(s)
	case v1alpha1.ReasonStackLost:
		truthful(!s.owns(st) && s.tampered > 0)
		w.retry(s)
	case v1alpha1.ReasonStackFailed:
		truthful(st != nil && strings.HasSuffix(st.Status, "_FAILED"))
		w.delete(s)
	case v1alpha1.ReasonCreateFailed, v1alpha1.ReasonUpdateFailed, v1alpha1.ReasonRollbackFailed, v1alpha1.ReasonPlanFailed:
		// An update that nobody asked for by an edit gets one try only.
		spent := obj.Status.Attempt.Failures >= 4 || obj.Status.Attempt.Purpose == v1alpha1.PurposeRollout
		truthful(spent && meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionStalled))
		if want.Size == poison {
			w.edit(s, func(next *spec) { next.Size = 1 })
		} else {
			w.retry(s)
		}
	default:
		truthful(false)
	}
	return true
}
