package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/aws-operator/aws-operator/internal/metrics"
)

const (
	retryPeriod = 2 * time.Second
	// requestTimeout keeps one hung request from costing the lease.
	requestTimeout = RenewDeadline / 2
)

var errLeaseLost = errors.New("leader election lost")

type leaseClient interface {
	Get(context.Context, string, metav1.GetOptions) (*coordinationv1.Lease, error)
	Create(context.Context, *coordinationv1.Lease, metav1.CreateOptions) (*coordinationv1.Lease, error)
	Update(context.Context, *coordinationv1.Lease, metav1.UpdateOptions) (*coordinationv1.Lease, error)
}

// election competes for a Lease by client-go's rules, which a replica of the first release follows. It does not use
// client-go's package, as that links the clients of every API group.
type election struct {
	api            leaseClient
	name, identity string
	term           *term

	// seen is the Lease as last read or written, and seenAt when that version was first seen. The times in a Lease
	// are from another machine's clock, so only seenAt tells whether it has expired.
	seen   *coordinationv1.Lease
	seenAt time.Time
}

func newElection(api leaseClient, name string, term *term) (*election, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("name this replica: %w", err)
	}
	return &election{api: api, name: name, identity: host + "_" + rand.Text(), term: term}, nil
}

// run waits for the lease and holds it until lead returns, which is after ctx has ended. If it loses the lease it
// returns at once, and the process must exit: all that lead was about to do is out of date.
func (e *election) run(ctx context.Context, lead func(context.Context)) error {
	log := logr.FromContextOrDiscard(ctx).WithValues("lease", e.name)
	leading := metrics.Leading.WithLabelValues(e.name)
	log.Info("Waiting for the lease")
	for {
		acquired, err := e.acquire(ctx)
		if acquired {
			break
		} else if err != nil && ctx.Err() == nil {
			log.Error(err, "Cannot acquire the lease")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait.Jitter(retryPeriod, 0.2)):
		}
	}
	log.Info("Acquired the lease")
	leading.Set(1)
	defer leading.Set(0)

	done := make(chan struct{})
	go func() { defer close(done); lead(ctx) }()
	holding := context.WithoutCancel(ctx)
	for {
		select {
		case <-done:
			if err := e.release(holding); err != nil {
				log.Error(err, "Cannot release the lease, so the next leader waits for it to expire")
			}
			return nil
		case <-time.After(retryPeriod):
		}
		if err := e.renew(holding); errors.Is(err, errLeaseLost) {
			return err
		} else if err != nil {
			log.Error(err, "Cannot renew the lease")
		}
	}
}

// acquire takes the lease if it is free or has expired.
func (e *election) acquire(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := e.read(ctx); err != nil {
		return false, err
	}
	spec := e.seen.Spec
	if !e.holdsSeen() {
		lasts := time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0)) * time.Second
		if ptr.Deref(spec.HolderIdentity, "") != "" && e.term.clock.Since(e.seenAt) <= lasts {
			return false, nil
		}
		spec.HolderIdentity, spec.AcquireTime = &e.identity, new(metav1.NewMicroTime(e.term.clock.Now()))
		// The first holder is no transition.
		spec.LeaseTransitions = new(ptr.Deref(spec.LeaseTransitions, -1) + 1)
	}
	err := e.hold(ctx, spec)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return false, nil
	}
	return err == nil, err
}

// renew never takes the lease back: another replica may have held and freed it meanwhile.
func (e *election) renew(ctx context.Context) error {
	if e.term.olderThan(LeaseDuration) {
		return fmt.Errorf("%w: the lease %s was not renewed for %s", errLeaseLost, e.name, LeaseDuration)
	}
	return e.whileHeld(ctx, func(ctx context.Context) error { return e.hold(ctx, e.seen.Spec) })
}

func (e *election) release(ctx context.Context) error {
	e.term.end()
	return e.whileHeld(ctx, func(ctx context.Context) error {
		spec := e.seen.Spec
		spec.HolderIdentity = new("")
		return e.write(ctx, spec)
	})
}

// whileHeld repeats a write that met a newer version of the Lease, if that still names this replica. Such a version
// comes from a renewal whose answer was lost.
func (e *election) whileHeld(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := write(ctx); !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return err
	}
	if err := e.read(ctx); err != nil {
		return err
	}
	if !e.holdsSeen() {
		e.term.end()
		return fmt.Errorf("%w: the lease %s no longer names this replica", errLeaseLost, e.name)
	}
	return write(ctx)
}

func (e *election) holdsSeen() bool { return ptr.Deref(e.seen.Spec.HolderIdentity, "") == e.identity }

// hold writes a Lease that names this replica. The term counts from when the request was sent.
func (e *election) hold(ctx context.Context, spec coordinationv1.LeaseSpec) error {
	sent := e.term.clock.Now()
	spec.RenewTime, spec.LeaseDurationSeconds = new(metav1.NewMicroTime(sent)), new(int32(LeaseDuration/time.Second))
	err := e.write(ctx, spec)
	if err == nil {
		e.term.extend(sent)
	}
	return err
}

// read takes a Lease that does not exist for an empty one.
func (e *election) read(ctx context.Context) error {
	lease, err := e.api.Get(ctx, e.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: e.name}}
	} else if err != nil {
		return err
	}
	e.see(lease)
	return nil
}

// write fails unless the Lease is still the version that was seen.
func (e *election) write(ctx context.Context, spec coordinationv1.LeaseSpec) (err error) {
	lease := &coordinationv1.Lease{ObjectMeta: e.seen.ObjectMeta, Spec: spec}
	if lease.ResourceVersion == "" {
		lease, err = e.api.Create(ctx, lease, metav1.CreateOptions{})
	} else {
		lease, err = e.api.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err == nil {
		e.see(lease)
	}
	return err
}

func (e *election) see(lease *coordinationv1.Lease) {
	if e.seen == nil || e.seen.ResourceVersion != lease.ResourceVersion {
		e.seenAt = e.term.clock.Now()
	}
	e.seen = lease
}
