package campaign

import (
	"testing"
	"time"
)

// soakedCorners once failed in a soak. They stand as the shrinker left them.
var soakedCorners = map[string]history{
	"a restored object cancels the overdue update in its status": {setting{}, []step{
		{trap{effect: freezes}, deed{"create", 1, 0}, time.Minute}, {trap{effect: freezes}, deed{"check drift", 1, 0}, time.Minute},
		{trap{effect: freezes, skip: 8}, deed{"hang", 1, 2}, 0}, at("recover", 1, 11, 7*time.Minute),
	}},
	"the reply is lost when a managed group hands its size over": {setting{kind: managedGroup, slowStart: true, lag: tick / 2}, []step{
		{trap{effect: fails, atMutation: true}, deed{"create", 1, 0}, time.Minute},
		{trap{effect: fails, skip: 12}, deed{"autoscale", 1, 1}, time.Minute},
		{trap{effect: interferes, skip: 12, deed: deed{"approve", 1, 9}}, deed{"autoscale", 1, 2}, time.Minute}, then("capacity type", 1, 0),
		{trap{effect: crashes, skip: 14}, deed{"capacity type", 1, 1}, tick / 10},
		{trap{effect: crashes, skip: 3, atMutation: true}, deed{"replace", 1, 7}, tick}, then("echo", 1, 12), at("autoscale", 1, 5, 2*tick),
		at("resize", 1, 1, 4*tick), {trap{effect: fails, skip: 3}, deed{"autoscale", 1, 0}, 4 * tick}, at("resize", 1, 15, tick),
		at("replace", 1, 11, 0), then("outside update", 1, 6), at("autoscale", 1, 6, 0),
	}},
	"a restart with a stale cache hides who has a rollout's slot": {setting{lag: 3 * tick}, []step{
		{trap{effect: fails, skip: 6}, deed{"create", 0, 0}, 0}, {trap{effect: crashes, skip: 1, atMutation: true}, deed{"create", 1, 0}, 0},
		at("outside update", 0, 12, tick), then("create", 2, 0), at("resize", 1, 8, 7*time.Minute), then("approve", 2, 0), at("slow AWS", 0, 2, 0),
		{trap{effect: fails, atMutation: true}, deed{"step back", 2, 11}, tick}, at("roll out", 0, 0, 4*tick),
		{trap{effect: crashes, skip: 1, atMutation: true}, deed{"fail calls", 1, 15}, time.Minute},
	}},
	"a stranger has the default name of an object that would move": {setting{}, []step{
		then("create", 1, 0), at("delete", 1, 0, 0), then("usurp", 3, 0), then("create", 3, 0),
	}},
	"a Guardrail takes an object out of the rollout that it has halted": {setting{}, []step{
		then("create", 0, 0), {trap{effect: freezes, skip: 9, deed: deed{by: 6}}, deed{"fail resource", 0, 0}, time.Minute}, then("roll out", 0, 9),
		{trap{effect: freezes, skip: 2, atMutation: true, deed: deed{by: 6}}, deed{"protect", 2, 15}, 0}, then("limit", 0, 1),
	}},
	"a former leader's update brings a bad image": {setting{kind: nodeGroup, slowStart: true, lag: tick / 2}, []step{
		{trap{effect: freezes, skip: 1, deed: deed{by: 15}}, deed{"scale", 1, 1}, time.Minute}, then("autoscale", 1, 0),
		{trap{effect: stalls, skip: 2, atMutation: true}, deed{"resize", 1, 0}, time.Minute},
		{trap{effect: interferes, skip: 3, atMutation: true, deed: deed{"scale", 1, 0}}, deed{"fail calls", 1, 2}, time.Minute},
		{trap{effect: freezes, skip: 6, deed: deed{by: 10}}, deed{"restore", 1, 0}, time.Minute},
		{trap{effect: freezes, skip: 4, deed: deed{by: 10}}, deed{"restore", 1, 11}, 0},
		{trap{effect: interferes, skip: 7, deed: deed{"fail resource", 1, 4}}, deed{"fail Auto Scaling", 1, 11}, time.Minute},
		{trap{effect: freezes, atMutation: true, deed: deed{by: 12}}, deed{"outside update", 1, 15}, time.Minute},
		at("image", 1, 10, 7*time.Minute),
		{trap{effect: interferes, atMutation: true, deed: deed{"step back", 1, 1}}, deed{"fail Auto Scaling", 1, 1}, 0},
	}},
	"an upgrade of unknown fate is rolled back": {setting{slowStart: true}, []step{
		at("create", 0, 0, 0), at("create", 1, 0, 0), {trap{effect: fails, skip: 9}, deed{"revert", 0, 5}, 7 * time.Minute},
		{trap{effect: interferes, skip: 3, atMutation: true, deed: deed{"secret", 2, 10}}, deed{"create", 2, 0}, time.Minute},
		{trap{effect: crashes, atMutation: true}, deed{"approve", 2, 0}, time.Minute}, {trap{effect: stalls, skip: 6}, deed{"slow AWS", 0, 2}, 0},
		{trap{effect: fails, skip: 3, atMutation: true}, deed{"roll out", 0, 0}, 20 * tick}, at("restart", 0, 0, tick),
		{trap{effect: crashes, skip: 3, atMutation: true}, deed{"retain", 2, 5}, tick},
		{trap{effect: interferes, skip: 12, deed: deed{"fail resource", 0, 15}}, deed{"fail calls", 0, 11}, tick / 10},
		{trap{effect: crashes, skip: 2}, deed{"revert", 0, 3}, 2 * tick}, at("replace", 2, 14, 0), at("roll out", 2, 5, 7*time.Minute),
	}},
	"a stale read meets a page that has only resources' events": {setting{kind: managedGroup, pageSize: 4}, []step{
		then("create", 1, 0), {trap{effect: interferes, skip: 1, deed: deed{"capacity type", 1, 9}}, deed{"autoscale", 1, 2}, time.Minute},
		then("resize", 1, 0), {trap{effect: fails, skip: 5}, deed{"autoscale", 1, 8}, 2 * tick},
		{trap{effect: crashes, skip: 1, atMutation: true}, deed{"outside delete", 1, 6}, tick / 10},
		{trap{effect: interferes, atMutation: true, deed: deed{"replace", 1, 2}}, deed{"step back", 1, 2}, tick / 10}, at("autoscale", 1, 2, tick),
		at("resize", 1, 15, tick/10),
	}},
	"a stack with a vanished resource fails to delete": {setting{}, []step{
		{trap{effect: crashes, skip: 13}, deed{"lock", 0, 0}, time.Minute}, then("drift", 0, 7), at("fail resource", 0, 7, 7*time.Minute),
		then("delete", 0, 0), at("approve", 2, 0, tick/10), then("lock", 0, 0),
		{trap{effect: interferes, skip: 3, atMutation: true, deed: deed{"drift policy", 0, 7}}, deed{"restore", 0, 5}, 4 * tick},
	}},
	"the reason is withheld for which protection cannot be switched off": {setting{}, []step{
		then("lock", 0, 0), then("drift", 0, 7),
		{trap{effect: interferes, skip: 1, atMutation: true, deed: deed{"drift", 0, 0}}, deed{"delete", 0, 0}, time.Minute},
		{trap{effect: crashes, atMutation: true}, deed{"lock", 0, 0}, time.Minute},
	}},
	"a restore forgets the Secret that a failing update has": {setting{}, []step{
		then("create", 1, 0), {trap{effect: stalls, skip: 6}, deed{"recover", 1, 0}, 0}, at("fail resource", 1, 0, tick),
		at("use secret", 1, 2, 2*tick), at("recover", 1, 13, 20*tick),
	}},
	"an object is deleted, unseen, just before its protection runs out": {setting{}, []step{
		at("create", 2, 4, 20*tick), {trap{effect: interferes, skip: 15, deed: deed{"fail resource", 0, 7}}, deed{"delete all", 2, 5}, 4 * tick},
		at("replace", 2, 6, tick), at("rewind", 0, 5, tick/10), then("delete all", 0, 3), at("refer", 1, 4, 7*time.Minute),
		at("adopt", 2, 12, tick), at("fail resource", 2, 7, 4*tick),
		{trap{effect: interferes, skip: 2, atMutation: true, deed: deed{"create", 2, 6}}, deed{"replace", 2, 0}, 7 * time.Minute},
		{trap{effect: fails, skip: 9}, deed{"relabel", 0, 10}, tick}, at("lock", 2, 9, 4*tick),
		{trap{effect: crashes, atMutation: true}, deed{"refer", 2, 2}, 7 * time.Minute}, at("revert", 2, 15, 20*tick), then("echo", 2, 14),
		{trap{effect: fails, skip: 2, atMutation: true}, deed{"spoil mail", 2, 8}, time.Minute}, at("publish", 2, 6, 2*tick),
		then("protect", 0, 1), then("policy", 2, 9), at("prune", 2, 9, tick/10),
		{trap{effect: crashes, skip: 2, atMutation: true}, deed{"freeze cache", 2, 11}, tick / 10}, at("delete all", 2, 10, 20*tick),
		then("nothing", 2, 14),
	}},
	"an outsider's cancel is refused, and the update fails": {setting{}, []step{
		at("create", 0, 9, 7*time.Minute), at("fail calls", 0, 9, 0), at("hang", 0, 10, 2*tick),
		{trap{effect: fails, skip: 9}, deed{"revert", 0, 3}, 4 * tick}, {trap{effect: crashes, skip: 3}, deed{"approve", 0, 9}, 4 * tick},
		at("fail resource", 0, 10, 20*tick), at("hang", 0, 5, 7*time.Minute),
	}},
	"a restored group without an image clears a failed create": {setting{kind: nodeGroup, pageSize: 4}, []step{
		{trap{effect: interferes, skip: 3, atMutation: true, deed: deed{"fail resource", 1, 8}}, deed{"image", 1, 0}, time.Minute},
		at("restore", 1, 0, 0), {trap{effect: interferes, atMutation: true, deed: deed{"release image", 1, 5}}, deed{"image", 1, 3}, time.Minute},
		then("outside delete", 1, 0), {trap{effect: stalls, skip: 1, atMutation: true}, deed{"resize", 1, 0}, time.Minute},
	}},
	"a size is set after an outsider's delete has failed": {setting{kind: nodeGroup, polling: true, slowStart: true, lag: 3 * tick}, []step{
		{trap{effect: interferes, atMutation: true, deed: deed{"toggle extra", 1, 12}}, deed{"create", 1, 0}, time.Minute},
		then("release image", 1, 0), {trap{effect: freezes, skip: 11, deed: deed{by: 3}}, deed{"restore", 1, 0}, time.Minute}, then("resize", 1, 0),
		at("fail resource", 1, 11, 0), at("outside delete", 1, 12, 20*tick),
		{trap{effect: fails, skip: 3, atMutation: true}, deed{"scale", 1, 7}, 20 * tick}, at("approval", 1, 12, 2*tick),
		{trap{effect: interferes, skip: 5, deed: deed{"resize", 1, 2}}, deed{"secret", 1, 14}, 2 * tick},
	}},
	"an outsider deletes the stack after No updates": {setting{}, []step{
		then("create", 1, 0), at("fail resource", 1, 6, 2*tick), {trap{effect: fails, atMutation: true}, deed{"hang", 1, 11}, 4 * tick},
		{trap{effect: interferes, skip: 1, atMutation: true, deed: deed{"outside delete", 1, 0}}, deed{"revert", 1, 4}, 4 * tick},
	}},
	"an object that has lost its slot waits for a halted rollout": {setting{slowStart: true}, []step{
		at("create", 0, 0, 0), at("approve", 0, 10, 20*tick), at("create", 1, 0, 0), then("create", 2, 0),
		{trap{effect: fails, skip: 5}, deed{"approve", 2, 0}, time.Minute},
		{trap{effect: crashes, skip: 1, atMutation: true}, deed{"fail resource", 0, 0}, 0}, at("fail calls", 0, 15, 2*tick),
		at("fail resource", 2, 0, 0), then("roll out", 0, 0), at("restart", 0, 0, 7*time.Minute), at("adopt", 1, 9, 20*tick),
	}},
	"a restored object that violates a Guardrail checks for drift": {setting{}, []step{
		{trap{effect: freezes, skip: 14, deed: deed{by: 1}}, deed{"create", 1, 1}, tick / 10},
		{trap{effect: stalls, skip: 15}, deed{"adopt", 1, 7}, 2 * tick}, at("limit", 1, 4, 20*tick), at("recover", 0, 15, 2*tick),
		at("drift policy", 1, 5, 0),
	}},
	"reads show a deleted stack for minutes": {setting{lag: 3 * tick}, []step{
		then("create", 1, 0), {trap{effect: interferes, skip: 5, deed: deed{"tag", 3, 7}}, deed{"fail calls", 1, 15}, tick}, at("delete", 1, 0, 0),
		at("restart", 3, 2, 20*tick), then("create", 3, 0),
		{trap{effect: interferes, skip: 2, atMutation: true, deed: deed{"fail resource", 3, 7}}, deed{"publish", 1, 1}, 4 * tick},
		at("delete", 1, 6, 0), at("step back", 1, 1, 0), at("step back", 3, 9, 7*time.Minute),
		{trap{effect: stalls, skip: 1, atMutation: true}, deed{"resize", 3, 13}, 7 * time.Minute}, at("approval", 1, 4, 4*tick),
		{trap{effect: fails, skip: 12}, deed{"approve", 3, 13}, time.Minute}, at("resize", 1, 12, 4*tick),
	}},
	"a hook holds a node of a found stack that has failed to delete": {setting{kind: nodeGroup, pageSize: 4}, []step{
		{trap{effect: interferes, skip: 3, atMutation: true, deed: deed{"fail resource", 1, 11}}, deed{"image", 1, 0}, time.Minute},
		at("usurp", 1, 5, 4*tick), {trap{effect: interferes, skip: 1, atMutation: true, deed: deed{"secret", 1, 11}}, deed{"restore", 1, 0}, 0},
		{trap{effect: fails, skip: 10}, deed{"fail Auto Scaling", 1, 9}, 20 * tick}, then("image", 1, 3), at("fail resource", 1, 12, tick),
		{trap{effect: crashes, skip: 7}, deed{"outside delete", 1, 0}, time.Minute}, at("spoil mail", 1, 3, tick/10),
		{trap{effect: stalls, skip: 5}, deed{"resize", 1, 0}, time.Minute},
	}},
	"a former leader's create arrives after the size has been edited": {setting{kind: nodeGroup, pageSize: 4}, []step{
		then("create", 1, 0), at("restore", 1, 0, 0),
		{trap{effect: interferes, skip: 10, deed: deed{"replace", 1, 0}}, deed{"secret", 1, 4}, 7 * time.Minute},
		{trap{effect: interferes, skip: 3, deed: deed{"delete", 1, 0}}, deed{"nothing", 1, 0}, time.Minute}, then("autoscale", 1, 12),
		at("image", 1, 5, tick/10), at("rebalance", 1, 11, tick), at("restore", 1, 4, tick),
		{trap{effect: fails, skip: 2, atMutation: true}, deed{"fail resource", 1, 14}, 4 * tick},
		{trap{effect: stalls, skip: 4}, deed{"step back", 1, 11}, time.Minute}, at("resize", 1, 11, tick/10),
		{trap{effect: freezes, atMutation: true, deed: deed{by: 14}}, deed{"scale", 1, 8}, 0}, then("freeze cache", 1, 10),
		at("create", 1, 11, 2*tick), then("scale", 1, 1),
	}},
	"another resource that has vanished keeps protection from being switched off": {setting{slowStart: true, lag: 3 * tick}, []step{
		then("lock", 0, 0), then("drift", 0, 7),
		{trap{effect: interferes, skip: 3, atMutation: true, deed: deed{"revert", 0, 1}}, deed{"delete", 0, 0}, time.Minute}, then("lock", 0, 0),
		{trap{effect: interferes, atMutation: true, deed: deed{"drift", 0, 6}}, deed{"note", 0, 15}, tick / 10}, at("upgrade", 0, 3, 0),
		{trap{effect: crashes, skip: 1, atMutation: true}, deed{"step back", 0, 15}, 4 * tick},
		{trap{effect: interferes, skip: 9, deed: deed{"tag", 0, 12}}, deed{"drift", 0, 10}, 7 * time.Minute}, at("toggle extra", 0, 13, 0),
		at("drift", 0, 11, 2*tick), {trap{effect: interferes, skip: 15, deed: deed{"echo", 0, 6}}, deed{"resize", 0, 15}, time.Minute},
		at("use secret", 0, 5, 4*tick),
	}},
	"running a plan is denied on a stack with a service role": {setting{}, []step{
		{trap{effect: crashes}, deed{"tenancy", 0, 1}, time.Minute}, then("create", 0, 0), then("tenancy", 0, 3),
		{trap{effect: interferes, skip: 2, atMutation: true, deed: deed{"fail calls", 0, 14}}, deed{"resize", 0, 0}, time.Minute},
	}},
	"an object that has lost its slot keeps its plan": {setting{lag: tick / 2}, []step{
		at("create", 0, 0, 0), {trap{effect: crashes, skip: 2, atMutation: true}, deed{"create", 1, 0}, 0},
		{trap{effect: interferes, skip: 2, atMutation: true, deed: deed{"step back", 1, 8}}, deed{"create", 2, 0}, time.Minute},
		{trap{effect: crashes, atMutation: true}, deed{"approve", 2, 0}, time.Minute},
		{trap{effect: interferes, skip: 5, deed: deed{"fail resource", 0, 11}}, deed{"fail calls", 2, 5}, 0}, at("fail resource", 0, 0, 0),
		{trap{effect: crashes, atMutation: true}, deed{"fail resource", 2, 0}, 0},
		{trap{effect: interferes, skip: 1, atMutation: true, deed: deed{"fail calls", 2, 6}}, deed{"roll out", 0, 0}, time.Minute},
		{trap{effect: interferes, skip: 2, atMutation: true, deed: deed{"approve", 2, 15}}, deed{"publish", 0, 15}, tick},
		at("restart", 0, 0, 7*time.Minute),
		{trap{effect: interferes, skip: 2, atMutation: true, deed: deed{"resize", 1, 14}}, deed{"fail resource", 2, 12}, 20 * tick},
	}},
	"a former leader's plan arrives after the stack was handed over": {setting{polling: true}, []step{
		{trap{effect: freezes, atMutation: true}, deed{"create", 0, 0}, time.Minute},
		{trap{effect: interferes, skip: 5, deed: deed{"create", 0, 14}}, deed{"approve", 1, 15}, 20 * tick},
		{trap{effect: fails, skip: 1}, deed{"move namespace", 1, 9}, time.Minute},
		{trap{effect: freezes, atMutation: true}, deed{"nothing", 0, 13}, tick / 10},
		{trap{effect: freezes, atMutation: true, deed: deed{by: 3}}, deed{"secret", 0, 6}, tick}, at("toggle extra", 0, 12, 2*tick),
		at("hand over", 0, 5, tick),
	}},
	"stale reads that last show a new object the stack that its namesake gave away": {setting{}, []step{
		then("create", 1, 0), {trap{effect: stalls, skip: 12}, deed{"create", 3, 0}, time.Minute}, then("delete", 1, 0), then("nothing", 3, 0),
		then("fail resource", 1, 6),
		{trap{effect: interferes, skip: 3, atMutation: true, deed: deed{"nothing", 3, 7}}, deed{"step back", 1, 11}, time.Minute},
		{trap{effect: fails, skip: 2}, deed{"create", 1, 3}, 20 * tick},
		{trap{effect: interferes, skip: 2, atMutation: true, deed: deed{"secret", 1, 7}}, deed{"step back", 1, 10}, tick},
		at("retry", 3, 7, 7*time.Minute),
	}},
	"an outsider makes a vanished resource again, protected, while its stack is to be deleted": {setting{lag: 3 * tick}, []step{
		{trap{effect: interferes, skip: 6, deed: deed{"move namespace", 0, 4}}, deed{"lock", 0, 0}, time.Minute}, then("drift", 0, 7),
		then("delete", 0, 0), {trap{effect: fails, skip: 2, atMutation: true}, deed{"lock", 0, 0}, time.Minute},
		at("outside update", 0, 7, 7*time.Minute),
	}},
	"the wait for referrers runs out during a stale read of a stack that was handed over": {setting{kind: keeper, lag: tick / 2}, []step{
		then("depend", 1, 0), {trap{effect: fails}, deed{"approve", 1, 6}, 20 * tick},
		{trap{effect: fails, skip: 15}, deed{"create", 0, 0}, time.Minute}, at("delete source", 0, 1, tick),
		{trap{effect: stalls, skip: 4}, deed{"delete", 0, 0}, 0}, at("hand over", 0, 8, 4*tick),
		{trap{effect: stalls, skip: 2, atMutation: true}, deed{"delete", 1, 0}, time.Minute},
	}},
	"a group's size is edited just before its object is read": {setting{kind: nodeGroup, lag: tick / 2}, []step{
		then("create", 1, 0), at("restore", 1, 0, 0),
		{trap{effect: freezes, atMutation: true, deed: deed{by: 9}}, deed{"nothing", 1, 0}, time.Minute},
		{trap{effect: interferes, skip: 7, deed: deed{"revert", 1, 8}}, deed{"image", 1, 13}, 20 * tick}, at("resize", 1, 1, tick/10),
		{trap{effect: interferes, skip: 14, deed: deed{"scale", 1, 8}}, deed{"publish", 1, 0}, time.Minute},
	}},
	"an object is created just before a reconcile of its predecessor reads it": {setting{lag: 3 * tick}, []step{
		{trap{effect: crashes, atMutation: true}, deed{"create", 0, 0}, time.Minute}, at("delete all", 0, 12, 0), at("approval", 0, 13, tick),
		at("outside delete", 0, 3, 2*tick), {trap{effect: interferes, skip: 7, deed: deed{"policy", 0, 7}}, deed{"freeze cache", 0, 8}, time.Minute},
	}},
	"a retry comes between a frozen leader's cancel and an outsider's": {setting{}, []step{
		then("create", 1, 0), {trap{effect: freezes, skip: 2, atMutation: true, deed: deed{by: 2}}, deed{"hang", 1, 7}, 2 * tick},
		at("retry", 1, 0, 4*tick), then("outside cancel", 1, 7),
	}},
	"a model changes and changes back while an object without a slot deletes its plan": {setting{polling: true, slowStart: true, lag: 3 * tick}, []step{
		{trap{effect: crashes, skip: 2, atMutation: true}, deed{"create", 0, 0}, 0},
		{trap{effect: crashes, skip: 11}, deed{"fail calls", 0, 13}, time.Minute},
		{trap{effect: interferes, atMutation: true, deed: deed{"note", 0, 14}}, deed{"create", 1, 0}, 0},
		{trap{effect: interferes, deed: deed{"delete", 2, 5}}, deed{"create", 2, 0}, time.Minute}, then("approve", 2, 0),
		{trap{effect: fails, skip: 6}, deed{"slow AWS", 0, 2}, 0},
		{trap{effect: interferes, skip: 3, atMutation: true, deed: deed{"nothing", 2, 15}}, deed{"roll out", 0, 0}, 4 * tick},
		at("fail calls", 0, 14, 2*tick), at("resize", 0, 2, tick/10), at("roll out", 0, 3, 2*tick), at("roll out", 1, 2, 2*tick),
		at("usurp", 2, 6, tick/10),
	}},
}

func TestCornersIncludeWhatSoaksHaveFound(t *testing.T) {
	playEach(t, soakedCorners)
}
