package campaign

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// rail is a Guardrail, as the operator gets it and as the observer reads it.
type rail struct {
	v1alpha1.GuardrailSpec
	compiled *guardrail.Guardrail
	// forbids says in Go what the rules, the resource types or a mistake amount to. It may be nil.
	forbids func(spec, content) bool
}

func newRail(name string, source v1alpha1.GuardrailSpec, forbids func(spec, content) bool) *rail {
	known := func(kind string) bool { return kind == stateful || kind == stateless }
	return &rail{source, guardrail.Compile(&v1alpha1.Guardrail{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: source}, known), forbids}
}

func rule(text string) []v1alpha1.GuardrailRule { return []v1alpha1.GuardrailRule{{Rule: text}} }

func everything(spec, content) bool { return true }

// forcedTeams are the values that Guardrails give the tag team, and no user does.
var forcedTeams = []string{"ops", "audit"}

var production = map[string]string{"env": "prod"}

// protections and limits are the Guardrails that an administrator applies. One replaces another of its name.
var (
	protections = []*rail{
		newRail("data", v1alpha1.GuardrailSpec{ProtectDeletion: v1alpha1.ProtectAll}, nil),
		newRail("data", v1alpha1.GuardrailSpec{ProtectDeletion: v1alpha1.ProtectStateful}, nil),
		newRail("data", v1alpha1.GuardrailSpec{ProtectDeletion: v1alpha1.ProtectAll, NamespaceSelector: &metav1.LabelSelector{MatchLabels: production}}, nil),
		newRail("data", v1alpha1.GuardrailSpec{ProtectDeletion: v1alpha1.ProtectAll, Rules: rule("spec.size <")}, everything),
	}
	limits = []*rail{
		newRail("updates", v1alpha1.GuardrailSpec{MinimumApproval: v1alpha1.ApprovalAlways}, nil),
		newRail("updates", v1alpha1.GuardrailSpec{MinimumApproval: v1alpha1.ApprovalDestructive, Tags: map[string]string{"team": forcedTeams[0]}}, nil),
		newRail("limits", v1alpha1.GuardrailSpec{Tags: map[string]string{"team": forcedTeams[1]}}, nil),
		newRail("limits", v1alpha1.GuardrailSpec{Regions: regions[1:]}, nil),
		newRail("limits", v1alpha1.GuardrailSpec{ResourceTypes: &v1alpha1.ResourceTypes{Allow: []string{"AWS::RDS::*"}}},
			func(_ spec, c content) bool { return c.extra == "true" }),
		newRail("limits", v1alpha1.GuardrailSpec{Rules: rule("spec.size != 2 && (!has(spec.peer) || spec.peer != '1')")},
			func(_ spec, c content) bool { return c.size == "2" || c.peer == "1" }),
		// This rule errs for a spec without a note.
		newRail("limits", v1alpha1.GuardrailSpec{Kinds: []string{stateless}, Rules: rule("spec.note != 'x'")},
			func(s spec, _ content) bool { return s.Note == "" }),
		newRail("updates", v1alpha1.GuardrailSpec{Kinds: []string{stateful, "Wroker"}}, everything),
	}
)

// rails are Guardrails, sorted by name.
type rails []*rail

var (
	guardrailsKey = object.Key{Kind: "Guardrail"}
	namespaceKey  = object.Key{Kind: "Namespace", Name: namespace}
)

func (c *cluster) applyGuardrail(r *rail) {
	next := slices.DeleteFunc(slices.Clone(c.guardrails), func(old *rail) bool { return old.compiled.Name == r.compiled.Name })
	next = append(next, r)
	slices.SortFunc(next, func(a, b *rail) int { return cmp.Compare(a.compiled.Name, b.compiled.Name) })
	c.setGuardrails(next)
}

func (c *cluster) setGuardrails(next rails) {
	c.w.allowMoreTries()
	c.guardrails, c.unseen = next, append(c.unseen, change{key: guardrailsKey, guardrails: next})
}

func (c *cluster) setLabels(labels map[string]string) {
	c.w.allowMoreTries()
	c.labels, c.unseen = labels, append(c.unseen, change{key: namespaceKey})
}

func (c *cluster) Current() (guardrail.Set, error) { return c.cachedGuardrails.compiled(), nil }

func (all rails) compiled() (set guardrail.Set) {
	for _, r := range all {
		set = append(set, r.compiled)
	}
	return set
}

// guardrailsOf returns the Guardrails that match the subject, of those that the watch has delivered.
func (w *world) guardrailsOf(s *subject) rails {
	return slices.DeleteFunc(slices.Clone(w.cluster.cachedGuardrails), func(r *rail) bool {
		return r.Kinds != nil && !slices.Contains(r.Kinds, s.key.Kind) ||
			r.NamespaceSelector != nil && !maps.Equal(r.NamespaceSelector.MatchLabels, w.cluster.labels)
	})
}

func (all rails) protect(kind string) bool {
	return slices.ContainsFunc(all, func(r *rail) bool {
		return r.ProtectDeletion == v1alpha1.ProtectAll || r.ProtectDeletion == v1alpha1.ProtectStateful && kind == stateful
	})
}

func (all rails) demand(floor v1alpha1.ApprovalPolicy) bool {
	return slices.ContainsFunc(all, func(r *rail) bool { return r.MinimumApproval == floor })
}

// team is the tag that the Guardrails force; empty if none does.
func (all rails) team() (team string) {
	for _, r := range all {
		team = cmp.Or(team, r.Tags["team"])
	}
	return team
}

// breached names a Guardrail that forbids sending that content; empty if none does.
func (all rails) breached(want spec, sent content, region string) string {
	for _, r := range all {
		if r.Regions != nil && !slices.Contains(r.Regions, region) || r.Tags != nil && sent.team != r.Tags["team"] || r.forbids != nil && r.forbids(want, sent) {
			return r.compiled.Name
		}
	}
	return ""
}

const noBreach = "no call breaches a Guardrail"

// checkGuardrails judges a call that would give a stack that content.
func (w *world) checkGuardrails(c call, sent content) {
	name := w.current.guardrails.breached(specOf(w.current.authority), sent, c.at.Region)
	w.require(name == "", noBreach, "%s of %v in %s, against the Guardrail %s", c.action, sent, c.at.Region, name)
	if len(w.current.guardrails) > 0 {
		w.tally["sent under a Guardrail"]++
	}
	if slices.Contains(forcedTeams, sent.team) {
		w.tally["forced tag"]++
	}
}

// checkGuardrailIsFree gives the objects, which are at rest, a Guardrail with a new tag and one that forbids everything.
func (w *world) checkGuardrailIsFree() {
	for _, r := range []*rail{limits[2], protections[3]} {
		if r.Tags != nil && w.slots > 0 {
			// A rollout would bring the tag.
			continue
		}
		before := map[*subject]int{}
		for _, s := range w.subjects {
			if obj := w.cluster.stored[s.key]; obj != nil && readiness(obj).Status == metav1.ConditionTrue {
				before[s] = s.calls
			}
		}
		w.logf("the Guardrail %s comes", r.compiled.Name)
		w.cluster.applyGuardrail(r)
		w.run(time.Second)
		for s, calls := range before {
			ready := readiness(w.cluster.stored[s.key])
			w.require(s.calls == calls && ready.Status == metav1.ConditionTrue, "a Guardrail leaves a stack at rest alone",
				"%s has made %d calls, and is %s", s.key, s.calls-calls, ready.Reason)
			w.tally["Guardrail at rest"]++
		}
	}
}

// breaches reports whether a Guardrail forbids sending what the object asks for.
func (w *world) breaches(obj *object.Object) bool {
	s, want := w.subjectOf(obj.Key()), specOf(obj)
	in := w.inputsOf(s)
	in.password = w.cluster.password()
	return in.guardrails.breached(want, want.content(in, w.edition), w.place(s).Region) != ""
}
