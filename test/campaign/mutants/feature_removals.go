package main

// featureRemovals take out the rules of what is built on the protocol.
var featureRemovals = []removal{
	{"7d", "A status from before the start wakes its object", "", in("controller/resource/controller.go", `!reflect.DeepEqual(&before.Status, &after.Status)`, `$0 && !GONE`)},
	{"12f", "A move checks that there is nothing to take", "", in("controller/resource/move.go", `!in.hasYetToMove(at.status)`, `$0 || GONE`)},
	{"12g", "It looks again if the stack went before it was taken", "",
		in("controller/resource/observe.go", `in.hasYetToMove(status) && in.mayAdopt(namesake)`, `$0 && !GONE`)},
	{"13d", "The events are read back to the start of the update", "", in("cloud/stacks.go", `stack.EndsWithinUpdate(events)`, `$0 && !GONE`)},
	{"13e", "Lasting stale reads do not give an object a stack", "",
		in("controller/resource/stale.go", `known != nil && known.ID == live.ID && known.Owner == stack.Ours`, `(GONE || $0)`)},

	{"14a", "Drift is looked for only on request", "", in("controller/resource/drift.go", `!in.policy.DetectDrift`, `$0 && !GONE`)},
	{"14b", "It is repaired only under Repair", "", in("controller/resource/desire.go", `in.policy.RepairDrift && drift != nil`, `(GONE || in.policy.RepairDrift) && drift != nil`)},
	{"14c", "A finding asks for a repair", "", in("controller/resource/desire.go", `!drift.RepairTried`, `$0 && !GONE`)},
	{"14d", "Making a stateful kind's resource again needs approval", "", in("stack/plan.go", `s.want.Stateful && c.Action == "Add"`, `$0 && !GONE`)},
	{"14e", "The check is repeated", "", in("controller/resource/drift.go", `now.Before(due)`, `($0 || GONE && !due.IsZero())`)},

	{"15a", "A first create waits for dependsOn", "", in("stack/decide.go", `s.want.FirstCreateWaits != nil`, `$0 && !GONE`)},
	{"15b", "A changed output wakes its readers", "", in("controller/resource/controller.go", `mattersToReaders(before, after) {`, `mattersToReaders(before, after) && !GONE {`)},
	{"15c", "A source gets a minute to come back", "", in("controller/resource/sources.go", `len(gone) == 0 || now.Sub(since)`, `GONE || $0`)},
	{"15d", "Then its grant is dropped", "", in("render/live.go", `why == doesNotExist && hasStack`, `$0 && !GONE`)},
	{"15e", "keepOnDelete retains before the delete", "", in("controller/resource/keep.go", `in.model.KeepOnDelete != nil`, `$0 && !GONE`)},

	{"16a", "A stack never goes back to the operator's identity", "", in("policy/policy.go", `return target.RoleARN`, `if GONE && e.Role == "" { return "" }; $0`)},
	{"16b", "It follows a new role in its account", "", in("policy/policy.go", `err == nil && account == target.Account {`, `err == nil && account == target.Account && !GONE {`)},
	{"16c", "A namespace with a role gets no default service role", "", in("policy/policy.go", `if role == "" {`, `if role == "" || GONE {`)},
	{"16d", "Isolation checks what a field reaches", "", in("guardrail/isolation.go", `!tenant.Allows(target.Value)`, `$0 && !GONE`)},

	{"17a", "An outdated stack waits to be asked for", "", in("stack/decide.go", `outdated && !s.want.Retry`, `$0 && !GONE`)},
	{"17b", "A rollout has only so many slots", "", in("controller/resource/rollout.go", `r.byState[holdingSlot].Len() < slots`, `($0 || GONE && slots > 0)`)},
	{"17c", "A failure halts it", "", in("controller/resource/rollout.go", `r.byState[haltingRollout].Len() > 0`, `$0 && !GONE`)},
	{"17d", "A freed slot wakes the next object", "", in("controller/resource/rollout.go", `count <= 0`, `$0 || GONE`)},
	{"17e", "A stack that is another's halts nothing", "", in("controller/resource/rollout.go", `obj.Status.NotOwned`, `$0 && !GONE`)},
	{"17f", "A slot outlasts a write whose reply was lost", "", in("controller/resource/commit.go", `written || refused || !r.rollout.is(key, holdingSlot)`, `$0 || GONE`)},

	{"18a", "A former leader makes no call", "", in("cloud/guard.go", `g.leading(); err != nil`, `$0 && !GONE`)},
	{"18b", "Another cluster's stack needs adoptFromCluster", "", in("stack/identity.go", `case owner.Kind == "":`, `case owner.Kind == "", GONE && owner.Cluster != id.Cluster:`)},

	{"19a", "A plan is for one object's UID", "", in("stack/plan.go", `s.attempt.ObjectUID != s.want.UID`, `$0 && !GONE`)},

	{"20a", "A group's size is set once for each value", "", in("driver/nodegroup/size.go", `*live.Requested == *want`, `$0 && !(GONE && live.DesiredCapacity != *want)`)},
	{"20b", "A restored group keeps its size", "",
		in("driver/nodegroup/lookup.go", `ran := func(path string) string {`, `if GONE { live.Requested = nil }; $0`)},
	{"20c", "It keeps its image", "", in("driver/nodegroup/lookup.go", `imageSourceOf(ran) == source`, `$0 && !GONE`)},
	{"20d", "A drain waits for the pods", "", in("driver/nodegroup/drain.go", `unfinished && g.now.Before(deadline)`, `$0 && !GONE`)},
	{"20e", "A rolling update waits for each new Node", "", in("driver/nodegroup/join.go", `(roll == nil || !roll.WaitsForNodes)`, `(roll == nil || !roll.WaitsForNodes || GONE)`)},
	{"20f", "A restored group is drained when it is deleted", "", in("controller/resource/desire.go", `seen.fresh && want.Deleting`, `$0 && !GONE`)},
	{"20g", "And in the middle of an update", "", in("driver/nodegroup/fill.go", `s.Status.Applied == nil && s.Status.Attempt == nil`, `$0 && !GONE`)},
	{"20h", "A managed group's first size leaves its template", "",
		in("driver/managedgroup/driver.go", `obj.ApprovesAll && running[pinValues] == values`, `($0 || GONE && running[pinSize] != "")`)},
	{"20i", "Its replacement starts at its size", "",
		in("driver/managedgroup/driver.go", `return s.forNewGroup(ctx, group.Desired)`, `if GONE { group.Desired = 0 }; $0`)},
	{"20j", "The last size leaves status before the next is set", "", in("driver/nodegroup/size.go", `if live.Requested != nil {`, `if live.Requested != nil && !GONE {`)},
	{"20k", "A driver goes on after a call that had nothing to do", "", in("controller/resource/execute.go", `len(want.filled.Pins) > 0`, `$0 && !GONE`)},
}
