package campaign

import (
	"slices"
	"time"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// themes are the actions that one history draws from. With all of them in every history, few would meet.
var themes = [][]action{
	actions, actions, actions, actions,
	slices.Concat(actions, guardrailActions),
	slices.Concat(actions, deletionActions),
	slices.Concat(actions, cancelActions),
	allActions,
}

var allActions = slices.Concat(actions, guardrailActions, deletionActions, cancelActions)

var guardrailActions = []action{
	{"limit", 20, false, func(w *world, _ *subject, by int) { w.cluster.applyGuardrail(pick(by, limits...)) }},
	{"drop a Guardrail", 6, false, func(w *world, _ *subject, by int) {
		if all := w.cluster.guardrails; len(all) > 0 {
			w.cluster.setGuardrails(slices.Delete(slices.Clone(all), by%len(all), by%len(all)+1))
		}
	}},
	{"refer", 4, false, (*world).refer},
}

var deletionActions = []action{
	{"protect", 10, false, func(w *world, _ *subject, by int) { w.cluster.applyGuardrail(pick(by, protections...)) }},
	{"relabel", 2, true, func(w *world, _ *subject, by int) { w.cluster.setLabels(pick(by, nil, production)) }},
	{"prune", 6, true, func(w *world, s *subject, by int) {
		w.cluster.setGuardrails(nil)
		w.run(pick(by, 0, 59*time.Minute, 61*time.Minute, tick))
		w.delete(s)
	}},
	{"policy", 6, false, editing(func(s *spec, by int) {
		s.Stack.DeletionPolicy = pick(by, v1alpha1.DeletionApprove, v1alpha1.DeletionApprove, v1alpha1.DeletionApprove, "")
	})},
	{"lock", 6, false, editing(func(s *spec, _ int) { s.Locked = !s.Locked })},
	{"refer", 8, false, (*world).refer},
	{"delete all", 8, false, func(w *world, s *subject, by int) {
		w.delete(s)
		for i := range w.subjects {
			w.delete(w.subjects[(i+by)%len(w.subjects)])
		}
	}},
	{"answer", 14, false, (*world).answer},
}

var cancelActions = []action{
	{"cancel", 8, false, func(w *world, s *subject, _ int) { w.cancel(s) }},
	{"outside cancel", 4, false, func(w *world, s *subject, _ int) { w.cancelFromOutside(s) }},
	{"timeout", 6, false, editing(func(s *spec, by int) { s.Stack.Timeout = pick(by, "10s", "2s", "1m", "") })},
	{"hang", 16, true, (*world).hang},
	{"retry", 4, false, func(w *world, s *subject, _ int) { w.retry(s) }},
}

// refer has the subject read another's output, or the other way round, or neither. Both objects are created.
func (w *world) refer(s *subject, by int) {
	other := w.subjects[(slices.Index(w.subjects, s)+1+by/8)%len(w.subjects)]
	if by%2 == 1 {
		s, other = other, s
	}
	ref := &v1alpha1.OutputRef{Kind: other.key.Kind, Name: other.key.Name, Output: "size"}
	if by%8 == 6 {
		ref = nil
	}
	w.create(other, true)
	w.edit(s, func(next *spec) { next.read(next.usesSecret(), ref) })
}

// answer is what a user does, rightly or not, about a plan.
func (w *world) answer(s *subject, by int) {
	obj := w.cluster.stored[s.key]
	if obj == nil {
		return
	}
	approveLatest := func(ids []string, back int) {
		if len(ids) > back {
			w.cluster.annotate(obj, v1alpha1.AnnotationApprove, ids[len(ids)-1-back])
		}
	}
	switch by % 8 {
	case 0:
		w.approve(s)
	case 1:
		w.cluster.annotate(obj, v1alpha1.AnnotationApprove, "true")
	case 2:
		approveLatest(w.subjects[(slices.Index(w.subjects, s)+1+by/8)%len(w.subjects)].planIDs, 0)
	case 3:
		approveLatest(s.planIDs, 1)
	case 4:
		// This may be the plan of an earlier object of that name.
		approveLatest(s.planIDs, 0)
	case 5:
		w.updateFromOutside(s, by/8)
		w.approve(s)
	default:
		if obj.Deleting() {
			w.edit(s, func(next *spec) { next.Stack.DeletionPolicy = v1alpha1.DeletionRetain })
		}
	}
}

// hang starts a slow update, which somebody or the timeout then cancels.
func (w *world) hang(s *subject, by int) {
	w.slowDown(30 * tick)
	w.edit(s, func(next *spec) {
		if next.Size = next.Size%4 + 1; by%4 == 2 {
			next.Stack.Timeout = "10s"
		}
	})
	w.run(pick(by/4, 8*tick, 8*tick, tick/10, 29*tick))
	w.slowDown(tick)
	switch by % 4 {
	case 0:
		w.cancel(s)
	case 1:
		w.cancelFromOutside(s)
	case 3:
		w.retry(s)
		w.run(tick)
		w.cancel(s)
	}
}
