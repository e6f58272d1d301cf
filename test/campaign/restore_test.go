package campaign

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

var restoreTheme = theme{
	name: "restores", weight: 2, actions: slices.Concat(actions, restoreActions),
	effects: []string{"restored with status", "restored without status", "restored from before a change", "restored with an attempt", "restored with a plan"},
	corners: map[string]corner{
		"the backup is from before an edit": {"restored from before a change", []step{then("create", 1, 0), then("back up", 1, 0), then("resize", 1, 0), then("recover", 1, 0)}},
		"the backup is from the middle of an update": {"restored with an attempt", []step{
			then("create", 1, 0), at("resize", 1, 0, tick/10), then("back up", 1, 0), then("resize", 1, 1), then("recover", 1, 1),
		}},
		"the backup has an approved plan": {"restored with a plan", []step{
			then("create", 0, 0), then("replace", 0, 0), at("approve", 0, 0, 0), at("back up", 0, 0, 0), then("recover", 0, 0),
		}},
		"the whole cluster comes back without status": {"restored without status", []step{
			then("create", 0, 0), then("create", 1, 0), then("back up", 0, 0), then("replace", 0, 0), then("approve", 0, 0), then("recover", 0, 14),
		}},
	},
}

var restoreActions = []action{
	{"back up", 10, false, func(w *world, _ *subject, _ int) { w.backUp() }},
	{"recover", 12, true, (*world).recover},
}

// saved is an object in a backup, with what the observer knew of it then.
type saved struct {
	obj                     *object.Object
	worked, retried, remade bool
}

func (w *world) backUp() {
	for _, s := range w.subjects {
		if obj := w.cluster.stored[s.key]; obj != nil && !obj.Deleting() {
			s.saved = saved{obj, s.worked, s.retried, s.remade}
		}
	}
}

// recover puts one object or all back from the last backup, under new UIDs, as a backup tool does.
func (w *world) recover(one *subject, by int) {
	if one.saved.obj == nil {
		w.backUp()
	}
	for _, s := range w.subjects {
		if s.saved.obj != nil && (s == one || by/8 == 1) {
			w.recoverOne(s, by/2%4 != 3)
		}
	}
	if by%2 == 0 {
		w.restartOnCurrentCache()
	}
}

func (w *world) recoverOne(s *subject, withStatus bool) {
	old, target := s.saved.obj, s.saved.obj.Status.Target
	if target == nil {
		return
	}
	for _, st := range w.owned(s) {
		// A stack that was made elsewhere since the backup is for the administrator to find.
		if placeOf(&st) != stack.LocationOf(target) {
			return
		}
		s.left = st.ID
		w.count("restored from before a change", running(&st).size != specOf(old).content(inputs{}, "").size)
	}
	if slices.ContainsFunc(s.strays, func(id string) bool { return w.stackIn(stack.LocationOf(target), id) != nil }) {
		return
	}
	s.forgotten, s.answerUntil, s.last = s.forgotten+1, w.now, specOf(old)
	if w.cluster.remove(s.key); !withStatus {
		w.tally["restored without status"]++
		w.create(s, true)
		return
	}
	w.tally["restored with status"]++
	w.count("restored with an attempt", old.Status.Attempt != nil)
	w.count("restored with a plan", old.Status.Plan != nil)
	sent := s.update
	s.specs, s.found, s.update, s.spentCancel, s.dependenciesMet = map[int64]spec{}, found{}, update{}, "", true
	if attempt := old.Status.Attempt; attempt != nil && attempt.Token == sent.token {
		// The update that status records is still the object's own, to cancel when it is overdue.
		s.update = update{token: sent.token, stackID: sent.stackID, began: sent.began, inputs: sent.inputs, harmful: sent.harmful}
	}
	s.worked, s.retried, s.remade = s.saved.worked, s.saved.retried, s.saved.remade || len(w.owned(s)) > 0
	// Like an outsider's change, what has happened since is only held against the operator once it has looked.
	s.protection, s.tampered = protection{atMost: forever}, s.tampered+1
	s.group.restored(true)
	meta := metav1.ObjectMeta{
		Namespace: namespace, Name: s.key.Name, UID: types.UID(w.cluster.nextVersion()), Annotations: old.Annotations, Finalizers: []string{v1alpha1.Finalizer},
	}
	w.apply(s, object.Object{Kind: s.key.Kind, ObjectMeta: meta, Status: *old.Status.DeepCopy()}, s.last)
}

func (w *world) restartOnCurrentCache() {
	w.cluster.frozenUntil = w.now
	w.cluster.deliver(func(change, rails) {})
	w.stop(0)
}

// restore applies the manifest to an empty cluster: the object is a new one, without status or finalizer.
func (w *world) restore(s *subject, by int) {
	if w.cluster.stored[s.key] == nil {
		return
	}
	s.forgotten, s.answerUntil = s.forgotten+1, w.now
	w.cluster.remove(s.key)
	w.tally["restored without status"]++
	w.create(s, true)
	if by%2 == 0 {
		w.restartOnCurrentCache()
	}
}

// rewind puts back the status from a backup of an earlier object of that name, whose stack is gone.
func (w *world) rewind(s *subject, _ int) {
	obj := w.cluster.stored[s.key]
	if obj == nil || obj.Deleting() || s.backup == nil || stack.LocationOf(s.backup.Target) != w.place(s) || w.stackIn(w.place(s), s.backup.StackID) != nil {
		return
	}
	next := *obj
	next.Status, next.Finalizers = *s.backup.DeepCopy(), []string{v1alpha1.Finalizer}
	// The spec and the annotations stay, so what status says of them must not go back: a handled retry would be new.
	next.Status.ObservedGeneration, next.Status.HandledRetry, next.Status.HandledCancel = 0, obj.Status.HandledRetry, obj.Status.HandledCancel
	// What protects the stack, and what was cancelled, are only known from status.
	s.protection, s.inputs = protection{atMost: forever}, s.inputs+1
	w.cluster.put(next)
	w.tally["rewound"]++
	s.found = found{}
	s.remade = len(w.owned(s)) > 0
	// Like an outsider's change, this is only held against the operator once it has looked.
	s.tampered, s.forgotten, s.tries, s.answerUntil = s.tampered+1, s.forgotten+1, 0, w.now
	s.dependenciesMet = true
	s.group.restored(true)
	w.restartOnCurrentCache()
}
