package resource

import (
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// noteRecreateRequest reports whether a retry has come while status said StackLost of this stack. It remembers that, as a
// denied create or a missing input may take StackLost's place before the stack is made again.
func (r *Reconciler) noteRecreateRequest(in request) bool {
	key, status := in.obj.Key(), &in.obj.Status
	if reportsLoss(status) && in.retryPending(status) {
		r.states.update(key, func(state *objectState) { state.recreateStackID = status.StackID })
		return true
	}
	if r.previewing() {
		// A preview cannot know what the operator remembers, and had better show a create that may come.
		return in.retryPending(status) && stack.Recorded(status) == nil
	}
	return status.StackID != "" && r.states.get(key).recreateStackID == status.StackID
}

// forgetRecreateRequest forgets the request once its retry is handled or the stack is found again, so that it does not
// stand for a later loss.
func (r *Reconciler) forgetRecreateRequest(in request, stored *object.Object) {
	if in.recreateLost && (!in.retryPending(&stored.Status) || stack.Recorded(&stored.Status) != nil) {
		r.states.update(in.obj.Key(), func(state *objectState) { state.recreateStackID = "" })
	}
}

// retryPrecedesLoss reports whether a retry has come during the reconcile that is about to write StackLost. Once
// that was written, the retry would pass for its answer.
func retryPrecedesLoss(before, after *object.Object, status *v1alpha1.ObjectStatus) bool {
	return reportsLoss(status) && before.Annotations[v1alpha1.AnnotationRetry] != after.Annotations[v1alpha1.AnnotationRetry]
}

func reportsLoss(status *v1alpha1.ObjectStatus) bool {
	return object.ReadyReasonOf(status) == v1alpha1.ReasonStackLost
}
