package campaign

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	// driftInterval is short enough that each sync period has a check.
	driftInterval = 8 * time.Minute

	driftIsOptIn    = "drift is looked for and repaired only on request"
	driftIsReported = "drift is reported, and repaired on request"
)

var driftTheme = theme{
	name: "drift", weight: 2, actions: slices.Concat(actions, driftActions),
	effects: []string{"DetectStackDrift", "drift reported", "drift repaired", "repair approved"},
	corners: map[string]corner{
		"drift is detected":                        {"drift reported", []step{then("drift policy", 1, 1), then("drift", 1, 0)}},
		"drift is repaired":                        {"drift repaired", []step{then("drift policy", 1, 0), then("drift", 1, 0), then("retry", 1, 0)}},
		"a stateful kind's resource has vanished":  {"repair approved", []step{then("drift policy", 0, 0), then("drift", 0, 3), then("retry", 0, 0)}},
		"a protected resource has vanished":        {"unlocked", []step{then("lock", 0, 0), then("drift", 0, 7), then("delete", 0, 0), then("lock", 0, 0)}},
		"a repair would replace the database":      {"repair approved", []step{then("drift policy", 0, 0), then("drift", 0, 1), then("retry", 0, 0)}},
		"an outdated stack drifts":                 {"drift reported", []step{then("drift policy", 1, 0), then("patch models", 1, 0), then("drift", 1, 0)}},
		"Repair is withdrawn while its plan waits": {"drift reported", []step{then("drift policy", 0, 0), then("drift", 0, 3), then("retry", 0, 0), at("drift policy", 0, 1, 0), then("approve", 0, 0)}},
	},
}

var driftActions = []action{
	{"drift policy", 8, false, editing(func(s *spec, by int) {
		s.Stack.Drift = pick(by, v1alpha1.DriftRepair, v1alpha1.DriftDetect, v1alpha1.DriftRepair, v1alpha1.DriftRepair, v1alpha1.DriftIgnore)
	})},
	{"drift", 16, false, (*world).drift},
	{"check drift", 8, false, func(w *world, s *subject, by int) {
		if w.retry(s); by%4 == 3 {
			w.aws.Fail(sandbox.Failure{Stack: s.stackName, On: sandbox.OnDetect, Times: 1})
		}
	}},
}

// drift changes or deletes a resource behind CloudFormation's back.
func (w *world) drift(s *subject, by int) {
	st := w.stack(s)
	if st == nil {
		return
	}
	var err error
	switch by % 4 {
	case 3:
		id := pick(by/4, "Log", "Data")
		if err = w.aws.Vanish(st.ID, id); err == nil {
			w.vanished[st.ID] = append(w.vanished[st.ID], id)
		}
	case 1:
		err = w.aws.Drift(st.ID, "Data", map[string]any{"DBName": "drifted"})
	default:
		err = w.aws.Drift(st.ID, "Data", map[string]any{"AllocatedStorage": 70 + by})
	}
	w.logf("  drift in %s: %v", s.key.Name, err)
	s.imported.allow(true, true)
}

func (s spec) detectsDrift() bool {
	return s.Stack.Drift == v1alpha1.DriftDetect || s.Stack.Drift == v1alpha1.DriftRepair
}

func (c call) isDriftCheck() bool {
	return c.action == "DetectStackDrift" || c.action == "DescribeStackResourceDrifts"
}

// noteDriftCheck takes in a call of a drift check. One that comes when it is due is no sign of unrest.
func (w *world) noteDriftCheck(c call) {
	s := w.current.subject
	if c.action != "DetectStackDrift" {
		return
	}
	if w.current.began.generation != 0 && w.current.began.inputs == s.inputs {
		w.require(s.last.detectsDrift() && !s.last.Stack.Suspend, driftIsOptIn, "%s for %s", c.action, s.key)
	}
	if w.now.Sub(s.driftCheckedAt) < driftInterval*9/10 {
		w.activity++
	}
	// Each check may be followed by a repair.
	s.driftCheckedAt, s.tries = w.now, 0
}

// withoutDrift returns a status without what a drift check writes.
func withoutDrift(status v1alpha1.ObjectStatus) *v1alpha1.ObjectStatus {
	status.Drift, status.Conditions = nil, slices.Clone(status.Conditions)
	meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionDrifted)
	return &status
}

// repairIn returns the change set that a call runs, if that repairs drift.
func (w *world) repairIn(c call, st *sandbox.Stack) *sandbox.ChangeSet {
	i := slices.IndexFunc(st.ChangeSets, func(set sandbox.ChangeSet) bool { return set.Name == c.changeSet() && set.RevertDrift })
	// The last step of an import reverts drift too.
	if i < 0 || w.current.subject.imported != nil {
		return nil
	}
	return &st.ChangeSets[i]
}

// checkRepair judges the running of a change set that repairs drift.
func (w *world) checkRepair(set *sandbox.ChangeSet, approved, guarded, upgrades bool) {
	s, want := w.current.subject, specOf(w.current.authority)
	w.require(want.Stack.Drift == v1alpha1.DriftRepair, driftIsOptIn, "%s is repaired under %q", s.key, want.Stack.Drift)
	w.require(!upgrades, outdatedStays, "the repair of %s brings a newer template", s.key)
	// If the reply is lost, the operator must compare the stack with the spec again.
	s.settled = reasons{}
	if w.tally["drift repaired"]++; approved {
		w.tally["repair approved"]++
		return
	}
	for _, change := range set.Changes {
		w.require(change.Action != "Add" || s.key.Kind != stateful, "lost data is not papered over", "a repair makes %s again, without approval", change.LogicalID)
		w.require(change.Replacement != "True" || !guarded, "nothing is destroyed unasked", "a repair replaces %s, without approval", change.LogicalID)
	}
}

// judgeDrift compares the condition of a Ready object at rest with the resources.
func (w *world) judgeDrift(obj *object.Object, st *sandbox.Stack) {
	drifted := false
	for _, resource := range st.Resources {
		drifted = drifted || resource.Drifted
	}
	want, condition := specOf(obj), meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionDrifted)
	if !want.detectsDrift() {
		w.require(condition == nil, driftIsOptIn, "%s has the condition %v", obj.Key(), condition)
		return
	}
	w.require(condition != nil && condition.Reason != v1alpha1.ReasonDriftUnknown && drifted == (condition.Reason == v1alpha1.ReasonDriftDetected), driftIsReported,
		"%s has the condition %v, and drifted is %t", obj.Key(), condition, drifted)
	w.require(!drifted || want.Stack.Drift == v1alpha1.DriftDetect || obj.Outdated(), driftIsReported, "%s rests unrepaired", obj.Key())
	if drifted {
		w.tally["drift reported"]++
	}
}

// onlyDriftChecksAreDue reports whether the operator's queue holds nothing else.
func (w *world) onlyDriftChecksAreDue() bool {
	checks, backsOff := 0, false
	for _, obj := range w.cluster.all() {
		if specOf(obj).detectsDrift() {
			checks++
		}
		a := obj.Status.Attempt
		backsOff = backsOff || a != nil && a.RetryAt != nil && !a.RetryAt.Time.Before(w.now)
	}
	due := w.operator.controller.Len()
	return due == 0 || due <= checks && !backsOff
}
