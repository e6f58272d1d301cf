package notify

import (
	"cmp"
	"context"
	"hash/maphash"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/metrics"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
)

const (
	longPollSeconds = 20
	// Handled messages wait up to this long to be deleted, so that a busy queue takes one call for ten of them.
	deleteWithinSeconds = 1
	// readSpacing is the least time from one read of a busy queue to the next, unless a batch was full. Without it
	// most calls would bring a single message.
	readSpacing = 60 * time.Millisecond
	firstRetry  = time.Second
	lastRetry   = time.Minute
)

// listenerState belongs to listen, which never runs twice at once.
type listenerState struct {
	failures int
	// lastError keeps a failure that repeats from filling the log.
	lastError string
}

// handledMessages belongs to listen as well. Those that it loses come again, as any message may.
type handledMessages struct {
	list  []cloud.Message
	since time.Time
}

// listen reads one batch, after setting the channel up if need be, and returns the wait before the next. While it
// fails, the checker polls.
func (l *location) listen() time.Duration {
	if l.ctx.Err() != nil {
		return 0
	}
	l.setUpOnce()
	began, received := l.watcher.Clock.Now(), 0
	err := l.withClient(func(client *cloud.Client) error {
		channel, err := l.setUp(client)
		if err != nil {
			return err
		}
		l.mu.Lock()
		up := l.up
		l.mu.Unlock()
		if up {
			if received, err = l.read(client, channel.QueueURL, longPollSeconds); err == nil {
				l.listener = listenerState{}
			}
			return err
		}
		// This read returns at once, to tell quickly whether the queue works.
		if _, err = l.read(client, channel.QueueURL, 0); err == nil {
			l.log().Info("Reading stack events", "topic", channel.TopicARN, "queue", channel.QueueURL)
			l.markUp(true)
		}
		return err
	})
	switch {
	case l.ctx.Err() != nil:
		return 0
	case err == nil && (received == 0 || received == cloud.MaxBatch):
		return schedule.Immediately
	case err == nil:
		return max(schedule.Immediately, l.watcher.TimeScale.Of(readSpacing)-l.watcher.Clock.Since(began))
	case l.listener.lastError != err.Error():
		l.log().Error(err, "Stack events are unavailable, so stacks are polled until they are back")
	}
	l.markUp(false)
	l.listener = listenerState{l.listener.failures + 1, err.Error()}
	return l.watcher.TimeScale.Of(min(firstRetry<<min(l.listener.failures-1, 10), lastRetry))
}

// setUpOnce leaves a failure for the listener to meet again and report.
func (l *location) setUpOnce() {
	l.firstSetUp.Do(func() {
		_ = l.withClient(func(client *cloud.Client) error {
			_, err := l.setUp(client)
			return err
		})
	})
}

func (l *location) setUp(client *cloud.Client) (channel cloud.Channel, err error) {
	l.mu.Lock()
	channel, subscribed := l.channel, l.subscribed
	l.mu.Unlock()
	if subscribed {
		return channel, nil
	}
	if channel = l.watcher.Given; channel.TopicARN == "" {
		if channel, err = client.EnsureChannel(l.ctx, TopicName(l.watcher.Cluster), QueueName(l.watcher.Cluster, l.watcher.Instance)); err != nil {
			return channel, err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.channel, l.subscribed = channel, true
	return channel, nil
}

func (l *location) markUp(up bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.up, l.subscribed = up, l.subscribed && up
	if up {
		l.metrics.QueueUp.Set(1)
	} else {
		l.metrics.QueueUp.Set(0)
		l.checkSoon()
	}
}

// read receives and handles one batch, and deletes the messages whose time has come. It returns the size of the batch.
func (l *location) read(client *cloud.Client, queueURL string, waitSeconds int32) (int, error) {
	ctx, handled, clock := l.ctx, &l.handled, l.watcher.Clock
	if len(handled.list) > 0 {
		waitSeconds = min(waitSeconds, deleteWithinSeconds)
	}
	received, err := client.Receive(ctx, queueURL, waitSeconds)
	if len(handled.list) == 0 {
		handled.since = clock.Now()
	}
	for _, m := range l.passProbes(ctx, client, queueURL, received) {
		metrics.Messages.WithLabelValues(l.handle(m.Body)).Inc()
		handled.list = append(handled.list, cloud.Message{Handle: m.Handle})
	}
	// The first read after a failure must show whether deleting works, too.
	all := len(received) == 0 || waitSeconds == 0 || ctx.Err() != nil || clock.Since(handled.since) >= deleteWithinSeconds*time.Second
	for len(handled.list) >= cloud.MaxBatch || all && len(handled.list) > 0 {
		size := min(len(handled.list), cloud.MaxBatch)
		batch := handled.list[:size]
		handled.list = handled.list[size:]
		// A shutdown that ends this read does not keep them from being deleted.
		err = cmp.Or(err, client.Acknowledge(context.WithoutCancel(ctx), queueURL, batch))
	}
	return len(received), err
}

var idSeed = maphash.MakeSeed()

// handle routes one message and returns its outcome.
func (l *location) handle(body string) string {
	e, err := Parse(body)
	if err != nil {
		return "garbage"
	}
	l.noteMessage(e)
	id := maphash.String(idSeed, e.StackID+e.ID+e.LogicalID+string(e.Status))
	if l.seen.note(id) > 0 && e.ID != "" {
		return "duplicate"
	}

	outcome := "foreign"
	// By name, not ID: a message can beat the status write that records the ID.
	at, name, _ := stack.ParseID(e.StackID)
	for _, obj := range l.watcher.Index.ByStack(name) {
		if obj.Status.Target != nil && stack.LocationOf(obj.Status.Target) != at {
			continue
		}
		outcome = "handled"
		l.noteActivity(obj.Key())
		if e.OfStack && (!e.Status.InProgress() || e.StartsRollback()) {
			l.watcher.Objects.Refresh(obj.Key(), &e)
		}
		if (e.OfStack || !e.Status.InProgress()) && l.concerns(obj, name, e) {
			l.watcher.Objects.RecordStackEvent(obj, e)
		}
	}
	return outcome
}

// concerns keeps a stack's history from an object that merely names the stack.
func (l *location) concerns(obj *object.Object, stackName string, e stack.Event) bool {
	status := obj.Status
	if status.Attempt != nil && e.Token != "" && e.Token == status.Attempt.Token {
		return true
	}
	return !obj.Observes && !status.NotOwned && (status.StackID == e.StackID || stackName == obj.Identity(l.watcher.Cluster).StackName())
}

func (l *location) noteMessage(e stack.Event) {
	if !e.Time.IsZero() {
		metrics.MessageAge.Observe(max(0, l.watcher.Clock.Since(e.Time).Seconds()))
	}
	l.metrics.LastMessage.SetToCurrentTime()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastMessage = l.watcher.Clock.Now()
}

func (l *location) noteActivity(key object.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastActivity[key] = l.watcher.Clock.Now()
}
