package notify

import (
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
)

const (
	// A stack in flight is checked after this much silence, with and without a working queue.
	checkListening = 30 * time.Second
	checkPolling   = 5 * time.Second
	// checkSpacing is the least time between two checks.
	checkSpacing = 250 * time.Millisecond
	// sweepRetry is the wait after a sweep that failed.
	sweepRetry = 30 * time.Second
	// longestSilence is how long a queue may be silent beside stacks at work before its subscription is renewed.
	longestSilence = 5 * time.Minute
	pageSize       = 100
)

// checkerState belongs to check, which never runs twice at once.
type checkerState struct {
	nextSweep, nextRenewal time.Time
	// otherPages is how many more pages a listing has than our own stacks fill.
	otherPages  int
	sweepFailed bool
}

func (l *location) spacing() time.Duration {
	return max(l.watcher.TimeScale.Of(checkSpacing), 10*time.Millisecond)
}

func (l *location) checkSoon() { l.watcher.checkers.AddAfter(l, l.spacing(), schedule.Normal) }

// check converges without messages: it sweeps at start and each sync period, and checks the stacks in flight. It
// returns the wait until either is due again.
func (l *location) check() time.Duration {
	clock, state, untilRelease := l.watcher.Clock, &l.checker, l.watcher.releaseIfUnused(l)
	if l.ctx.Err() != nil {
		return 0
	}
	if !clock.Now().Before(state.nextSweep) {
		l.sweep()
	}
	due, all, next := l.dueForCheck()
	if len(due) == 0 {
		return max(min(next, untilRelease, state.nextSweep.Sub(clock.Now())), l.spacing())
	}
	began := clock.Now()
	if began.After(state.nextRenewal) && l.resubscribeIfSilent() {
		state.nextRenewal = began.Add(l.watcher.TimeScale.Of(longestSilence))
	}
	if !state.sweepFailed && len(all) > max(1, state.otherPages+l.ownPages()) && l.sweep() {
		l.checked(all, began)
		return l.spacing()
	}
	for _, key := range due {
		l.watcher.Objects.Refresh(key, nil)
	}
	l.checked(due, clock.Now())
	return l.spacing()
}

func (l *location) ownPages() int { return (l.watcher.Index.CountAt(l.at) + pageSize - 1) / pageSize }

// dueForCheck returns the stacks in flight that are due a check, all that are not waiting for a read anyway, and the
// wait until one is due.
func (l *location) dueForCheck() (due, all []object.Key, next time.Duration) {
	limit := l.watcher.TimeScale.Of(checkPolling)
	if l.listening() {
		limit = l.watcher.TimeScale.Of(checkListening)
	}
	inFlight := l.watcher.Index.InFlight(l.at)
	l.metrics.InFlight.Set(float64(len(inFlight)))
	l.mu.Lock()
	defer l.mu.Unlock()
	now, lastActivity := l.watcher.Clock.Now(), make(map[object.Key]time.Time, len(inFlight))
	next = l.watcher.SyncPeriod
	for _, obj := range inFlight {
		key := obj.Key()
		last, known := l.lastActivity[key]
		refreshing := l.watcher.Objects.Refreshing(key)
		if refreshing || !known {
			last = now
		}
		lastActivity[key], next = last, min(next, limit-now.Sub(last))
		if !refreshing {
			all = append(all, key)
		}
		if now.Sub(last) >= limit {
			due = append(due, key)
		}
	}
	l.lastActivity = lastActivity
	return due, all, next
}

func (l *location) checked(keys []object.Key, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range keys {
		if l.lastActivity[key].Before(at) {
			l.lastActivity[key] = at
		}
	}
}

// resubscribeIfSilent covers a deleted subscription or a changed queue policy, which fail without any error.
func (l *location) resubscribeIfSilent() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	silent := l.up && l.watcher.Clock.Since(l.lastMessage) > l.watcher.TimeScale.Of(longestSilence)
	l.subscribed = l.subscribed && !silent
	return silent
}

// sweep lists the location's stacks and refreshes each object whose status disagrees. It reports whether it could.
func (l *location) sweep() bool {
	before := map[object.Key]*object.Object{}
	listed := map[string]*stack.Stack{}
	for _, obj := range l.watcher.Index.At(l.at) {
		before[obj.Key()], listed[obj.Status.Target.StackName] = obj, nil
	}
	pages := 0
	err := l.withClient(func(client *cloud.Client) (err error) {
		pages, err = client.ListStacks(l.ctx, func(s *stack.Stack) {
			if _, ours := listed[s.Name]; ours {
				listed[s.Name] = s
			}
		})
		return err
	})
	state, wait := &l.checker, l.watcher.SyncPeriod
	if state.sweepFailed = err != nil; state.sweepFailed {
		if l.ctx.Err() == nil {
			l.log().Error(err, "Cannot list stacks, so changes made outside may go unnoticed for now")
		}
		state.nextSweep = l.watcher.Clock.Now().Add(min(wait, l.watcher.TimeScale.Of(sweepRetry)))
		return false
	}
	state.otherPages, state.nextSweep = pages-l.ownPages(), l.watcher.Clock.Now().Add(wait)
	for _, obj := range l.watcher.Index.At(l.at) {
		// A listing takes time. An object that agreed with it at either end has moved on by itself.
		old, s := before[obj.Key()], listed[obj.Status.Target.StackName]
		if old != nil && stack.Differs(&old.Status, s) && stack.Differs(&obj.Status, s) {
			l.watcher.Objects.Refresh(obj.Key(), nil)
		}
	}
	return true
}
