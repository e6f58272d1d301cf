package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/clock"
)

const (
	// A standby takes over leaseDuration after the last renewal. The leader stops acting at renewDeadline, which
	// leaves the difference for a request to arrive.
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
)

var errNotLeading = errors.New("this replica's lease has run out, so it sends nothing more")

// lease is the leader election's lock, and knows how long it is safely held. The election notices a loss only
// at its next renewal, and a process that was frozen goes on with its work before that.
type lease struct {
	resourcelock.Interface
	clock clock.PassiveClock

	mu sync.Mutex
	// renewed is when the last successful renewal was sent. It is zero until this replica has led.
	renewed time.Time
}

func newLeaseLock(config *rest.Config, namespace, name string) (*resourcelock.LeaseLock, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("name this replica: %w", err)
	}
	// One hung request must not cost the lease.
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2
	client, err := coordinationclient.NewForConfig(config)
	return &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Client: client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
	}, err
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *lease) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	// The election would take a lease that another has held and freed as if it had never been lost. All that this
	// replica was about to do is out of date then, so it must exit instead.
	if l.olderThan(leaseDuration) {
		return errNotLeading
	}
	sent := l.clock.Now()
	if err := send(ctx, record); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.renewed = sent; record.HolderIdentity != l.Identity() {
		// The lease has been given up.
		l.renewed = sent.Add(-leaseDuration)
	}
	return nil
}

// check fails once this replica has led and may no longer. Before it leads, it only starts up.
func (l *lease) check() error {
	if l.olderThan(renewDeadline) {
		return errNotLeading
	}
	return nil
}

func (l *lease) olderThan(age time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.clock.Now()
	// The monotonic clock stands still while a machine sleeps, and the wall clock can be set back.
	return !l.renewed.IsZero() && max(now.Sub(l.renewed), now.Round(0).Sub(l.renewed)) >= age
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

func (l *lease) guard(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return guardedTransport{next, l.check} })
	return config
}
