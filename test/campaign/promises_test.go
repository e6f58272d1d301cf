package campaign

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// maxReconciles is several times what the longest history needs.
const maxReconciles = 3000

// countReconcile counts those of every process.
func (w *world) countReconcile() {
	w.reconciles++
	w.require(w.reconciles <= maxReconciles, "there is no tight loop", "%d reconciles", w.reconciles)
}

func (w *world) beginReconcile(s *subject) {
	w.logf("  reconcile of %s", s.key.Name)
	w.current = reconcile{subject: s, authority: w.cluster.stored[s.key], inputs: w.inputsOf(s)}
	if w.current.peer != s.peer {
		s.peer, s.inputs, s.tries = w.current.peer, s.inputs+1, 0
	}
	began := &w.current.began
	began.at, began.tampered, began.inputs, began.giverGone = w.now, s.tampered, s.inputs, w.cluster.stored[w.subjects[giver].key] == nil
	if obj := w.cluster.stored[s.key]; obj != nil && obj == w.cluster.cached[s.key] {
		began.generation, began.cancel = obj.Generation, obj.Annotations[v1alpha1.AnnotationCancel]
	}
	if obj := w.cluster.stored[s.key]; obj != nil && !obj.Status.NotOwned && obj.Status.ResourceStatus != "DELETE_COMPLETE" {
		began.ownStack = obj.Status.StackID
	}
	began.ready = w.cluster.cached[s.key] != nil && w.cluster.cached[s.key].Ready()
	w.noteDependencies(s)
	s.protection.seen(w.current.guardrails.protect(s.key.Kind), w.now)
}

// inputsOf returns those that come from the operator's cache.
func (w *world) inputsOf(s *subject) inputs {
	return inputs{guardrails: w.guardrailsOf(s), peer: w.peerOf(s.last)}
}

// peerOf returns the output that a spec refers to; empty if there is none to be had.
func (w *world) peerOf(want spec) string {
	if referent := w.referent(want); want.reference() != nil && referent != nil && !referent.Deleting() {
		return referent.Status.Outputs["size"]
	}
	return ""
}

func (w *world) endReconcile(err error) {
	if err != nil {
		w.logf("    error: %v", err)
		w.checkSecrecy("an error", err.Error())
	} else if obj := w.cluster.stored[w.current.subject.key]; obj != nil && obj.Generation == w.current.began.generation {
		w.checkPublished(obj)
		if !w.current.lostWrite {
			w.recordProtection(obj)
			w.noteSpentCancel()
			w.noteHeldDeletion(obj)
		}
	}
	w.current = reconcile{}
}

func (w *world) checkSecrecy(where, text string) {
	w.require(!strings.Contains(text, marker), "secrets stay secret", "%s has one: %s", where, text)
}

func conditionOf(obj *object.Object, kind string) *metav1.Condition {
	return cmp.Or(meta.FindStatusCondition(obj.Status.Conditions, kind), &metav1.Condition{})
}

func readiness(obj *object.Object) *metav1.Condition {
	return conditionOf(obj, v1alpha1.ConditionReady)
}

// checkStatus judges a status as it is stored.
func (w *world) checkStatus(obj *object.Object) {
	s, ready := w.current.subject, readiness(obj)
	w.logf("    status: %s %s, attempt %s: %s", obj.Status.ResourceStatus, ready.Reason, attemptText{obj.Status.Attempt}, ready.Message)
	w.tally[ready.Reason]++
	w.recordProtection(obj)
	w.notePlan(obj)
	w.checkTarget(obj)
	w.noteSlot(obj)
	w.noteCancelTold(obj)
	w.noteRequestedSize(obj)
	w.checkMovesForward(obj)
	if ready.Status != metav1.ConditionTrue {
		return
	}
	s.worked, s.backup = true, cmp.Or(s.backup, &obj.Status)
	s.retried = s.retried && obj.Annotations[v1alpha1.AnnotationRetry] != obj.Status.HandledRetry
	if w.current.looked {
		s.remade = false
		s.known = w.current.sawTampering
	}
	w.noteSettled(obj)
	// An outside change that the operator has not read yet cannot be held against it.
	if s.known == s.tampered {
		w.requireApplied(obj, s.specs[obj.Status.ObservedGeneration], w.current.inputs)
	}
}

type attemptText struct{ *v1alpha1.Attempt }

func (a attemptText) String() string {
	if a.Attempt == nil {
		return "none"
	}
	return string(a.Operation) + "/" + string(a.State) + "/" + strconv.Itoa(int(a.Failures))
}

func (w *world) requireApplied(obj *object.Object, applied spec, in inputs) {
	const promise = "Ready means that the stack equals the spec"
	in.peer = w.peerOf(applied)
	want := applied.content(in, w.edition)
	st := w.stackIn(stack.LocationOf(obj.Status.Target), obj.Status.StackID)
	w.require(st != nil && st.Tags["ClusterName"] == clusterName, promise, "%s has no stack of its own", obj.Key())
	w.require(takesUpdates(st), promise, "the stack is %s", st.Status)
	w.checkKeptEnds(obj, applied)
	want = w.subjectOf(obj.Key()).withFoundImage(withKept(want, obj, st), running(st))
	if meta.IsStatusConditionTrue(obj.Status.Conditions, v1alpha1.ConditionOutdated) || readiness(obj).Reason == v1alpha1.ReasonSuspended {
		want.edition = running(st).edition
		// A Guardrail's tag comes and goes with the next update.
		_, keepsTeam := keptBy(obj)
		if team := running(st).team; keepsTeam || team == applied.Stack.Tags["team"] || slices.Contains(forcedTeams, team) {
			want.team = team
		}
	}
	w.require(running(st) == want, promise, "%s runs %v, not %v", obj.Key(), running(st), want)
	w.require(obj.Status.Outputs["size"] == want.size, promise, "%s has the outputs %v", obj.Key(), obj.Status.Outputs)
}

// checkPublished runs after a reconcile that went well, whatever the stack is doing.
func (w *world) checkPublished(obj *object.Object) {
	if (w.raced() || w.current.steppedBack || w.lag > 0) && w.operator.reconciler.Refreshing(obj.Key()) {
		// A stale read ends a reconcile as a failed one does, and the next is due.
		return
	}
	want, published := specOf(obj), w.cluster.published[obj.Key()]
	if w.current.lostWrite || obj.Deleting() || want.Stack.Suspend || want.usesSecret() && w.current.password == "" || obj.Status.NotOwned ||
		want.reference() != nil && w.current.peer == "" || w.leadsTo(obj.Key(), obj.Key()) ||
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
	if plan := obj.Status.Plan; plan != nil && plan.Deletion && want.retains() {
		w.tally["retained during the wait"]++
	}
	w.require(obj.Deleting() && !want.Stack.Suspend, "nothing happens unasked", "%s lost its finalizer", s.key)
	for _, st := range w.owned(s) {
		w.count("left for the taker", w.awaited(s))
		w.require(want.retains() || w.awaited(s), "no stack is orphaned", "%s is gone, and its stack is %s", s.key, st.Status)
	}
	// Another's stack may turn out to be ours after all, if the update that took it rolls back.
	if st := w.stack(s); st != nil {
		s.left = st.ID
	}
}
