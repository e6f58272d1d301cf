package server

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
)

// A standby takes over LeaseDuration after the last renewal. The leader stops acting at RenewDeadline, which
// leaves the difference for a request to arrive.
const (
	LeaseDuration = 15 * time.Second
	RenewDeadline = 10 * time.Second
)

var errNotLeading = errors.New("this replica's lease has run out, so it sends nothing more")

// term knows how long this replica may act as the leader. The election notices a loss only at its next renewal,
// and a process that was frozen goes on with its work before that.
type term struct {
	clock clock.PassiveClock

	mu sync.Mutex
	// renewed is when the last successful renewal was sent. It is zero until this replica has led.
	renewed time.Time
}

func (t *term) extend(renewed time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.renewed = renewed
}

func (t *term) end() { t.extend(t.clock.Now().Add(-LeaseDuration)) }

// check fails once this replica has led and may no longer. Before it leads, it only starts up.
func (t *term) check() error {
	if t.olderThan(RenewDeadline) {
		return errNotLeading
	}
	return nil
}

func (t *term) olderThan(age time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.clock.Now()
	// The monotonic clock stands still while a machine sleeps, and the wall clock can be set back.
	return !t.renewed.IsZero() && max(now.Sub(t.renewed), now.Round(0).Sub(t.renewed)) >= age
}

// guardedTransport keeps a former leader from writing to the API server.
type guardedTransport struct {
	next  http.RoundTripper
	check func() error
}

func (t guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.check(); err != nil && req.Method != http.MethodGet {
		return nil, err
	}
	return t.next.RoundTrip(req)
}

func (t *term) guard(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return guardedTransport{next, t.check} })
	return config
}
