package campaign

import (
	"testing"
	"time"
)

// corners are histories that are easy to get wrong, and too rare to leave to chance.
var corners = map[string][]step{
	// Another object goes first, or the sweep at start would find the stack.
	"the create's answer is lost, and the object deleted": {
		at("create", 0, 0, time.Minute),
		{trap{effect: fails, skip: 1, atMutation: true}, deed{"create", 1, 0}, time.Nanosecond}, at("delete", 1, 0, time.Minute),
	},
	"the answer to ExecuteChangeSet is lost": {
		at("create", 0, 0, time.Minute), {trap{effect: fails, skip: 3, atMutation: true}, deed{"resize", 0, 0}, time.Minute},
	},
	"the answer to an adopting ExecuteChangeSet is lost, and the object deleted": {
		at("replace", 2, 15, time.Minute), {trap{effect: fails, skip: 1, atMutation: true}, deed{"approve", 2, 3}, tick * 3 / 4}, at("delete", 2, 4, time.Minute),
	},
	"an update of unknown fate ends between the next read and the next call": {
		at("create", 1, 0, time.Minute), {trap{effect: crashes, skip: 5}, deed{"resize", 1, 0}, 100 * time.Millisecond},
		{trap{effect: stalls, skip: 4}, deed{"nothing", 1, 0}, time.Minute},
	},
	"a crash follows the deletion of a plan, and the edit is undone": {
		at("create", 0, 0, time.Minute), at("toggle extra", 0, 0, time.Minute),
		{trap{effect: crashes, skip: 1, atMutation: true}, deed{"limit", 0, 2}, 100 * time.Millisecond}, at("drop a Guardrail", 0, 0, time.Minute),
	},
	"a crash follows the second of two updates, before the first one's outputs are published": {
		at("create", 1, 0, time.Minute), at("resize", 1, 0, tick/10), {trap{effect: crashes, skip: 1, atMutation: true}, deed{"resize", 1, 1}, time.Minute},
	},
	"the cache stays behind an edit": {
		at("create", 1, 0, time.Minute), at("freeze cache", 1, 2, 0), at("resize", 1, 0, 0), at("outside update", 1, 0, 2*time.Minute),
	},
	"a retry comes before anybody knows that the stack is lost": {
		at("create", 0, 0, time.Minute), at("spoil mail", 0, 0, 0), at("outside delete", 0, 0, time.Minute), at("resize", 0, 0, 0), at("retry", 0, 0, time.Minute),
	},
	"another stack takes the name of a lost one": {at("create", 0, 0, time.Minute), at("usurp", 0, 0, time.Minute)},
	"the stack is handed over before its update is seen to end": {
		at("create", 1, 0, time.Minute), at("spoil mail", 1, 0, 0), at("resize", 1, 0, 10*tick), at("hand over", 1, 0, time.Minute),
	},
	"an outsider updates the stack before our update is seen to end": {
		at("create", 1, 0, time.Minute), at("spoil mail", 1, 0, 0), at("resize", 1, 0, 10*tick), at("outside update", 1, 0, time.Minute),
	},
	"an outsider's update rolls back before ours is seen to end": {
		at("create", 1, 0, time.Minute), at("spoil mail", 1, 0, 0), at("resize", 1, 0, 10*tick), at("outside update", 1, 2, 25*tick),
		at("revert", 1, 0, time.Minute),
	},
	"an update of unknown fate is reverted and suspended": {
		at("create", 1, 0, time.Minute), {trap{effect: crashes, skip: 1, atMutation: true}, deed{"resize", 1, 0}, time.Nanosecond},
		at("revert", 1, 0, 0), at("suspend", 1, 0, time.Minute),
	},
	"a plan waits on a stack whose outside delete fails": {
		at("create", 0, 0, time.Minute), at("replace", 0, 0, time.Minute), at("fail resource", 0, 3, 0), at("outside delete", 0, 0, time.Minute),
	},
	"a restored object's stack repeats an earlier password": {
		at("create", 0, 0, time.Minute), at("secret", 0, 0, 0), at("restore", 0, 0, 0), at("fail resource", 0, 1, time.Minute),
	},
	"a stack that never completed repeats its password as it is deleted": {
		at("fail resource", 0, 15, 0), at("create", 0, 0, tick/10), at("delete", 0, 0, tick/10), at("restart", 0, 0, time.Minute),
	},
	"a stack repeats, as it is deleted, a password that spec and attempt have dropped": {
		at("fail resource", 0, 15, 0), at("create", 0, 0, tick/10), at("delete", 0, 0, tick/10), at("use secret", 0, 1, 0), at("restart", 0, 0, time.Minute),
	},
	"the plan of a restored object would show the password that it removes": {
		at("create", 0, 0, time.Minute), at("replace", 0, 0, 0), at("use secret", 0, 1, 0), at("restore", 0, 0, time.Minute),
	},
	"the create's answer is lost, and the namespace moves": {
		at("create", 0, 0, time.Minute),
		{trap{effect: fails, skip: 1, atMutation: true}, deed{"create", 1, 0}, time.Nanosecond}, at("move namespace", 0, 0, time.Minute),
	},
	"a crash follows a second create, and the object is deleted": {
		at("create", 1, 0, time.Minute), {trap{effect: crashes, skip: 1, atMutation: true}, deed{"outside delete", 1, 0}, tick + tick/10},
		at("delete", 1, 0, time.Minute),
	},
	"another stack takes the name between the read and the delete": {
		at("create", 1, 0, time.Minute), {trap{effect: interferes, atMutation: true, deed: deed{"usurp", 1, 0}}, deed{"delete", 1, 0}, time.Minute},
	},
	"the stack is handed over unheard, and the object edited": {
		at("create", 1, 0, time.Minute), at("spoil mail", 1, 0, 0), at("hand over", 1, 0, time.Minute), at("resize", 1, 0, time.Minute),
	},
	"Retain is set just behind the delete": {
		at("create", 1, 0, time.Minute), {trap{effect: interferes, deed: deed{"retain", 1, 0}}, deed{"delete", 1, 0}, time.Minute},
	},
	"the update's answer is lost, and the edit reverted": {
		at("create", 1, 0, time.Minute), {trap{effect: fails, skip: 1, atMutation: true}, deed{"resize", 1, 0}, time.Nanosecond},
		at("revert", 1, 0, time.Minute),
	},
	"a late message brings a read just as the next update begins": {
		at("create", 1, 0, time.Minute), at("resize", 1, 0, time.Minute), at("resize", 1, 1, tick/10), at("echo", 1, 0, time.Minute),
	},
	"an edit follows an upgrade at once": {at("create", 1, 0, time.Minute), at("upgrade", 1, 0, 0), at("resize", 1, 0, time.Minute)},
	"an upgrade":                         {at("create", 1, 0, time.Minute), at("upgrade", 1, 0, time.Minute)},
	"an edit comes during the update":    {at("create", 1, 0, time.Minute), at("resize", 1, 0, tick/10), at("resize", 1, 1, time.Minute)},
	"a create and an update always fail": {at("resize", 0, 7, time.Minute), at("create", 1, 0, time.Minute), at("resize", 1, 7, time.Minute)},
	"each kind of input changes alone, while the ConfigMap is renamed": {
		at("create", 0, 0, time.Minute), at("secret", 0, 0, time.Minute), at("tag", 0, 0, tick/10), at("publish", 0, 0, time.Minute),
		at("create", 1, 0, time.Minute), at("note", 1, 0, time.Minute),
	},
	"status goes back to before the object was made again": {
		at("create", 0, 0, time.Minute), at("delete", 0, 0, time.Minute), at("create", 0, 0, time.Minute), at("rewind", 0, 0, time.Minute),
	},
	"status goes back to before a create that failed": {
		at("create", 0, 0, time.Minute), at("delete", 0, 0, time.Minute), at("fail resource", 0, 0, time.Minute), at("create", 0, 0, 20*time.Second),
		at("rewind", 0, 0, time.Minute),
	},
	"status goes back to before the object was made again, and it is deleted": {
		at("create", 0, 0, time.Minute), at("delete", 0, 0, time.Minute), at("create", 0, 0, time.Minute), at("rewind", 0, 0, 0),
		at("delete", 0, 0, time.Minute),
	},
	"a stack is deleted just before it moves, and its first object makes another": {
		then("create", giver, 0), at("delete", giver, 0, 0),
		{trap{effect: interferes, skip: 2, atMutation: true, deed: deed{"outside delete", giver, 0}}, deed{"create", taker, 0}, time.Minute}, then("create", giver, 0),
	},
	"the last status before a crash reaches the cache after the restart": {
		then("create", 0, 0), then("outside delete", 0, 0), at("freeze cache", 0, 2, 0), at("step back", 0, 0, 0), at("echo", 0, 0, tick/2), then("restart", 0, 0),
	},
	"a cycle of three shrinks to two": {
		then("refer", 0, 0), then("refer", 1, 0), then("refer", 2, 0), then("refer", 1, 8),
	},
	"a cycle shrinks behind an object whose stack is another cluster's": {
		then("usurp", 2, 10), then("refer", 0, 10), then("refer", 0, 7), then("refer", 1, 7), then("refer", 2, 11),
	},
	"a restored object's create meets its own stack": {at("create", 1, 0, time.Minute), at("restore", 1, 0, time.Minute)},
	"a read fails with nothing else to wake the object": {
		at("create", 1, 0, time.Minute), at("fail calls", 1, 6, 0), at("resize", 1, 0, time.Minute),
	},
	"a message repeats a password that the spec has dropped": {
		at("fail resource", 0, 0, 0), at("create", 0, 0, time.Minute), at("secret", 0, 0, time.Minute), at("use secret", 0, 1, time.Minute),
		at("restart", 0, 0, tick), at("echo", 0, 99, time.Minute),
	},
	"a replaced resource repeats its password just as the update ends": {
		at("create", 0, 0, time.Minute), at("secret", 0, 0, 0), at("replace", 0, 0, tick*3/2), at("restart", 0, 0, time.Minute),
		at("fail resource", 0, 15, 0), at("approve", 0, 0, time.Minute), at("echo", 0, 0, time.Minute),
	},
}

func TestCornersKeepEveryPromise(t *testing.T) {
	for name, steps := range corners {
		t.Run(name, func(t *testing.T) {
			for _, s := range []setting{{}, {slowStart: true}} {
				if err := newWorld(history{s, steps}).play(); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func playEach(t *testing.T, histories map[string]history) {
	for name, h := range histories {
		t.Run(name, func(t *testing.T) {
			if err := newWorld(h).play(); err != nil {
				t.Fatal(err)
			}
		})
	}
}
