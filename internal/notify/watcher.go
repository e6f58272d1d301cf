// Package notify tells the reconciler where to look. Messages, the check of stacks in flight and the sweep all
// only ask for a stack to be read; none of them writes status, because the stack is the truth.
package notify

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/metrics"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// Objects is the part of the reconciler that takes the news.
type Objects interface {
	// Refresh asks for a read of the object's stack. cause is the message that prompts it, if one does.
	Refresh(key object.Key, cause *stack.Event)
	Refreshing(object.Key) bool
	RecordStackEvent(*object.Object, stack.Event)
}

// Options configures a StackWatcher.
type Options struct {
	Cluster string
	// Instance sets this instance's queue apart from those of others in the cluster; empty for the only one.
	Instance string
	// Events turns messages on.
	Events bool
	// Given, if set, is used in its own location, and no topic or queue is created anywhere.
	Given      cloud.Channel
	SyncPeriod time.Duration
}

// StackWatcher watches each account and region from its first use until its last object is gone.
type StackWatcher struct {
	Options
	*schedule.Scheduler
	Index   *registry.Index
	Objects Objects
	// Released, if set, is called with each location that is no longer watched.
	Released func(stack.Location)

	// ctx ends the calls under way, which need no draining.
	ctx                 context.Context
	listeners, checkers *schedule.Queue[*location]

	mu        sync.Mutex
	locations map[stack.Location]*location
}

// NewStackWatcher returns a watcher that works while the scheduler runs and ctx lasts.
func NewStackWatcher(ctx context.Context, options Options, s *schedule.Scheduler, index *registry.Index, objects Objects) *StackWatcher {
	queue := func(step func(*location) time.Duration) *schedule.Queue[*location] {
		return schedule.NewQueue(s, schedule.Options[*location]{Run: func(_ context.Context, l *location) (schedule.Result, error) {
			return schedule.Result{After: step(l)}, nil
		}})
	}
	return &StackWatcher{
		Options: options, Scheduler: s, Index: index, Objects: objects, ctx: ctx, locations: map[stack.Location]*location{},
		listeners: queue((*location).listen), checkers: queue((*location).check),
	}
}

// Use makes sure that the client's location is watched, and offers the client for watching it.
func (w *StackWatcher) Use(client *cloud.Client) { w.locationOf(client) }

// Keep is Use for a location that is watched even without objects.
func (w *StackWatcher) Keep(client *cloud.Client) { w.locationOf(client).kept.Store(true) }

func (w *StackWatcher) locationOf(client *cloud.Client) *location {
	w.mu.Lock()
	defer w.mu.Unlock()
	l := w.locations[client.At]
	if l == nil {
		l = newLocation(w, client.At)
		w.locations[client.At] = l
		defer w.checkers.Add(l, schedule.Normal)
		if l.usesMessages() {
			defer w.listeners.Add(l, schedule.Normal)
		}
	}
	l.offer(client)
	l.lastUsed = w.Clock.Now()
	return l
}

// releaseAfter covers the time from a location's first use until the index shows the object there.
const releaseAfter = time.Minute

// releaseIfUnused stops watching a location that has no objects. If it is too early for that, it returns the wait.
func (w *StackWatcher) releaseIfUnused(l *location) (wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if l.kept.Load() || l.ctx.Err() != nil || w.Index.CountAt(l.at) > 0 {
		return w.SyncPeriod
	}
	if wait = w.TimeScale.Of(releaseAfter) - w.Clock.Since(l.lastUsed); wait <= 0 {
		l.stop()
		delete(w.locations, l.at)
		metrics.ForgetLocation(l.at.Account, l.at.Region)
		if w.Released != nil {
			w.Released(l.at)
		}
	}
	return wait
}

// ObjectChanged keeps the locations, and their checks, in step with status. Either object may be nil.
func (w *StackWatcher) ObjectChanged(before, after *object.Object) {
	type place struct {
		at       stack.Location
		inFlight bool
	}
	placeOf := func(obj *object.Object) (p place) {
		if obj != nil && obj.Status.Target != nil && w.Index.Serves(obj) {
			p = place{stack.LocationOf(obj.Status.Target), stack.InFlight(&obj.Status)}
		}
		return p
	}
	was, is := placeOf(before), placeOf(after)
	if was == is {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if l := w.locations[was.at]; l != nil {
		l.checkSoon()
	}
	if l := w.locations[is.at]; l != nil {
		l.noteActivity(after.Key())
		l.checkSoon()
	} else if is != (place{}) && before != nil && w.Running() {
		// The location was released while the cache was behind. A reconcile brings it back.
		w.Objects.Refresh(after.Key(), nil)
	}
}

// maxTopics is CloudFormation's limit for one stack.
const maxTopics = 5

// Topics returns the notification topics for a stack that has these now: other people's, with ours if the client
// may use it, and without. Either is nil if there is nothing to change or add.
func (w *StackWatcher) Topics(client *cloud.Client, current []string) (with, without []string) {
	topic, usable := w.locationOf(client).topic(client)
	if topic == "" {
		return nil, nil
	}
	without = slices.DeleteFunc(slices.Clone(current), func(t string) bool { return t == topic })
	switch {
	case !usable:
		return without, without
	case len(without) == len(current) && len(current) < maxTopics:
		return append(slices.Clone(current), topic), without
	}
	return current, without
}

// TopicRefused notes that CloudFormation took a call without our topic that it had refused with it. The client's
// next calls go without.
func (w *StackWatcher) TopicRefused(client *cloud.Client, cause string) {
	w.locationOf(client).refuse(client, cause)
}

// Listening reports whether messages arrive in the client's location.
func (w *StackWatcher) Listening(client *cloud.Client) bool { return w.locationOf(client).listening() }

// TopicName is the name of a cluster's topic in every location.
func TopicName(cluster string) string {
	return stack.Name(80, []string{"aws-operator", cluster}, cluster)
}

// QueueName is the name of an instance's queue in every location.
func QueueName(cluster, instance string) string {
	return stack.Name(80, []string{"aws-operator", cluster, instance}, cluster, instance)
}
