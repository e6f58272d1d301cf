package notify

import (
	"context"
	"hash/maphash"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/metrics"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
)

const (
	longPollSeconds = 20
	firstRetry      = time.Second
	lastRetry       = time.Minute
)

// listen keeps the channel set up and reads it until ctx ends. While it fails, the checker polls.
func (w *watcher) listen(ctx context.Context) {
	tried := sync.OnceFunc(func() { close(w.tried) })
	defer tried()
	if !w.usesMessages() {
		return
	}
	log := logr.FromContextOrDiscard(ctx)
	metrics.LastMessage.WithLabelValues(w.at.Account, w.at.Region).SetToCurrentTime()
	complaint := ""
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		err := w.as(ctx, func(client *cloud.Client) error {
			channel, err := w.setUp(ctx, client)
			tried()
			// The first read returns at once, to tell quickly whether the queue works.
			for seconds := int32(0); err == nil && !w.takeDoubt(); seconds = longPollSeconds {
				if err = w.read(ctx, client, channel.QueueURL, seconds); err == nil && seconds == 0 {
					log.Info("Reading stack events", "topic", channel.TopicARN, "queue", channel.QueueURL)
					w.markUp(true)
				} else if err == nil {
					wait, complaint = firstRetry, ""
				}
			}
			return err
		})
		tried()
		if err != nil && ctx.Err() == nil {
			w.markUp(false)
			if complaint != err.Error() {
				complaint = err.Error()
				log.Error(err, "Stack events are unavailable, so stacks are polled until they are back")
			}
		}
		if !sleep(ctx, w.hub.TimeScale.Of(wait)) {
			return
		}
	}
}

func (w *watcher) setUp(ctx context.Context, client *cloud.Client) (cloud.Channel, error) {
	channel := w.hub.Given
	if channel.TopicARN == "" {
		var err error
		if channel, err = client.EnsureChannel(ctx, TopicName(w.hub.Cluster), QueueName(w.hub.Cluster, w.hub.Instance)); err != nil {
			return channel, err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.channel = channel
	return channel, nil
}

func (w *watcher) markUp(up bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.up = up
	value := 0.0
	if up {
		value = 1
	}
	metrics.QueueUp.WithLabelValues(w.at.Account, w.at.Region).Set(value)
}

func (w *watcher) takeDoubt() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	doubted := w.doubted
	w.doubted = false
	return doubted
}

// read receives, handles and deletes one batch.
func (w *watcher) read(ctx context.Context, client *cloud.Client, queueURL string, waitSeconds int32) error {
	messages, err := client.Receive(ctx, queueURL, waitSeconds)
	if err != nil {
		return err
	}
	messages = w.passProbes(ctx, client, queueURL, messages)
	for _, m := range messages {
		metrics.Messages.WithLabelValues(w.handle(m.Body)).Inc()
	}
	// A batch that was handled is deleted even during a shutdown.
	return client.Acknowledge(context.WithoutCancel(ctx), queueURL, messages)
}

var idSeed = maphash.MakeSeed()

// handle routes one message and returns its outcome.
func (w *watcher) handle(body string) string {
	e, err := Parse(body)
	if err != nil {
		return "garbage"
	}
	w.noteMessage(e)
	id := maphash.String(idSeed, e.StackID+e.ID+e.LogicalID+string(e.Status))
	if _, duplicate := w.seen.Get(id); duplicate && e.ID != "" {
		return "duplicate"
	}
	w.seen.Add(id, struct{}{})

	outcome := "foreign"
	// By name, not ID: a message can beat the status write that records the ID.
	at, name, _ := stack.ParseID(e.StackID)
	for _, obj := range w.hub.Fleet.ByStack(name) {
		if obj.Status.Target != nil && stack.LocationOf(obj.Status.Target) != at {
			continue
		}
		outcome = "handled"
		w.hear(obj.Key())
		if e.OfStack && !e.Status.InProgress() {
			w.hub.Marker.MarkDirty(obj.Key(), &e)
		}
		if (e.OfStack || !e.Status.InProgress()) && w.concerns(obj, name, e) {
			w.hub.Record(obj, e)
		}
	}
	return outcome
}

// concerns keeps a stack's history from an object that merely names the stack.
func (w *watcher) concerns(obj *object.Object, stackName string, e stack.Event) bool {
	status := obj.Status
	if status.Attempt != nil && e.Token != "" && e.Token == status.Attempt.Token {
		return true
	}
	return !status.NotOwned && (status.StackID == e.StackID || stackName == obj.Identity(w.hub.Cluster).StackName())
}

func (w *watcher) noteMessage(e stack.Event) {
	if !e.Time.IsZero() {
		metrics.MessageAge.Observe(max(0, time.Since(e.Time).Seconds()))
	}
	metrics.LastMessage.WithLabelValues(w.at.Account, w.at.Region).SetToCurrentTime()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastMessage = time.Now()
}

func (w *watcher) hear(key object.Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard[key] = time.Now()
}
