package campaign

import (
	"fmt"
	"math/bits"
	"reflect"
	"time"

	"pgregory.net/rapid"

	"github.com/aws-operator/aws-operator/internal/sandbox"
)

// history is one test case. Playing it again gives the same trace, but for the operator's random tokens.
type history struct {
	setting
	steps []step
}

// setting is what holds for a whole history.
type setting struct {
	seed     uint64
	readings sandbox.Behavior
	polling  bool
	// lag is how long DescribeStacks shows a finished stack as in progress.
	lag time.Duration
	// slowStart makes DescribeStacks show a stack as untouched for a moment after an update has begun.
	slowStart bool
}

func (s setting) String() string {
	text := fmt.Sprintf("polling %t, lag %s, slow start %t, readings:", s.polling, s.lag, s.slowStart)
	for field, value := range reflect.ValueOf(s.readings).Fields() {
		if value.Bool() {
			text += " " + field.Name
		}
	}
	return text
}

// step sets a trap, does something, and lets time pass.
type step struct {
	trap trap
	deed deed
	wait time.Duration
}

func (s step) String() string {
	if s.trap.effect == "" {
		return fmt.Sprintf("%s, wait %s", s.deed, s.wait)
	}
	return fmt.Sprintf("%s, wait %s, %s", s.deed, s.wait, s.trap)
}

// deed is an action, the index of the subject that it concerns, and a number below 16 that picks its variant.
type deed struct {
	action  string
	who, by int
}

func (d deed) String() string { return fmt.Sprintf("%s(%d, %d)", d.action, d.who, d.by) }

// below draws evenly. rapid's own integers favour small values, which would starve the later actions.
func below(t *rapid.T, n int) (drawn int) {
	for range bits.Len(uint(n - 1)) {
		if drawn *= 2; coin.Draw(t, "") {
			drawn++
		}
	}
	return drawn % n
}

var coin = rapid.Bool()

func oneOf[T any](t *rapid.T, choices ...T) T { return choices[below(t, len(choices))] }

// menu lists each action's name as often as its weight says.
func menu(fits func(action) bool) (names []string) {
	for _, a := range actions {
		for range a.weight {
			if fits(a) {
				names = append(names, a.name)
			}
		}
	}
	return names
}

// histories makes histories that shrink towards doing nothing.
func histories() *rapid.Generator[history] {
	all, instant := menu(func(action) bool { return true }), menu(func(a action) bool { return !a.betweenReconciles })
	return rapid.Custom(func(t *rapid.T) history {
		h := history{setting: setting{
			seed: uint64(below(t, 256)), polling: below(t, 4) == 3, lag: oneOf(t, 0, 0, tick/2, 3*tick), slowStart: coin.Draw(t, ""),
		}}
		for _, reading := range reflect.ValueOf(&h.readings).Elem().Fields() {
			reading.SetBool(coin.Draw(t, ""))
		}
		// Most steps concern one subject, since faults that matter come in combinations.
		lead := oneOf(t, 0, 1, 0, 1, 0, 1, 2, 2)
		draw := func(t *rapid.T, names []string) deed {
			return deed{oneOf(t, names...), (lead + oneOf(t, 0, 0, 0, 0, 0, 0, 1, 2)) % 3, below(t, 16)}
		}
		steps := rapid.Custom(func(t *rapid.T) step {
			s := step{deed: draw(t, all), wait: oneOf(t, time.Minute, 20*tick, 0, tick/10, tick, 2*tick, 4*tick, 7*time.Minute)}
			if s.trap.effect = oneOf(t, "", "", "", "", "", "", "", "", "", crashes, crashes, fails, fails, stalls, interferes, interferes); s.trap.effect != "" {
				s.trap.atMutation, s.trap.deed = coin.Draw(t, ""), draw(t, instant)
				if s.trap.skip = below(t, 16); s.trap.atMutation {
					s.trap.skip %= 4
				}
			}
			return s
		})
		for range 3 {
			h.steps = append(h.steps, rapid.SliceOfN(steps, 0, 12).Draw(t, "")...)
		}
		first := steps.Draw(t, "")
		first.deed.action, first.deed.who = "create", lead
		h.steps = append([]step{first}, h.steps...)
		return h
	})
}
