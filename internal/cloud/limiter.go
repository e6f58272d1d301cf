package cloud

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/metrics"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// AWS publishes no rate, and other tools share it. So the limiter cuts its rate when throttled and then
// climbs by about rateClimb calls a second each second.
const (
	rateCut   = 0.7
	rateClimb = 0.25
	rateFloor = 0.5
)

// limiter paces the calls to one account and region. A nil limiter lets everything through.
type limiter struct {
	clock clock.Clock
	most  float64
	// turn admits one waiter at a time, in order, so that a cut also slows those already waiting.
	turn      chan struct{}
	bucket    *rate.Limiter
	rate      prometheus.Gauge
	throttles prometheus.Counter

	mu    sync.Mutex
	cutAt time.Time
}

func newLimiter(at stack.Location, most float64, clock clock.Clock) *limiter {
	if most <= 0 {
		return nil
	}
	l := &limiter{clock: clock, most: most, turn: make(chan struct{}, 1), bucket: rate.NewLimiter(rate.Limit(most), 1)}
	l.rate, l.throttles = metrics.ForLimiter(at.Account, at.Region)
	l.set(most)
	return l
}

func (l *limiter) wait(ctx context.Context) error {
	if l == nil {
		return nil
	}
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	now := l.clock.Now()
	if delay := l.bucket.ReserveN(now, 1).DelayFrom(now); delay > 0 {
		select {
		case <-l.clock.After(delay):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (l *limiter) idle() bool { return l == nil || len(l.turn) == 0 }

// throttled cuts the rate, unless the request left before the last cut and so says nothing about the new rate.
func (l *limiter) throttled(sent time.Time) {
	if l == nil {
		return
	}
	l.throttles.Inc()
	l.mu.Lock()
	defer l.mu.Unlock()
	if sent.After(l.cutAt) {
		// The pause lets AWS's own bucket refill before the new rate is judged.
		l.cutAt = l.clock.Now().Add(500 * time.Millisecond)
		l.set(float64(l.bucket.Limit()) * rateCut)
	}
}

func (l *limiter) passed() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := float64(l.bucket.Limit()); now < l.most {
		l.set(now + rateClimb/now)
	}
}

func (l *limiter) set(to float64) {
	to = min(max(to, rateFloor), l.most)
	l.bucket.SetLimitAt(l.clock.Now(), rate.Limit(to))
	l.rate.Set(to)
}
