package sandbox

import (
	"container/heap"
	"context"
	"time"
)

// clock is the simulator's time and its schedule of work.
type clock struct {
	manual, stopped bool
	now             time.Time
	schedule        schedule
	sequence        uint64
	timer           *time.Timer
	timerAt         time.Time
}

type scheduled struct {
	at       time.Time
	sequence uint64 // keeps work that is due at the same moment in order
	run      func()
}

type schedule []scheduled

func (h schedule) Len() int      { return len(h) }
func (h schedule) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *schedule) Push(v any)   { *h = append(*h, v.(scheduled)) }

func (h schedule) Less(i, j int) bool {
	return h[i].at.Before(h[j].at) || h[i].at.Equal(h[j].at) && h[i].sequence < h[j].sequence
}

func (h *schedule) Pop() any {
	last := len(*h) - 1
	v := (*h)[last]
	(*h)[last], *h = scheduled{}, (*h)[:last]
	return v
}

func (c *clock) after(d time.Duration, run func()) {
	c.sequence++
	heap.Push(&c.schedule, scheduled{c.now.Add(max(d, 0)), c.sequence, run})
}

func (c *clock) runUntil(t time.Time) {
	for len(c.schedule) > 0 && !c.schedule[0].at.After(t) {
		next := heap.Pop(&c.schedule).(scheduled)
		c.now = next.at
		next.run()
	}
	if t.After(c.now) {
		c.now = t
	}
}

// lock takes the lock, brings the world up to date, and returns the function that unlocks it.
func (s *Sandbox) lock() func() {
	s.mu.Lock()
	if s.manual {
		s.runUntil(s.now)
	} else {
		s.runUntil(time.Now().UTC())
	}
	return s.unlock
}

// unlock sets the one timer, so that messages go out on time while nobody is calling.
func (s *Sandbox) unlock() {
	defer s.mu.Unlock()
	switch {
	case s.manual:
	case s.stopped || len(s.schedule) == 0:
		if s.timer != nil {
			s.timer.Stop()
			s.timerAt = time.Time{}
		}
	case s.timer == nil:
		s.timerAt = s.schedule[0].at
		s.timer = time.AfterFunc(time.Until(s.timerAt), s.tick)
	case !s.timerAt.Equal(s.schedule[0].at):
		s.timerAt = s.schedule[0].at
		s.timer.Reset(time.Until(s.timerAt))
	}
}

func (s *Sandbox) tick() {
	defer s.lock()()
	s.timerAt = time.Time{}
}

// pause lets go of the lock until d has passed on the real clock or wake is closed. It reports
// false if the caller has gone or the sandbox was closed.
func (s *Sandbox) pause(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	s.unlock()
	defer s.lock() // taken again on return, for the caller to release
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	case <-s.closed:
		return false
	}
	return ctx.Err() == nil
}

// Now is the sandbox's time.
func (s *Sandbox) Now() time.Time {
	defer s.lock()()
	return s.now
}

// Advance moves the manual clock on, and runs what falls due. It panics on the real clock.
func (s *Sandbox) Advance(d time.Duration) {
	defer s.lock()()
	s.needManualClock()
	s.runUntil(s.now.Add(d))
}

// Settle moves the manual clock on until every stack is at rest or held, and every delayed
// message has arrived. It panics on the real clock.
func (s *Sandbox) Settle() {
	defer s.lock()()
	s.needManualClock()
	for len(s.schedule) > 0 {
		s.runUntil(s.schedule[0].at)
	}
}

// settleAfter makes Settle pass a moment at which nothing runs but something becomes visible.
func (s *Sandbox) settleAfter(d time.Duration) {
	if s.manual {
		s.after(d, func() {})
	}
}

func (s *Sandbox) needManualClock() {
	if !s.manual {
		panic("sandbox: only a manual clock can be moved; set Options.ManualClock")
	}
}
