package campaign

import (
	"context"
	"slices"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// update is the latest that AWS has accepted from the operator for a subject.
type update struct {
	token, stackID string
	// began is the start of the reconcile that sent it, and inputs the subject's count of new inputs then.
	began  time.Time
	inputs int
	// retry is the value of the annotation that cannot be asking for this update again.
	retry     string
	cancelled bool
	// retryWhenTold is that annotation's value when status first told of a cancel.
	retryWhenTold string
	// harmful is true once one of its nodes has failed to join in time.
	harmful bool
	// late is true if a former leader sent it.
	late bool
	// tampered is the subject's count after an outsider's cancel, and zero after the operator's.
	tampered int
}

// runs reports whether it is this update that the stack is busy with.
func (u update) runs(st *sandbox.Stack) bool {
	for _, e := range slices.Backward(st.Events) {
		if e.PhysicalID == st.ID && e.Status == "UPDATE_IN_PROGRESS" {
			return st.Status == e.Status && e.Token == u.token
		}
	}
	return false
}

func (w *world) cancel(s *subject) {
	if obj := w.cluster.stored[s.key]; obj != nil {
		s.cancelAsked = true
		w.cluster.annotate(obj, v1alpha1.AnnotationCancel, w.cluster.nextVersion())
	}
}

func (w *world) cancelFromOutside(s *subject) {
	st := w.stack(s)
	if st == nil {
		return
	}
	before := s.tampered
	w.tamper(s, st.ID, func(c *cloud.Client, call stack.Call) error { return c.CancelUpdateStack(context.Background(), call) })
	if s.tampered != before && s.update.runs(st) {
		s.cancelAsked, s.update.cancelled, s.update.tampered = true, true, s.tampered
		if obj := w.cluster.stored[s.key]; obj != nil {
			s.update.retry = obj.Annotations[v1alpha1.AnnotationRetry]
			if tellsOfCancel(obj) {
				// Status told of the operator's own cancel first, so a retry since then counts.
				s.update.retry = s.update.retryWhenTold
			}
		}
		w.tally["cancelled by an outsider"]++
	}
}

func tellsOfCancel(obj *object.Object) bool {
	return obj.Status.Attempt != nil && obj.Status.Attempt.CancelledBy != ""
}

// noteCancelTold takes in a status as it is stored.
func (w *world) noteCancelTold(obj *object.Object) {
	if tellsOfCancel(obj) && !tellsOfCancel(w.current.authority) {
		w.current.subject.update.retryWhenTold = obj.Annotations[v1alpha1.AnnotationRetry]
	}
}

// noteUpdate takes in an update that AWS has accepted.
func (w *world) noteUpdate(c call) {
	s, annotations := w.current.subject, w.current.authority.Annotations
	s.update = update{
		token: c.token(), stackID: w.stackIn(c.at, c.Get("StackName")).ID, began: w.current.began.at, inputs: w.current.began.inputs,
		retry: annotations[v1alpha1.AnnotationRetry],
	}
	// A cancel that was there before the update has found none running.
	if value := annotations[v1alpha1.AnnotationCancel]; value != "" {
		s.spentCancel = value
		w.tally["update after a used-up cancel"]++
	}
}

// checkCancel judges a CancelUpdateStack. One that finds no update is refused, and does no harm.
func (w *world) checkCancel(st *sandbox.Stack, raced bool) {
	s, obj := w.current.subject, w.current.authority
	if w.current.cancels = s.update.runs(st); st.Status != "UPDATE_IN_PROGRESS" {
		return
	}
	value := obj.Annotations[v1alpha1.AnnotationCancel]
	if value != "" && value != s.spentCancel {
		w.tally["cancelled by the annotation"]++
		return
	}
	if s.update.harmful && (w.current.cancels || raced) {
		s.cancelAsked = true
		w.tally["cancelled for a node"]++
		return
	}
	timeout, _ := time.ParseDuration(specOf(obj).Stack.Timeout)
	w.require(timeout > 0 || value == "", "a used-up cancel cancels nothing later", "%s has cancelled with the value %s", s.key, value)
	w.require(timeout > 0 && (raced || w.current.cancels && w.now.Sub(s.update.began) >= timeout), "nothing happens unasked",
		"%s has cancelled an update that is not its own, or not overdue", s.key)
	w.tally["cancelled by the timeout"]++
}

// noteCancel takes in a cancel that AWS has accepted from the operator.
func (w *world) noteCancel() {
	if s := w.current.subject; w.current.cancels {
		// A retry from before the cancel was meant to get the update going, not to undo the cancel.
		s.update.cancelled, s.update.retry = true, w.current.authority.Annotations[v1alpha1.AnnotationRetry]
	}
}

// noteSpentCancel runs after a reconcile that went well, on an object that was current.
func (w *world) noteSpentCancel() {
	s, value := w.current.subject, w.current.began.cancel
	if w.current.looked && !w.current.misled && !w.current.steppedBack && (w.current.sawStatus != "UPDATE_IN_PROGRESS" || w.current.cancels && s.update.cancelled) && value != "" {
		s.spentCancel = value
	}
}

// checkNotCancelled judges a call that plans or sends an update.
func (w *world) checkNotCancelled(c call, st *sandbox.Stack) {
	s := w.current.subject
	u := s.update
	if !u.cancelled || u.stackID != st.ID {
		return
	}
	// The events tell of an outsider's cancel only while it is the last operation.
	hidden := u.tampered != 0 && u.tampered != s.tampered
	asked := s.inputs != u.inputs || w.current.authority.Annotations[v1alpha1.AnnotationRetry] != u.retry
	w.require(asked || hidden, "a cancelled digest is not sent again unasked", "%s for %s, with no edit or retry since", c.action, s.key)
	w.tally["sent again when asked"]++
}
