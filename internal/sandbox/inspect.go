package sandbox

import (
	"fmt"
	"slices"
)

// findStack finds a stack by its ID, or by its name: a live one if any, else a deleted one.
func (s *Sandbox) findStack(nameOrID string) *stack {
	found := s.stackByID[nameOrID]
	for _, r := range s.regionList {
		if st := r.byName[nameOrID]; st != nil && (found == nil || found.status == deleteComplete) {
			found = st
		}
	}
	return found
}

// Stack returns a stack. By name, that is the live one, or else the last that was deleted.
func (s *Sandbox) Stack(nameOrID string) (Stack, bool) {
	defer s.lock()()
	if st := s.findStack(nameOrID); st != nil {
		return st.snapshot(), true
	}
	return Stack{}, false
}

// Stacks lists the live stacks of every account and region, oldest first, without the seeded ones.
func (s *Sandbox) Stacks() []Stack {
	return s.snapshots(func(st *stack) bool { return st.status != deleteComplete && !st.seeded })
}

// DeletedStacks lists the stacks in DELETE_COMPLETE, oldest first.
func (s *Sandbox) DeletedStacks() []Stack {
	return s.snapshots(func(st *stack) bool { return st.status == deleteComplete })
}

func (s *Sandbox) snapshots(wanted func(*stack) bool) []Stack {
	defer s.lock()()
	var all []Stack
	for _, r := range s.regionList {
		for _, st := range r.stacks {
			if wanted(st) {
				all = append(all, st.snapshot())
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Stack) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all
}

// StatusCounts counts the stacks that were not seeded, by status. It is far cheaper than Stacks.
func (s *Sandbox) StatusCounts() map[string]int {
	defer s.lock()()
	counts := map[string]int{}
	for _, st := range s.stackByID {
		if !st.seeded {
			counts[st.status]++
		}
	}
	return counts
}

// Removals lists every resource that has left a stack, oldest first.
func (s *Sandbox) Removals() []Removal {
	defer s.lock()()
	return slices.Clone(s.removals)
}

func (st *stack) snapshot() Stack {
	view := Stack{
		ID: st.id, Name: st.name, Account: st.region.Account, Region: st.region.Region, Status: st.status, Reason: st.reason,
		CreatedAt: st.created, UpdatedAt: st.updated, RestedAt: st.rested, Template: st.body, TemplateURL: st.url,
		Capabilities: slices.Clone(st.capabilities), NotificationARNs: slices.Clone(st.topics), RoleARN: st.role,
		Parameters: map[string]string{}, Tags: map[string]string{}, Outputs: map[string]string{}, Resources: map[string]Resource{},
	}
	for _, p := range st.parameters {
		view.Parameters[p.key] = p.value
	}
	for _, t := range st.tags {
		view.Tags[t.key] = t.value
	}
	for _, o := range st.outputs {
		view.Outputs[o.Key] = o.Value
	}
	for id, res := range st.resources {
		if res.exists {
			isDrifted := res.vanished || len(res.drift) > 0 && st.driftOf(res).status != inSync
			view.Resources[id] = Resource{res.typ, res.physicalID, res.status, res.declared(), isDrifted}
		}
	}
	for _, cs := range st.changeSets {
		changes := make([]Change, len(cs.changes))
		for i, c := range cs.changes {
			changes[i] = c.Change
		}
		view.ChangeSets = append(view.ChangeSets, ChangeSet{cs.id, cs.name, cs.status, cs.executionStatus(), cs.reason, cs.revertDrift, changes})
	}
	for _, e := range st.events {
		if e.invalid == nil {
			view.Events = append(view.Events, e.Event)
		}
	}
	return view
}

var seededDeployment = &deployment{
	body: `{"Conditions":{"Never":{"Fn::Equals":["a","b"]}},"Resources":{"Nothing":{"Type":"AWS::SNS::Topic","Condition":"Never"}}}`,
	tags: []tag{{"owner", "someone-else"}},
}

// SeedStacks adds n finished stacks that belong to someone else, named unrelated-1 and so on.
// They count against the stack quota.
func (s *Sandbox) SeedStacks(scope Scope, n int) {
	defer s.lock()()
	r := s.region(scope)
	for i := 1; n > 0; i++ {
		name := fmt.Sprintf("unrelated-%d", i)
		if r.byName[name] != nil {
			continue
		}
		st := s.newStack(r, name)
		st.deployment, st.resources = seededDeployment, map[string]*resource{}
		st.status, st.rested, st.seeded = createComplete, s.now, true
		s.addStack(st)
		n--
	}
}
