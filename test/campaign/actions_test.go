package campaign

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// action is something that a user, an outsider or bad luck does. One that does not apply does nothing.
type action struct {
	name   string
	weight int
	// betweenReconciles marks what cannot happen inside a reconcile, or what no client could guard against there.
	betweenReconciles bool
	do                func(w *world, s *subject, by int)
}

func pick[T any](by int, choices ...T) T { return choices[by%len(choices)] }

func editing(change func(s *spec, by int)) func(*world, *subject, int) {
	return func(w *world, s *subject, by int) { w.edit(s, func(next *spec) { change(next, by) }) }
}

var actions = []action{
	{"nothing", 1, false, func(*world, *subject, int) {}},

	{"create", 2, false, func(w *world, s *subject, by int) { w.create(s, by%4 != 3) }},
	{"resize", 8, false, editing(func(s *spec, by int) { s.Size = pick(by, 2, 3, 1, 4, 2, 3, 1, poison) })},
	{"replace", 4, false, editing(func(s *spec, by int) { s.Flavor = pick(by, "mint", "plain", "lime") })},
	{"toggle extra", 1, false, editing(func(s *spec, _ int) { s.Extra = !s.Extra })},
	{"note", 1, false, editing(func(s *spec, by int) { s.Note = strconv.Itoa(by) })},
	{"tag", 2, false, editing(func(s *spec, by int) {
		s.Stack.Tags = pick(by, map[string]string{"team": "a"}, map[string]string{"team": "b"}, nil)
	})},
	{"use secret", 1, false, func(w *world, s *subject, by int) {
		if takesSecret(s.key.Kind) {
			w.edit(s, func(next *spec) {
				dependsOn := next.Stack.DependsOn
				next.read(by%2 == 0, next.reference())
				next.Stack.DependsOn = dependsOn
			})
		}
	}},
	{"approval", 2, false, editing(func(s *spec, by int) {
		s.Stack.Approval = pick(by, v1alpha1.ApprovalAlways, v1alpha1.ApprovalNever, v1alpha1.ApprovalDestructive, "")
	})},
	{"retain", 1, false, editing(func(s *spec, by int) {
		s.Stack.DeletionPolicy = pick(by, v1alpha1.DeletionRetain, v1alpha1.DeletionRetain, "")
	})},
	{"suspend", 1, false, editing(func(s *spec, by int) { s.Stack.Suspend = !s.Stack.Suspend && by%2 == 0 })},
	{"adopt", 1, false, editing(func(s *spec, _ int) { s.Stack.Adopt = !s.Stack.Adopt })},
	{"publish", 1, false, editing(func(s *spec, by int) {
		s.Stack.Publish = &v1alpha1.Publish{ConfigMap: &v1alpha1.PublishData{Name: "env-" + strconv.Itoa(by)}}
	})},
	{"revert", 5, false, func(w *world, s *subject, _ int) {
		if earlier, ok := s.specs[int64(len(s.specs))-1]; ok {
			// The region is immutable.
			w.edit(s, func(next *spec) { earlier.Stack.Region = next.Stack.Region; *next = earlier })
		}
	}},
	{"approve", 4, false, func(w *world, s *subject, _ int) { w.approve(s) }},
	{"retry", 1, false, func(w *world, s *subject, _ int) { w.retry(s) }},
	{"delete", 3, false, func(w *world, s *subject, _ int) { w.delete(s) }},
	{"restore", 2, true, (*world).restore},
	{"rewind", 1, true, (*world).rewind},
	{"secret", 3, false, func(w *world, _ *subject, by int) {
		if w.allowMoreTries(); by%8 == 7 {
			w.cluster.setSecret(nil)
		} else {
			w.cluster.rotateSecret()
		}
	}},
	{"move namespace", 1, false, func(w *world, _ *subject, by int) { w.cluster.setRegion(pick(by, regions[1], regions[0])) }},

	{"outside update", 2, false, (*world).updateFromOutside},
	{"outside delete", 1, false, func(w *world, s *subject, _ int) { w.deleteFromOutside(s) }},
	{"usurp", 1, false, (*world).usurp},
	{"hand over", 1, true, func(w *world, s *subject, _ int) { w.updateFromOutside(s, -1) }},

	{"fail resource", 5, false, (*world).failResource},
	{"fail calls", 2, false, func(w *world, _ *subject, by int) {
		effect := pick(by, sandbox.Throttle, sandbox.ServerError, sandbox.Deny, sandbox.ExpiredToken)
		only := pick(by/4, "", "Describe*", "*Stack", "*ChangeSet")
		w.spoiled = true
		w.aws.FailCalls(sandbox.CallFault{Service: "cloudformation", Action: only, Effect: effect, Times: 1 + by%7})
	}},
	{"step back", 4, false, (*world).stepBack},
	{"slow AWS", 1, false, func(w *world, _ *subject, by int) { w.slowDown(pick(by, 4*tick, tick, 12*tick)) }},
	{"spoil mail", 2, false, func(w *world, _ *subject, by int) {
		w.mail.loss, w.mail.echo, w.mail.delay = pick(by, 1, 0.5, 0, 0), pick(by/4, 0, 0.4), pick(by/8, 0, 0.5)
	}},
	{"echo", 1, false, func(w *world, _ *subject, by int) { w.mail.repeat(8+by, by%4 != 1) }},
	{"freeze cache", 2, false, func(w *world, _ *subject, by int) {
		w.cluster.frozenUntil = w.now.Add(pick(by, 2*tick, 15*tick, 90*tick))
	}},
	{"restart", 2, true, func(w *world, _ *subject, by int) { w.stop(pick(by, 0, 0, 15*tick, 2*time.Minute)) }},
	{"upgrade", 1, true, func(w *world, _ *subject, by int) {
		w.allowMoreTries()
		if by%2 == 0 {
			w.edition = secondEdition
		} else {
			w.defaultTags = map[string]string{"release": strconv.Itoa(by)}
		}
		w.stop(0)
	}},
}

func (w *world) do(d deed) {
	w.actions[d.action].do(w, w.subjects[d.who], d.by)
	w.mail.collect()
}

func (w *world) stop(downtime time.Duration) {
	if w.operator != nil {
		w.operator.stop()
	}
	w.operator, w.restartAt = nil, w.now.Add(downtime)
}

func (w *world) allowMoreTries() {
	for _, s := range w.subjects {
		s.tries = 0
	}
}

// create applies the subject's last manifest, unless the object exists. adopt only matters to the heir.
func (w *world) create(s *subject, adopt bool) {
	if w.cluster.stored[s.key] != nil {
		return
	}
	if s == w.subjects[taker] && s.specs == nil {
		w.rename(s)
	}
	w.findStrays(s)
	if s.last.Stack.Name != "" && s.specs == nil {
		s.last.Stack.Adopt = adopt
		w.plant(s, map[string]string{"team": "legacy"})
	}
	for _, st := range w.owned(s) {
		// Whoever brings an object back to its stack has to say where that is.
		s.last.Stack.Region, s.left = st.Region, st.ID
		s.group.restored(false)
	}
	w.forgetImport(s)
	s.specs, s.worked, s.remade, s.protection = map[int64]spec{}, false, false, protection{}
	s.found, s.dependenciesMet = found{true, true}, false
	meta := metav1.ObjectMeta{Namespace: namespace, Name: s.key.Name, UID: types.UID(w.cluster.nextVersion())}
	w.apply(s, object.Object{Kind: s.key.Kind, ObjectMeta: meta}, s.last)
}

func (w *world) apply(s *subject, obj object.Object, next spec) {
	obj.Generation++
	s.group.done = s.group.done && next.Group == s.last.Group
	obj.Spec, obj.Options = must(json.Marshal(next)), next.Stack
	s.specs[obj.Generation], s.last, s.tries = next, next, 0
	s.inputs, s.cancelAsked = s.inputs+1, s.cancelAsked || next.Stack.Timeout != ""
	w.cluster.put(obj)
}

// edit changes the spec, and creates the object if there is none.
func (w *world) edit(s *subject, change func(*spec)) {
	w.create(s, true)
	obj, next := w.cluster.stored[s.key], s.last
	if change(&next); string(must(json.Marshal(next))) != string(obj.Spec) {
		w.apply(s, *obj, next)
	}
}

func (w *world) approve(s *subject) {
	if obj := w.cluster.stored[s.key]; obj != nil && obj.Status.Plan != nil {
		s.imported.allow(!obj.Status.Plan.Deletion, slices.ContainsFunc(obj.Status.Plan.Changes, v1alpha1.PlanChange.Destructive))
		w.cluster.annotate(obj, v1alpha1.AnnotationApprove, obj.Status.Plan.ID)
	}
}

func (w *world) retry(s *subject) {
	if obj := w.cluster.stored[s.key]; obj != nil {
		s.retried, s.tries = s.retried || obj.ReadyReason() == v1alpha1.ReasonStackLost, 0
		s.retriedStaleReads = s.retriedStaleReads || obj.ReadyReason() == v1alpha1.ReasonAWSUnavailable && s.staleInARow >= patience
		w.cluster.annotate(obj, v1alpha1.AnnotationRetry, w.cluster.nextVersion())
	}
}

func (w *world) delete(s *subject) {
	if obj := w.cluster.stored[s.key]; obj != nil && !obj.Deleting() {
		if s.imported != nil {
			s.imported.deletedEarly = !s.worked
		}
		next := *obj
		next.DeletionTimestamp = &metav1.Time{Time: w.now}
		w.apply(s, next, s.last)
		s.forgotten++
	}
}

func (w *world) failResource(s *subject, by int) {
	w.spoiled = true
	for _, phase := range pick(by, []sandbox.Phase{""}, []sandbox.Phase{"", sandbox.OnRollback}, []sandbox.Phase{""}, []sandbox.Phase{sandbox.OnDelete}) {
		w.aws.Fail(sandbox.Failure{Stack: s.stackName, On: phase, Times: pick(by/4, 1, 1, 2, 5), Reason: echo})
	}
	if by == 14 {
		w.mayBeInvalid = true
		w.aws.FailValidation(sandbox.ValidationFailure{Stack: s.stackName, Check: "ResourceExistenceCheck", Times: 1})
	}
}
