package controller

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// rollout hands out the turns of --rollout-outdated. All that it must not forget is in the objects' attempts.
type rollout struct {
	mu                       sync.Mutex
	running, failed, waiting sets.Set[object.Key]
}

func (r *rollout) lock() (unlock func()) {
	r.mu.Lock()
	if r.running == nil {
		r.running, r.failed, r.waiting = sets.New[object.Key](), sets.New[object.Key](), sets.New[object.Key]()
	}
	return r.mu.Unlock
}

// Resume learns the rollout's state from all objects. It must precede the first pass, or a restart would
// forget that the rollout has halted.
func (r *Reconciler) Resume(objects []*object.Object) {
	for _, obj := range objects {
		r.noteRollout(obj.Key(), &obj.Status, false)
	}
}

// admitRollout takes a turn if one is free.
func (p *pass) admitRollout() bool {
	r := &p.rollout
	defer r.lock()()
	if r.failed.Len() > 0 || r.running.Len() >= p.RolloutOutdated {
		return false
	}
	r.running.Insert(p.obj.Key())
	return true
}

// haltedBy returns the object whose failure halts the rollout, or "".
func (r *rollout) haltedBy() (name string) {
	defer r.lock()()
	for key := range r.failed {
		if name == "" || key.String() < name {
			name = key.String()
		}
	}
	return name
}

// noteRollout records how an object stands after a pass, and wakes those that this concerns. status is nil
// for an object that is gone.
func (r *Reconciler) noteRollout(key object.Key, status *v1alpha1.ObjectStatus, waiting bool) {
	if r.RolloutOutdated == 0 {
		return
	}
	for _, next := range r.rollout.note(key, status, waiting, r.RolloutOutdated) {
		r.Wake(next)
	}
}

func (r *rollout) note(key object.Key, status *v1alpha1.ObjectStatus, waiting bool, limit int) (wake []object.Key) {
	defer r.lock()()
	wasHalted, wasWaiting, wasRunning := r.failed.Len() > 0, r.waiting.Has(key), r.running.Has(key)
	r.running.Delete(key)
	r.failed.Delete(key)
	r.waiting.Delete(key)
	rolling := status != nil && status.Attempt != nil && status.Attempt.Purpose == v1alpha1.PurposeRollout
	switch {
	case rolling && (status.Attempt.State == v1alpha1.AttemptFailed || status.Attempt.Failures > 0):
		r.failed.Insert(key)
	case rolling && status.Plan == nil:
		// A plan that waits for approval gives up its turn.
		r.running.Insert(key)
	case waiting:
		r.waiting.Insert(key)
	}
	halted := r.failed.Len() > 0
	if halted != wasHalted {
		// Each says in its condition whether the rollout has halted.
		return r.waiting.UnsortedList()
	}
	for next := range r.waiting {
		if halted || len(wake) >= limit-r.running.Len() || !wasWaiting && !wasRunning && !waiting {
			break
		}
		wake = append(wake, next)
	}
	return wake
}
