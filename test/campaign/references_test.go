package campaign

import (
	"slices"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	missingInputWaits = "a missing source unsets nothing, but a grant on it goes after a minute"
	keepsResource     = "what the model keeps outlives the stack"
)

var referenceTheme = theme{
	name: "references", weight: 2, kind: keeper, actions: slices.Concat(actions, referenceActions), who: []int{0, 1, 1, 0, 2}, alwaysOpens: true,
	effects: []string{"followed an output", "waited for a dependency", "held by a deleting referrer", "grant dropped", "kept on delete"},
	corners: map[string]corner{
		"an output changes":            {"followed an output", []step{then("refer", 0, 1), then("resize", 0, 0)}},
		"a source is deleted":          {v1alpha1.ReasonWaitingForInput, []step{then("refer", 0, 1), then("delete", 0, 0), then("resize", 1, 0)}},
		"a dependency comes later":     {"waited for a dependency", []step{then("depend", 1, 0), then("create", 0, 0), at("delete", 0, 0, 0), then("delete", 1, 0)}},
		"a granted source is deleted":  {"grant dropped", []step{then("grant", 1, 0), at("delete", 0, 0, 2*time.Minute)}},
		"it is back within the minute": {"followed an output", []step{then("grant", 1, 0), at("delete", 0, 0, 40*tick), then("resize", 0, 0)}},
		"it comes back in a cycle, and goes again": {"grant dropped", []step{
			then("grant", 1, 0), at("delete", 0, 0, 40*tick), then("refer", 1, 9), at("delete", 0, 0, 2*time.Minute),
		}},
		"it comes and goes unseen": {"grant dropped", []step{
			then("grant", 1, 0), at("delete", 0, 0, 2*time.Minute), at("create", 0, 0, 0), at("delete", 0, 0, 0), then("lock", 1, 0),
		}},
		"a resource is kept": {"kept on delete", []step{then("lock", 1, 0), then("delete", 1, 0), then("lock", 1, 0)}},
	},
}

var referenceActions = []action{
	{"refer", 8, false, (*world).refer},
	{"depend", 6, false, func(w *world, s *subject, by int) {
		other := w.subjects[(slices.Index(w.subjects, s)+2+by/8*2)%3]
		// An object that does not exist yet is created with the dependency.
		w.editOrCreate(s, func(next *spec) {
			next.read(next.usesSecret(), nil)
			next.Stack.DependsOn = []v1alpha1.Dependency{{Kind: other.key.Kind, Name: other.key.Name}}
		})
	}},
	{"grant", 6, false, func(w *world, _ *subject, _ int) {
		w.create(w.subjects[0], true)
		w.editOrCreate(w.subjects[1], func(next *spec) {
			next.read(false, nil)
			next.Grants = []string{w.subjects[0].key.Name}
		})
	}},
	{"delete source", 4, false, func(w *world, _ *subject, _ int) { w.delete(w.subjects[0]) }},
	{"delete all", 4, false, (*world).deleteAll},
	{"lock", 2, false, editing(func(s *spec, _ int) { s.Locked = !s.Locked })},
}

// refer has the subject read another's output, or the other way round, or neither. Both objects are created.
func (w *world) refer(s *subject, by int) {
	other := w.subjects[(slices.Index(w.subjects, s)+1+by/8)%3]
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

func (w *world) editOrCreate(s *subject, change func(*spec)) {
	if w.cluster.stored[s.key] == nil {
		change(&s.last)
	}
	w.edit(s, change)
}

// noteDependencies runs as a reconcile begins or reads its object. A first create may follow once the dependency has been seen Ready.
func (w *world) noteDependencies(s *subject) {
	// A source that comes and goes between two reconciles of its reader has not been back.
	if source := w.subjects[0]; s == w.subjects[1] && w.cluster.cached[source.key] != nil {
		source.goneSince = time.Time{}
	}
	for _, obj := range []*object.Object{w.cluster.stored[s.key], w.cluster.cached[s.key]} {
		if obj == nil {
			continue
		}
		dependency := w.referent(specOf(obj))
		met := obj.Options.DependsOn == nil || dependency != nil && dependency.Ready() && !dependency.Deleting()
		s.dependenciesMet = s.dependenciesMet || met || obj.Status.StackID != ""
	}
	w.count("waited for a dependency", !s.dependenciesMet && w.cluster.stored[s.key] != nil)
}

// checkSources judges a call that sends the spec. st is nil for a create.
func (w *world) checkSources(c call, sent content, st *sandbox.Stack) {
	s, want := w.current.subject, specOf(w.current.authority)
	switch {
	case want.reference() == nil:
	case sent.peer != "":
		w.count("followed an output", st != nil && running(st).peer != "" && running(st).peer != sent.peer)
	default:
		since := w.subjects[0].goneSince
		w.require(want.Grants != nil && !since.IsZero() && w.current.began.at.Sub(since) >= time.Minute, missingInputWaits, "%s of %v for %s", c.action, sent, s.key)
		w.tally["grant dropped"]++
	}
}

// judgeMissingSource runs for an object that rests at WaitingForInput.
func (w *world) judgeMissingSource(obj *object.Object, st *sandbox.Stack) {
	s, want := w.subjectOf(obj.Key()), specOf(obj)
	if want.Grants != nil && w.referent(want) == nil && len(obj.Status.FoundSources) > 0 && s.owns(st) && takesUpdates(st) {
		w.require(running(st).peer == "", missingInputWaits, "%s still has its grant", s.key)
	}
}

// checkRetaining judges the update that marks what the model keeps. It applies no edit.
func (w *world) checkRetaining(c call, st *sandbox.Stack, raced bool) {
	obj, sent, due := w.current.authority, c.content(), running(st)
	want := specOf(obj)
	w.require(!want.retains() && !want.Locked, "nothing happens unasked", "the stack of %s is prepared for its deletion", obj.Key())
	due.locked = "false"
	w.require(sent == due || raced, "only the current spec is sent", "keeping a resource changes %v to %v", due, sent)
	w.checkDeletionApproved(c, st, raced)
	w.unlocks[c.token()] = true
}

// checkKeptOnDelete judges a DeleteStack. The operator gives up on keeping only if AWS has made it fail.
func (w *world) checkKeptOnDelete(st *sandbox.Stack, raced bool) {
	s := w.current.subject
	if s.key.Kind != keeper || running(st).extra != "true" || !takesUpdates(st) || raced || w.current.sawStatus != st.Status {
		return
	}
	kept := strings.Contains(st.Template, "Retain")
	w.require(kept || w.spoiled && s.warnedOfLoss, keepsResource, "DeleteStack for %s", s.key)
	w.count("kept on delete", kept)
}
