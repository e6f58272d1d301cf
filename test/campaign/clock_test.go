package campaign

import (
	"iter"
	"slices"
	"time"

	"k8s.io/utils/clock"
)

// simClock runs the operator's timers one at a time, in a fixed order. Each runs as a coroutine, so that a long
// poll can wait without holding up the rest.
type simClock struct {
	// The operator uses no other method, or this nil would show it.
	clock.WithDelayedExecution
	w      *world
	timers []*timer
	// current is the task that is running, and parked those that wait for something.
	current *task
	parked  []*task
}

type timer struct {
	clock.Timer
	clock *simClock
	at    time.Time
	run   func()
}

type task struct {
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	ready  func() bool
}

func (c *simClock) Now() time.Time { return c.w.now }

func (c *simClock) Since(t time.Time) time.Duration { return c.w.now.Sub(t) }

func (c *simClock) AfterFunc(d time.Duration, run func()) clock.Timer {
	t := &timer{clock: c, at: c.w.now.Add(d), run: run}
	i := slices.IndexFunc(c.timers, func(other *timer) bool { return other.at.After(t.at) })
	if i < 0 {
		i = len(c.timers)
	}
	c.timers = slices.Insert(c.timers, i, t)
	return t
}

func (t *timer) Stop() bool {
	before := len(t.clock.timers)
	t.clock.timers = slices.DeleteFunc(t.clock.timers, func(other *timer) bool { return other == t })
	return len(t.clock.timers) < before
}

// step runs one task that is due, until it ends or parks. It reports whether there was one.
func (c *simClock) step() bool {
	if i := slices.IndexFunc(c.parked, func(t *task) bool { return t.ready() }); i >= 0 {
		c.current = c.parked[i]
		c.parked = slices.Delete(c.parked, i, i+1)
	} else if len(c.timers) > 0 && !c.timers[0].at.After(c.w.now) {
		t, run := &task{}, c.timers[0].run
		t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
			t.yield = yield
			run()
		})
		c.current, c.timers = t, c.timers[1:]
	} else {
		return false
	}
	c.current.resume()
	return true
}

// park suspends the running task until it is ready. It returns false if the process has ended instead.
func (c *simClock) park(ready func() bool) bool {
	t := c.current
	t.ready, c.parked = ready, append(c.parked, t)
	return t.yield(struct{}{})
}

// next is when the next timer is due, or limit if that is sooner.
func (c *simClock) next(limit time.Time) time.Time {
	if len(c.timers) > 0 && c.timers[0].at.Before(limit) {
		return c.timers[0].at
	}
	return limit
}

func (c *simClock) stop() {
	for _, t := range c.parked {
		t.stop()
	}
}
