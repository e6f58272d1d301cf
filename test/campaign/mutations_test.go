package campaign

import (
	"cmp"
	"strings"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// checkMutation judges a call by the true state of AWS and the cluster.
func (w *world) checkMutation(c call) {
	s, obj := w.current.subject, w.current.authority
	if c.service == "autoscaling" {
		w.checkGroupCall(c)
		return
	}
	w.require(obj != nil, "nothing happens unasked", "%s for an object that does not exist", c.action)
	want, st := specOf(obj), w.stackIn(c.at, c.Get("StackName"))
	if !*outcomesOnly {
		w.checkProtocol(c, obj)
	}
	w.require(!want.Stack.Suspend, "nothing happens unasked", "%s while %s is suspended", c.action, s.key)
	if w.checkRoles(c, st); c.action == "CreateStack" {
		w.checkCreate(c, st)
		return
	}
	if st == nil {
		return
	}
	if w.mayTake(want, st) {
		w.tally["moved"]++
	}
	w.count("taken back", c.action == "ExecuteChangeSet" && st.Tags["ClusterName"] == rivalName)
	w.require(s.owns(st) || w.mayAdopt(want, st) || w.outOfPatience(st), "no foreign stack is touched", "%s of a stack with the tags %v", c.action, st.Tags)
	raced := w.raced()
	if c.Has("TemplateBody") {
		s.sentImage = c.parameters()["NodeImageId"]
	}

	switch c.action {
	case "DeleteStack":
		w.checkDelete(c, st, raced)
	case "CancelUpdateStack":
		w.checkCancel(st, raced)
	case "CreateChangeSet":
		w.checkGuardrails(c, c.content())
		w.checkNotCancelled(c, st)
		w.checkRollout(c, st)
		s.plannedFor[c.Get("ChangeSetName")] = obj.UID
		if s.plans[c.Get("ChangeSetName")] = c.content(); c.isImportStep() {
			s.importPlan = c.Get("ChangeSetName")
		}
		s.found.sent(want.content(w.current.inputs, w.edition))
		w.require(len(st.ChangeSets) <= w.strandedOn(s), "change sets do not pile up", "%s has %d already", s.key, len(st.ChangeSets))
		w.require(!busy(st.Status) || raced, "no update goes to a busy stack", "%s in %s", c.action, st.Status)
	case "UpdateStack", "ExecuteChangeSet":
		w.require(!busy(st.Status) || raced, "no update goes to a busy stack", "%s in %s", c.action, st.Status)
		if name := c.changeSet(); name != "" {
			w.require(s.plannedFor[name] == obj.UID, "a restored object runs no plan of its predecessor", "%s runs %s", s.key, name)
		}
		switch w.checkNotCancelled(c, st); {
		case c.Get("UsePreviousTemplate") == "true":
			w.checkUnlock(c, st, raced)
		case s.key.Kind == keeper && obj.Deleting():
			w.checkRetaining(c, st, raced)
		case s.importPlan != "" && c.changeSet() == s.importPlan:
			w.tally["imported"]++
		default:
			w.checkRollout(c, st)
			w.checkUpdate(c, st, raced)
		}
	}
}

// approvedBy reports whether the call runs a change set that the object's annotation names.
func (c call) approvedBy(obj *object.Object) bool {
	approval := obj.Annotations[v1alpha1.AnnotationApprove]
	return approval != "" && strings.HasSuffix(c.changeSet(), approval)
}

// mayAdopt reports whether an object with that spec may take a stack that is not its own.
func (w *world) mayAdopt(want spec, st *sandbox.Stack) bool {
	if want.Stack.AdoptFrom != nil {
		return w.mayTake(want, st)
	}
	owner := st.Tags["ClusterName"]
	return want.Stack.Adopt && (owner == "" || owner == want.Stack.AdoptFromCluster)
}

func (w *world) checkCreate(c call, taken *sandbox.Stack) {
	s, obj := w.current.subject, w.current.authority
	w.require(!obj.Deleting(), "nothing happens unasked", "CreateStack while %s is being deleted", s.key)
	w.require(specOf(obj).Stack.AdoptFrom == nil, movesSafely, "CreateStack for %s", s.key)
	if w.checkGuardrails(c, c.content()); taken != nil {
		return
	}
	w.require(s.dependenciesMet, "a first create waits for dependsOn", "CreateStack for %s", s.key)
	w.checkSources(c, c.content(), nil)
	// A group that was running keeps its image in the stack that replaces a lost one.
	s.found, s.group = found{}, group{wasFound: s.group.wasFound && s.worked}
	w.require(len(w.owned(s)) == 0, "an object has at most one stack", "CreateStack in %s, though %s has a stack", c.at, s.key)
	w.require(s.key.Kind != stateful || !s.worked || s.retried || s.remade, "lost data is not papered over", "CreateStack after %s was Ready, with no retry at StackLost", s.key)
}

func (w *world) checkUpdate(c call, st *sandbox.Stack, raced bool) {
	s, obj := w.current.subject, w.current.authority
	want, next, name := specOf(obj), c.content(), c.changeSet()
	if name != "" {
		next = s.plans[name]
	}
	w.checkGuardrails(c, next)
	w.checkSources(c, next, st)
	w.checkGroupUpdate(st, next, raced)
	due := want.content(w.current.inputs, w.edition)
	if next.password == previous {
		next.password = running(st).password
	}
	if s.found.sent(due); !raced {
		w.checkKept(st, next)
	}
	due = s.withFoundImage(withKept(due, obj, st), next)
	if _, keepsTeam := keptBy(obj); raced && keepsTeam {
		due.team = cmp.Or(want.content(w.current.inputs, w.edition).team, next.team)
	}
	w.require(next == due, "only the current spec is sent", "%s of %v, but the spec says %v", c.action, next, due)

	approved, policy := c.approvedBy(obj), want.Stack.Approval
	guarded := policy == v1alpha1.ApprovalDestructive || policy == "" && s.key.Kind == stateful ||
		obj.Status.Applied == nil || running(st).edition != next.edition
	if set := w.repairIn(c, st); set != nil {
		w.checkRepair(set, approved, guarded, !raced && running(st).edition != next.edition)
	}
	if approved {
		w.tally["approved"]++
		if w.current.guardrails.demand(v1alpha1.ApprovalAlways) {
			w.tally["approved for a Guardrail"]++
		}
		return
	}
	w.require(!w.current.guardrails.demand(v1alpha1.ApprovalAlways) && (!w.current.guardrails.demand(v1alpha1.ApprovalDestructive) || raced || !running(st).destroys(next)),
		noBreach, "%s from %v to %v, below the minimum approval", c.action, running(st), next)
	w.require(policy != v1alpha1.ApprovalAlways, "nothing is destroyed unasked", "%s without approval, which is always needed", c.action)
	// In the middle of an import the parameters are not the resource's, which checkImported watches.
	importing := st.Parameters[stack.ImportParameter] != ""
	w.require(!guarded || raced || importing || !running(st).destroys(next), "nothing is destroyed unasked",
		"%s from %v to %v without approval", c.action, running(st), next)
}

// checkProtocol holds the operator to the form of its rules, also where breaking one happens to do no harm.
func (w *world) checkProtocol(c call, obj *object.Object) {
	attempt := obj.Status.Attempt
	w.require(len(obj.Finalizers) > 0 && obj.Status.Target != nil, "protocol", "%s before the finalizer and the target are stored", c.action)
	// A cancel has no attempt of its own.
	w.require(c.action == "CancelUpdateStack" || attempt != nil && (attempt.Token == c.token() || c.token() == ""), "protocol", "%s before its attempt is stored", c.action)
	w.require(c.token() == "" || w.tokens[c.token()] == 0, "protocol", "%s with a token that was used before", c.action)
	// The SDK may repeat this one call, which is harmless.
	repeat := c.action == "DeleteChangeSet" && w.current.mutation == c.action
	w.require(w.current.mutation == "" || repeat, "protocol", "%s is the reconcile's second mutation", c.action)
	w.require(c.action != "ExecuteChangeSet" || c.changeSet() != "", "protocol", "a change set is run by name")
	if c.action != "CreateStack" {
		w.require(w.current.looked, "protocol", "%s without a read of the stack in the same pass", c.action)
		w.require(strings.HasPrefix(c.Get("StackName"), "arn:"), "protocol", "%s addresses the stack by name", c.action)
	}
}
