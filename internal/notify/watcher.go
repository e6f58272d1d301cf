package notify

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/utils/lru"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
)

const (
	// refusalPause is how long a role goes without the topic after CloudFormation refused it.
	refusalPause = time.Minute
	// seenMessages is how many message IDs are kept to tell duplicates.
	seenMessages = 8192
)

// watcher is the state of one account and region, shared by its listener and its checker.
type watcher struct {
	hub *Hub
	at  stack.Location
	// tried is closed once setting up the channel has been tried.
	tried chan struct{}
	seen  *lru.Cache

	mu sync.Mutex
	// clients are the identities in use here; the first does the watching.
	clients []*cloud.Client
	channel cloud.Channel
	up      bool
	// doubted asks the listener to set up the channel again.
	doubted bool
	refused map[*cloud.Client]time.Time
	// heard is when each stack in flight was last checked or gave a sign of life.
	heard       map[object.Key]time.Time
	lastMessage time.Time
}

func newWatcher(h *Hub, client *cloud.Client) *watcher {
	return &watcher{
		hub: h, at: client.At, tried: make(chan struct{}), seen: lru.New(seenMessages),
		clients: []*cloud.Client{client}, refused: map[*cloud.Client]time.Time{}, heard: map[object.Key]time.Time{},
	}
}

func (w *watcher) offer(client *cloud.Client) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.clients, client) {
		w.clients = append(w.clients, client)
	}
}

// as runs work as the watching identity. After a failure the next one has its turn, so that one tenant's
// narrow or deleted role does not blind the whole location.
func (w *watcher) as(ctx context.Context, work func(*cloud.Client) error) error {
	w.mu.Lock()
	client := w.clients[0]
	w.mu.Unlock()
	err := client.Verify(ctx)
	if err == nil {
		err = work(client)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && w.clients[0] == client {
		w.clients = append(w.clients[1:], client)
	}
	return err
}

// usesMessages reports whether this location is to have a channel at all.
func (w *watcher) usesMessages() bool {
	given := w.hub.Given.TopicARN
	return w.hub.Events && (given == "" || strings.Contains(given, ":sns:"+w.at.Region+":"))
}

func (w *watcher) topic(ctx context.Context, client *cloud.Client) (arn string, usable bool) {
	// The first stack of a location waits for the topic, or it would have to be polled.
	select {
	case <-w.tried:
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.channel.TopicARN, time.Now().After(w.refused[client])
}

func (w *watcher) refuse(ctx context.Context, client *cloud.Client, sent []string, cause error) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(sent, w.channel.TopicARN) {
		return false
	}
	if time.Now().After(w.refused[client]) {
		logr.FromContextOrDiscard(ctx).Error(cause, "CloudFormation cannot use the topic, so stacks are polled for now. Allow sns:Publish on it",
			"topic", w.channel.TopicARN, "role", client.Role)
		// The topic may have been deleted.
		w.refused[client], w.doubted = time.Now().Add(w.hub.TimeScale.Of(refusalPause)), true
	}
	return true
}

// listening is false for a while after a refusal too, as stacks sent without the topic need the quick poll.
func (w *watcher) listening() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, until := range w.refused {
		if time.Since(until) < w.hub.TimeScale.Of(refusalPause) {
			return false
		}
	}
	return w.up
}

// sleep waits, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
