package notify

import (
	"context"
	"time"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/metrics"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
)

const (
	// A stack in flight is checked after this much silence, with and without a working queue.
	checkListening = 30 * time.Second
	checkPolling   = 5 * time.Second
	checkTick      = 250 * time.Millisecond
	// sweepRetry is the wait after a sweep that failed.
	sweepRetry = 30 * time.Second
	// deafAfter is how long a queue may be silent beside stacks at work before its subscription is renewed.
	deafAfter = 5 * time.Minute
	pageSize  = 100
)

// check converges without messages: it sweeps at start and each sync period, and checks the stacks in flight.
func (w *watcher) check(ctx context.Context) {
	var nextSweep, nextRenewal time.Time
	// unlisted is how many more pages a listing has than our own stacks fill.
	unlisted, listable := 0, true
	list := func() bool {
		pages, err := w.sweep(ctx)
		if listable = err == nil; listable {
			unlisted = pages - w.ownPages()
			nextSweep = time.Now().Add(w.hub.SyncPeriod)
		} else if ctx.Err() == nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Cannot list stacks, so changes made outside may go unnoticed for now")
			nextSweep = time.Now().Add(min(w.hub.SyncPeriod, w.hub.TimeScale.Of(sweepRetry)))
		}
		return listable
	}
	for ok := true; ok; ok = sleep(ctx, max(w.hub.TimeScale.Of(checkTick), 10*time.Millisecond)) {
		if time.Now().After(nextSweep) {
			list()
		}
		due, all := w.silent()
		if len(due) == 0 {
			continue
		}
		if time.Now().After(nextRenewal) && w.doubtIfDeaf() {
			nextRenewal = time.Now().Add(w.hub.TimeScale.Of(deafAfter))
		}
		if listable && len(all) > max(1, unlisted+w.ownPages()) {
			began := time.Now()
			if list() {
				w.checked(all, began)
				continue
			}
		}
		for _, key := range due {
			w.hub.Marker.MarkDirty(key, nil)
		}
		w.checked(due, time.Now())
	}
}

func (w *watcher) ownPages() int { return (len(w.hub.Fleet.At(w.at)) + pageSize - 1) / pageSize }

// silent returns the stacks in flight that are due a check, and all that are not waiting for a read anyway.
func (w *watcher) silent() (due, all []object.Key) {
	limit := w.hub.TimeScale.Of(checkPolling)
	if w.listening() {
		limit = w.hub.TimeScale.Of(checkListening)
	}
	flying := w.hub.Fleet.InFlight(w.at)
	metrics.StacksInFlight.WithLabelValues(w.at.Account, w.at.Region).Set(float64(len(flying)))
	w.mu.Lock()
	defer w.mu.Unlock()
	now, heard := time.Now(), make(map[object.Key]time.Time, len(flying))
	for _, obj := range flying {
		key := obj.Key()
		last, known := w.heard[key]
		dirty := w.hub.Marker.Dirty(key)
		if dirty || !known {
			last = now
		}
		heard[key] = last
		if !dirty {
			all = append(all, key)
		}
		if now.Sub(last) >= limit {
			due = append(due, key)
		}
	}
	w.heard = heard
	return due, all
}

func (w *watcher) checked(keys []object.Key, at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, key := range keys {
		if w.heard[key].Before(at) {
			w.heard[key] = at
		}
	}
}

// doubtIfDeaf covers a deleted subscription or a changed queue policy, which fail without any error.
func (w *watcher) doubtIfDeaf() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	deaf := w.up && time.Since(w.lastMessage) > w.hub.TimeScale.Of(deafAfter)
	w.doubted = w.doubted || deaf
	return deaf
}

// sweep lists the location's stacks and marks each object whose status disagrees. It returns the pages read.
func (w *watcher) sweep(ctx context.Context) (pages int, err error) {
	before := map[object.Key]*object.Object{}
	listed := map[string]*stack.Stack{}
	for _, obj := range w.hub.Fleet.At(w.at) {
		before[obj.Key()], listed[obj.Status.Target.StackName] = obj, nil
	}
	err = w.as(ctx, func(client *cloud.Client) (err error) {
		pages, err = client.ListStacks(ctx, func(s *stack.Stack) {
			if _, ours := listed[s.Name]; ours {
				listed[s.Name] = s
			}
		})
		return err
	})
	if err != nil {
		return 0, err
	}
	for _, obj := range w.hub.Fleet.At(w.at) {
		// A listing takes time. An object that agreed with it at either end has moved on by itself.
		old, s := before[obj.Key()], listed[obj.Status.Target.StackName]
		if old != nil && stack.Differs(&old.Status, s) && stack.Differs(&obj.Status, s) {
			w.hub.Marker.MarkDirty(obj.Key(), nil)
		}
	}
	return pages, nil
}
