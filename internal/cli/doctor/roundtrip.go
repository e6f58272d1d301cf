package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/notify"
)

const (
	// lookouts is how often doctor releases its own probe to see whether anyone else takes it.
	lookouts = 3
	// reborrowPause spares a backlog that nobody reads from being received without end.
	reborrowPause = 200 * time.Millisecond
)

// Trip is what became of a probe.
type Trip struct {
	Arrived bool
	Took    time.Duration
	// Shared is true if another reader, which is to say an operator, received the probe too.
	Shared bool
	// Others is how many other messages were met, and released.
	Others int
}

// RoundTrip publishes a probe and looks for it in the queue until patience runs out. It deletes no other message.
func RoundTrip(ctx context.Context, client *cloud.Client, channel cloud.Channel, patience time.Duration) (trip Trip, err error) {
	own, sent := notify.NewProbe(channel.QueueURL), time.Now()
	if err := client.Publish(ctx, channel.TopicARN, own.Text()); err != nil {
		return trip, err
	}
	others := map[string]bool{}
	for sightings := 0; time.Since(sent) < patience; {
		batch, err := client.Borrow(ctx, channel.QueueURL)
		if err != nil {
			return trip, err
		}
		var release, remove []cloud.Message
		known := len(others)
		for _, m := range batch {
			if p, ok := notify.ParseProbe(m.Body); !ok || p != own {
				release, others[m.ID] = append(release, m.Message), true
				continue
			}
			if sightings++; !trip.Arrived {
				trip.Arrived, trip.Took = true, time.Since(sent)
			}
			// Behind a backlog the probe might not be found again, and a backlog says enough of other readers.
			if trip.Shared = m.Receives > sightings; trip.Shared || sightings > lookouts || known > 10 {
				remove = append(remove, m.Message)
			} else {
				release = append(release, m.Message)
			}
		}
		trip.Others = len(others)
		// Even an interrupted doctor gives back what it holds.
		last := context.WithoutCancel(ctx)
		err = errors.Join(client.Release(last, channel.QueueURL, release, 0), client.Acknowledge(last, channel.QueueURL, remove))
		if err != nil || len(remove) > 0 {
			return trip, err
		}
		if len(batch) > 0 && sightings == 0 && len(others) == known {
			select {
			case <-time.After(reborrowPause):
			case <-ctx.Done():
				return trip, ctx.Err()
			}
		}
	}
	return trip, nil
}
