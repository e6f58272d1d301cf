package campaign

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	outdatedStays  = "an outdated stack is left alone until it is asked for"
	rolloutIsPaced = "a rollout keeps to its slots, and halts at a failure"
)

var threeObjects = []step{at("create", 0, 0, 0), at("create", 1, 0, 0), then("create", 2, 0), then("approve", 2, 0)}

var rolloutTheme = theme{
	name: "rollouts", weight: 2, actions: slices.Concat(actions, rolloutActions), who: []int{0, 1, 2}, alwaysOpens: true,
	effects: []string{"rolled out", "waited for a slot", v1alpha1.ReasonRolloutHalted, "left outdated"},
	corners: map[string]corner{
		"one at a time":         {"waited for a slot", slices.Concat(threeObjects, []step{at("slow AWS", 0, 2, 0), at("roll out", 0, 0, 4*tick)})},
		"two at a time":         {"rolled out", slices.Concat(threeObjects, []step{at("slow AWS", 0, 2, 0), at("roll out", 0, 1, 4*tick)})},
		"a restart in between":  {"waited for a slot", slices.Concat(threeObjects, []step{at("slow AWS", 0, 2, 0), at("roll out", 0, 0, 20*tick), at("restart", 0, 0, tick)})},
		"the plans all replace": {"approved", slices.Concat(threeObjects, []step{at("roll out", 0, 6, 4*tick)})},
		"a failure halts it, also after a restart": {v1alpha1.ReasonRolloutHalted, slices.Concat(threeObjects, []step{
			at("fail resource", 0, 0, 0), at("fail resource", 2, 0, 0), then("roll out", 0, 0), at("restart", 0, 0, 7*time.Minute),
		})},
		"the stack whose update failed is handed over": {"rolled out", slices.Concat(threeObjects, []step{
			at("fail resource", 2, 0, 0), then("roll out", 0, 0), then("hand over", 2, 0),
		})},
		"no rollout is asked for": {"left outdated", slices.Concat(threeObjects, []step{then("patch models", 0, 0)})},
	},
}

var rolloutActions = []action{
	{"roll out", 10, true, func(w *world, _ *subject, by int) {
		w.slots = cmp.Or(w.slots, 1+by%2)
		w.upgrade(pick(by/2, w.edition.patched(), w.edition.patched(), w.edition.patched(), secondEdition))
	}},
	{"patch models", 2, true, func(w *world, _ *subject, _ int) { w.upgrade(w.edition.patched()) }},
}

func (w *world) upgrade(to edition) {
	w.allowMoreTries()
	w.edition = to
	w.stop(0)
}

// reasons counts all that can ask for an update of a subject's stack.
type reasons struct {
	inputs, tampered, forgotten int
	retry, stackID              string
}

// noteSettled takes in a Ready status. Until there is a new reason, only a rollout or a repair may update the stack.
func (w *world) noteSettled(obj *object.Object) {
	s := w.current.subject
	if s.rolling = false; readiness(obj).Reason == v1alpha1.ReasonApplied && w.current.began.generation == obj.Generation && s.known == s.tampered {
		s.settled = reasons{w.current.began.inputs, s.tampered, s.forgotten, obj.Status.HandledRetry, obj.Status.StackID}
	}
	if condition := conditionOf(obj, v1alpha1.ConditionOutdated); condition.Reason == v1alpha1.ReasonRolloutHalted {
		w.tally[condition.Reason]++
	} else if obj.Outdated() && w.slots > 0 {
		w.tally["waited for a slot"]++
	}
}

// checkRollout judges a call that plans or sends an update, if nobody has asked for that.
func (w *world) checkRollout(c call, st *sandbox.Stack) {
	s, obj := w.current.subject, w.current.authority
	unasked := s.settled == reasons{s.inputs, s.tampered, s.forgotten, obj.Annotations[v1alpha1.AnnotationRetry], st.ID}
	if !unasked || c.Has("DeploymentMode") || w.repairIn(c, st) != nil {
		return
	}
	if s.key.Kind == managedGroup && st.Parameters[managedSize] != "" {
		// This update hands the size to the autoscaler. If its reply is lost, another follows.
		s.settled = reasons{}
		return
	}
	w.require(w.slots > 0, outdatedStays, "%s for %s", c.action, s.key)
	// A plan that was shown runs as soon as it is approved, and a cache that lags at the start hides what the others do.
	begins := !s.rolling
	s.beganUnseen = w.operator.startedBehind || s.beganUnseen && !begins
	exempt := obj.Status.Plan != nil || c.approvedBy(obj) || s.beganUnseen
	if s.rolling = true; c.action != "CreateChangeSet" {
		// If the reply is lost, an ordinary update compares the stack with the spec again.
		s.rolloutToken, s.holdsSlot, s.settled = c.token(), !exempt, reasons{}
		w.tally["rolled out"]++
	}
	taken := 0
	for _, other := range w.subjects {
		theirs := w.cluster.stored[other.key]
		if exempt || other == s || theirs == nil || theirs.Deleting() || theirs.Status.NotOwned || theirs.Status.Attempt == nil || theirs.Status.Attempt.Token != other.rolloutToken {
			continue
		}
		w.require(!begins || theirs.Status.Attempt.State != v1alpha1.AttemptFailed, rolloutIsPaced, "%s begins, though the update of %s has failed", s.key, other.key)
		if running := w.stack(other); running != nil && other.update.runs(running) && other.holdsSlot && !theirs.Options.Suspend {
			taken++
		}
	}
	w.require(taken < w.slots, rolloutIsPaced, "%s for %s, though %d of %d slots are taken", c.action, s.key, taken, w.slots)
}

// noteSlot takes in a status. An object that waits for anything but its update gives up its slot.
func (w *world) noteSlot(obj *object.Object) {
	s, reason := w.current.subject, readiness(obj).Reason
	s.holdsSlot = s.holdsSlot && (reason == v1alpha1.ReasonPlanning || reason == v1alpha1.ReasonUpdating)
}

// judgeRollout runs once the user has nothing left to do.
func (w *world) judgeRollout() {
	for _, obj := range w.cluster.all() {
		if !obj.Outdated() || !obj.Ready() {
			continue
		}
		w.tally["left outdated"]++
		w.require(w.slots == 0 || w.breaches(obj), "a rollout ends", "%s is still outdated: %s", obj.Key(), conditionOf(obj, v1alpha1.ConditionOutdated).Message)
	}
}

func TestCornersIncludeALostReplyAtEveryPointOfARollout(t *testing.T) {
	for skip := range 12 {
		rollOut := step{trap{effect: fails, skip: skip}, deed{"roll out", 0, 0}, time.Minute}
		steps := []step{at("create", 0, 0, 0), then("create", 1, 0), at("slow AWS", 0, 2, 0), rollOut}
		if err := newWorld(history{steps: steps}).play(); err != nil {
			t.Fatal(err)
		}
	}
}
