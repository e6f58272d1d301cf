package campaign

import (
	"maps"
	"slices"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	importsSafely = "an imported resource is not changed or deleted without approval"
	movesSafely   = "a move keeps its stack and makes none"

	// The subjects of a move, by index.
	giver, taker = 1, 3
)

var importTheme = theme{
	name: "imports", weight: 2, actions: without(actions, "move namespace", "revert", "rewind"), who: []int{0}, alwaysOpens: true,
	effects: []string{"imported", "approved", v1alpha1.ReasonImportFailed}, corners: importStories,
}

var moveTheme = theme{
	name: "moves", weight: 2, actions: without(actions, "move namespace", "revert", "rewind", "adopt"), who: []int{giver, taker}, alwaysOpens: true,
	effects: []string{"moved", "left for the taker"}, corners: moveStories,
}

// importAction only opens a history.
var importAction = action{"import", 0, false, (*world).importDatabase}

// rename gives the taker the giver's manifest, with adoptFrom.
func (w *world) rename(s *subject) {
	s.last, s.stackName, s.forgotten = w.subjects[giver].last, w.subjects[giver].stackName, 1
	s.mayStepBack = w.subjects[giver].mayStepBack
	s.last.Stack.Adopt, s.last.Stack.AdoptFrom = true, &v1alpha1.ObjectRef{Name: w.subjects[giver].key.Name}
}

// imported is a resource that was there before its object, and what the user has since allowed.
type imported struct {
	sandbox.LiveResource
	mayChange, mayDelete bool
	// deletedEarly is true if the object was deleted before it had been Ready.
	deletedEarly bool
}

// importDatabase imports one that matches the spec, is larger, would be replaced, or does not exist.
func (w *world) importDatabase(s *subject, by int) {
	if s.specs != nil {
		return
	}
	s.imported = &imported{LiveResource: must(w.aws.CreateResource(sandbox.Scope{}, "AWS::RDS::DBInstance", map[string]any{
		"AllocatedStorage": pick(by, 1, 30, 1, 1), "DBName": pick(by, "plain", "plain", "mint", "plain"), "MasterUsername": string(w.edition), "DeletionProtection": false,
	}))}
	s.last.Stack.Approval = v1alpha1.ApprovalNever
	s.last.Stack.Import = []v1alpha1.ResourceImport{{Resource: "Data", ID: s.imported.Identifier + pick(by, "", "", "", "-typo")}}
	s.last.read(false, nil)
	w.create(s, true)
}

// checkImported goes by the resource alone, whatever the operator has called or recorded.
func (w *world) checkImported(s *subject) {
	made := s.imported
	if made == nil || made.mayDelete {
		return
	}
	if s.worked && !made.deletedEarly {
		// The import has ended, and from now on the resource is the spec's.
		made.allow(true, true)
		return
	}
	live, exists := w.aws.LiveResource(made.Type, made.Identifier)
	w.require(exists, importsSafely, "%s is gone", made.Identifier)
	w.require(made.mayChange || maps.Equal(live.Properties, made.Properties), importsSafely, "%s has %v, not %v", made.Identifier, live.Properties, made.Properties)
	if st := w.stack(s); st != nil && len(st.Resources) > 0 {
		w.require(st.Resources["Data"].PhysicalID == made.PhysicalID, importsSafely, "the stack has %v in place of %s", st.Resources, made.PhysicalID)
	}
}

// forgetImport runs for a new object, without status. Only a stack that is still importing can tell it of the import.
func (w *world) forgetImport(s *subject) {
	if s.imported == nil {
		return
	}
	s.imported.deletedEarly = false
	if st := w.stack(s); st != nil && len(st.Resources) > 0 && st.Parameters[stack.ImportParameter] == "" {
		s.imported.allow(true, true)
	}
}

func (i *imported) allow(change, deletion bool) {
	if i != nil {
		i.mayChange, i.mayDelete = i.mayChange || change, i.mayDelete || deletion
	}
}

// isImportStep reports whether a call leads up to an import, and so does not send the spec.
func (c call) isImportStep() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.Values)), func(v []string) bool { return v[0] == stack.ImportParameter })
}

// mayTake reports whether an object with that spec is due the stack of another, which is gone.
func (w *world) mayTake(want spec, st *sandbox.Stack) bool {
	from := w.subjects[giver]
	return want.Stack.AdoptFrom != nil && from.owns(st) && (w.cluster.stored[from.key] == nil || w.current.began.giverGone)
}

// awaited reports whether the operator has been told of an object that waits for the subject's stack.
func (w *world) awaited(s *subject) bool {
	obj := w.cluster.cached[w.subjects[taker].key]
	return s == w.subjects[giver] && obj != nil && obj.Options.AdoptFrom != nil && !obj.Deleting()
}

// judgeMove runs for a taker that rests at WaitingForInput.
func (w *world) judgeMove(s *subject, st *sandbox.Stack, truthful func(bool)) (remedy func()) {
	if from := w.subjects[giver]; w.cluster.stored[from.key] != nil {
		return func() { w.delete(from) }
	}
	truthful(st == nil || !completed(st) || !w.mayTake(s.last, st) && !s.owns(st))
	return nil
}

// judgeFailedImport runs for an object that rests at ImportFailed.
func (w *world) judgeFailedImport(s *subject, st *sandbox.Stack, truthful func(bool)) (remedy func()) {
	truthful(s.imported != nil && s.last.Stack.Import != nil)
	live, exists := w.aws.LiveResource(s.imported.Type, s.imported.Identifier)
	mistyped := s.last.Stack.Import[0].ID != s.imported.Identifier
	free := exists && live.StackID == ""
	truthful((mistyped || !free || w.spoiled || s.tampered > 0) && (st == nil || w.spoiled || s.tampered > 0))
	return func() {
		w.edit(s, func(next *spec) {
			if next.Stack.Import = nil; free {
				next.Stack.Import = []v1alpha1.ResourceImport{{Resource: "Data", ID: s.imported.Identifier}}
			} else {
				s.imported.allow(true, true)
			}
		})
		w.retry(s)
	}
}

// These stories are also played with a trap at each of their points. The subject of the last step is the one to delete.
var (
	importStories = map[string]corner{
		"import what matches":           {v1alpha1.ReasonApplied, []step{then("import", 0, 0)}},
		"import what would be changed":  {"approved", []step{then("import", 0, 1)}},
		"import what would be replaced": {"approved", []step{then("import", 0, 2)}},
		"import what does not exist":    {v1alpha1.ReasonImportFailed, []step{then("import", 0, 3)}},
		"restore during an import":      {"approved", []step{then("import", 0, 1), then("restore", 0, 0)}},
	}
	moveStories = map[string]corner{
		"rename":              {"moved", []step{then("create", giver, 0), then("create", taker, 0), then("delete", giver, 0), then("nothing", taker, 0)}},
		"rename in one apply": {"moved", []step{then("create", giver, 0), at("delete", giver, 0, 0), then("create", taker, 0)}},
	}
)

func TestImportsAndMovesMeetACrashAnErrorAndADeletionAtEveryPoint(t *testing.T) {
	stories := maps.Clone(importStories)
	maps.Copy(stories, moveStories)
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			deletion := deed{action: "delete", who: story.steps[len(story.steps)-1].deed.who}
			for _, effect := range []effect{crashes, fails, interferes} {
				for skip, sprung := 0, true; sprung; skip++ {
					w := newWorld(history{steps: story.steps})
					w.trap = &trap{effect: effect, skip: skip, deed: deletion}
					if err := w.play(); err != nil {
						t.Fatal(err)
					}
					if sprung = w.tally[string(effect)] > 0; !sprung {
						t.Logf("%s at each of %d points", effect, skip)
					}
					if effect != interferes && w.tally[story.reaches] == 0 && !*outcomesOnly {
						t.Fatalf("with a %s after %d points the story did not reach %q, only %v", effect, skip, story.reaches, w.tally)
					}
				}
			}
		})
	}
}

// strandedOn is how many change sets the objects with a claim to the subject's stack may have lost track of.
func (w *world) strandedOn(s *subject) (count int) {
	for _, other := range w.subjects {
		if other.stackName == s.stackName {
			count += other.forgotten
		}
	}
	return count
}
