package notify

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/go-logr/logr"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/metrics"
)

// A probe is a message that doctor publishes and then looks for in the queue. Doctor and the operator may both
// be reading, so each releases what is meant for the other. Whoever releases a message has no receive open at
// that moment, so the other one gets it.
const (
	probePrefix = "aws-operator-probe "
	// The operator releases a probe at once a few times, then after a second, and at last takes its sender for gone.
	quickReleases = 3
	mostReleases  = 10
	// lookouts is how often doctor releases its own probe to see whether anyone else takes it.
	lookouts = 3
	// reborrowPause spares a backlog that nobody reads from being received without end.
	reborrowPause = 200 * time.Millisecond
)

// probe names its queue, because the topic copies it to those of all instances.
type probe struct{ id, queue string }

func queueOf(url string) string { return url[strings.LastIndex(url, "/")+1:] }

func parseProbe(body string) (p probe, ok bool) {
	if !strings.Contains(body, probePrefix) {
		return p, false
	}
	var envelope struct{ Message string }
	if json.Unmarshal([]byte(body), &envelope) == nil {
		body = envelope.Message
	}
	const longest = 200
	rest, ok := strings.CutPrefix(body, probePrefix)
	if !ok || len(rest) > longest {
		return p, false
	}
	p.id, p.queue, ok = strings.Cut(rest, " ")
	return p, ok
}

// passProbes counts the probes in a batch and gives them back to their sender, or deletes them. It returns the rest.
func (w *watcher) passProbes(ctx context.Context, client *cloud.Client, queueURL string, batch []cloud.Message) []cloud.Message {
	var rest []cloud.Message
	for _, m := range batch {
		p, ok := parseProbe(m.Body)
		if !ok {
			rest = append(rest, m)
			continue
		}
		seen, _ := w.seen.Get(p)
		releases, _ := seen.(int)
		w.seen.Add(p, releases+1)
		if releases == 0 {
			metrics.Messages.WithLabelValues("probe").Inc()
		}
		var err error
		if p.queue == queueOf(queueURL) && releases < mostReleases {
			err = client.Release(ctx, queueURL, []cloud.Message{m}, int32(min(1, releases/quickReleases)))
		} else {
			err = client.Acknowledge(ctx, queueURL, []cloud.Message{m})
		}
		if err != nil {
			// The probe comes again, and is no reason to stop reading.
			logr.FromContextOrDiscard(ctx).V(1).Info("Cannot pass on doctor's probe", "error", err)
		}
	}
	return rest
}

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
	own, sent := probe{rand.Text(), queueOf(channel.QueueURL)}, time.Now()
	if err := client.Publish(ctx, channel.TopicARN, probePrefix+own.id+" "+own.queue); err != nil {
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
			if p, ok := parseProbe(m.Body); !ok || p != own {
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
		if len(batch) > 0 && sightings == 0 && len(others) == known && !sleep(ctx, reborrowPause) {
			return trip, ctx.Err()
		}
	}
	return trip, nil
}
