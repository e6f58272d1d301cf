// Package notify tells the reconciler where to look. Messages, the check of stacks in flight and the sweep all
// only mark objects dirty; none of them writes status, because the stack is the truth.
package notify

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// Fleet finds the objects that this instance serves.
type Fleet interface {
	ByStack(name string) []*object.Object
	At(stack.Location) []*object.Object
	InFlight(stack.Location) []*object.Object
}

// Marker keeps the objects whose stacks must be read again.
type Marker interface {
	// MarkDirty asks for a read. news is the message that prompts it, if one does.
	MarkDirty(key object.Key, news *stack.Event)
	Dirty(object.Key) bool
}

// Options configures a Hub.
type Options struct {
	Cluster string
	// Instance sets this instance's queue apart from those of others in the cluster; empty for the only one.
	Instance string
	// Events turns messages on.
	Events bool
	// Given, if set, is used in its own location, and no topic or queue is created anywhere.
	Given      cloud.Channel
	SyncPeriod time.Duration
	TimeScale  stack.TimeScale
}

// Hub watches each account and region from its first use on.
type Hub struct {
	Options
	Fleet  Fleet
	Marker Marker
	// Record is called with each message that is worth an Event of its object.
	Record func(*object.Object, stack.Event)

	mu       sync.Mutex
	ctx      context.Context
	watchers map[stack.Location]*watcher
	running  sync.WaitGroup
}

// Start lets the hub watch until ctx ends. It must be called before any other method.
func (h *Hub) Start(ctx context.Context) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ctx, h.watchers = ctx, map[stack.Location]*watcher{}
}

// Wait returns once the hub has stopped.
func (h *Hub) Wait() {
	<-h.ctx.Done()
	// No watcher starts after this lock is taken, as watcher checks the context under it.
	h.mu.Lock()
	defer h.mu.Unlock()
	h.running.Wait()
}

// Use makes sure that the client's location is watched, and offers the client for watching it.
func (h *Hub) Use(client *cloud.Client) { h.watcher(client) }

func (h *Hub) watcher(client *cloud.Client) *watcher {
	h.mu.Lock()
	defer h.mu.Unlock()
	w := h.watchers[client.At]
	if w != nil {
		w.offer(client)
		return w
	}
	w = newWatcher(h, client)
	h.watchers[client.At] = w
	if h.ctx.Err() == nil {
		ctx := logr.NewContext(h.ctx, logr.FromContextOrDiscard(h.ctx).WithValues("account", client.At.Account, "region", client.At.Region))
		h.running.Go(func() { w.listen(ctx) })
		h.running.Go(func() { w.check(ctx) })
	}
	return w
}

// maxTopics is CloudFormation's limit for one stack.
const maxTopics = 5

// Topics returns the notification topics for a stack that has these now: other people's, and ours if the
// client may use it. It is nil if there is nothing to change or add.
func (h *Hub) Topics(ctx context.Context, client *cloud.Client, current []string) []string {
	topic, usable := h.watcher(client).topic(ctx, client)
	has := slices.Contains(current, topic)
	switch {
	case topic == "":
		return nil
	case usable && !has && len(current) < maxTopics:
		return append(slices.Clone(current), topic)
	case !usable && has:
		return slices.DeleteFunc(slices.Clone(current), func(t string) bool { return t == topic })
	}
	return current
}

// TopicRefused notes that CloudFormation refused the client's call because of one of the topics sent. It
// reports whether ours was among them, in which case the next call goes without it.
func (h *Hub) TopicRefused(ctx context.Context, client *cloud.Client, sent []string, cause error) bool {
	return h.watcher(client).refuse(ctx, client, sent, cause)
}

// Listening reports whether messages arrive in the client's location.
func (h *Hub) Listening(client *cloud.Client) bool { return h.watcher(client).listening() }

// TopicName is the name of a cluster's topic in every location.
func TopicName(cluster string) string {
	return stack.Name(80, []string{"aws-operator", cluster}, cluster)
}

// QueueName is the name of an instance's queue in every location.
func QueueName(cluster, instance string) string {
	return stack.Name(80, []string{"aws-operator", cluster, instance}, cluster, instance)
}
