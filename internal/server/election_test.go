package server

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"
)

// oneLease stores a Lease for the tests on simulated time. test/e2e runs the election on a real API server.
type oneLease struct {
	mu     sync.Mutex
	stored *coordinationv1.Lease
	writes int
}

// link is one replica's connection to it.
type link struct {
	*oneLease
	// down fails each request, and deaf only loses the answers to writes.
	down, deaf bool
	delay      time.Duration
}

var errNetwork = errors.New("the network is down")

func (l *link) set(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *link) Get(_ context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		return nil, errNetwork
	} else if l.stored == nil {
		return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), name)
	}
	return l.stored.DeepCopy(), nil
}

func (l *link) Create(ctx context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return l.Update(ctx, lease, metav1.UpdateOptions{})
}

func (l *link) Update(_ context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	time.Sleep(l.delay)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		return nil, errNetwork
	} else if l.stored != nil && l.stored.ResourceVersion != lease.ResourceVersion {
		return nil, apierrors.NewConflict(coordinationv1.Resource("leases"), lease.Name, nil)
	}
	l.writes++
	l.stored = lease.DeepCopy()
	if l.stored.ResourceVersion = strconv.Itoa(l.writes); l.deaf {
		return nil, errNetwork
	}
	return l.stored.DeepCopy(), nil
}

type replica struct {
	*link
	term  *term
	stop  context.CancelFunc
	led   chan struct{}
	ended chan error
}

func startReplica(t *testing.T, over *link) *replica {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	r := &replica{over, &term{clock: clock.RealClock{}}, stop, make(chan struct{}), make(chan error, 1)}
	e, err := newElection(over, "test", r.term)
	if err != nil {
		t.Fatal(err)
	}
	go func() { r.ended <- e.run(ctx, func(ctx context.Context) { close(r.led); <-ctx.Done() }) }()
	synctest.Wait()
	return r
}

func (r *replica) mayAct() bool {
	synctest.Wait()
	select {
	case <-r.led:
		return r.term.check() == nil
	default:
		return false
	}
}

func TestAStandbyWaitsUntilTheLeaseIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := &oneLease{}
		leader, standby := startReplica(t, &link{oneLease: lease}), startReplica(t, &link{oneLease: lease})
		time.Sleep(time.Hour)
		if !leader.mayAct() || standby.mayAct() {
			t.Fatal("the leader has changed")
		}
		leader.stop()
		if err := <-leader.ended; err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * retryPeriod)
		if leader.mayAct() || !standby.mayAct() {
			t.Error("the standby has not taken over alone")
		}
	})
}

func TestALeaderThatIsCutOffStopsWellBeforeTheStandbyStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := &oneLease{}
		leader, standby := startReplica(t, &link{oneLease: lease}), startReplica(t, &link{oneLease: lease})
		time.Sleep(time.Minute)
		leader.set(func() { leader.down = true })
		cut, lastActed := time.Now(), time.Now()
		for ; !standby.mayAct() && time.Since(cut) < time.Minute; time.Sleep(10 * time.Millisecond) {
			if leader.mayAct() {
				lastActed = time.Now()
			}
		}
		if gap, took := time.Since(lastActed), time.Since(cut); gap < LeaseDuration-RenewDeadline || took > LeaseDuration+3*retryPeriod {
			t.Errorf("the standby began %s after the cut, and %s after the leader could last act", took, gap)
		}
		// A lease that is free again must not let the former leader go on where it left off.
		standby.stop()
		<-standby.ended
		leader.set(func() { leader.down = false })
		if err := <-leader.ended; !errors.Is(err, errLeaseLost) || leader.mayAct() {
			t.Errorf("the former leader ended with %v", err)
		}
	})
}

func TestALeaderGoesOnAfterRenewalsWhoseAnswersWereLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		leader := startReplica(t, &link{oneLease: &oneLease{}})
		leader.set(func() { leader.deaf = true })
		time.Sleep(RenewDeadline + time.Second)
		if leader.mayAct() {
			t.Error("it acts on renewals that were not confirmed")
		}
		leader.set(func() { leader.deaf = false })
		if time.Sleep(retryPeriod); !leader.mayAct() {
			t.Error("it does not act again")
		}
	})
}

func TestALeaderEndsOnceTheLeaseNamesAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		leader := startReplica(t, &link{oneLease: &oneLease{}})
		leader.set(func() { leader.stored.Spec.HolderIdentity, leader.stored.ResourceVersion = new("another"), "edited" })
		began := time.Now()
		if err := <-leader.ended; !errors.Is(err, errLeaseLost) || leader.mayAct() || time.Since(began) > retryPeriod {
			t.Errorf("after %s it ended with %v", time.Since(began), err)
		}
		if holder := *leader.stored.Spec.HolderIdentity; holder != "another" {
			t.Errorf("it left the lease to %q", holder)
		}
	})
}

func TestATermCountsFromWhenItsRenewalWasSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := time.Now()
		leader := startReplica(t, &link{oneLease: &oneLease{}, delay: 3 * time.Second})
		<-leader.led
		leader.set(func() { leader.down = true })
		if time.Sleep(RenewDeadline - time.Since(sent)); leader.mayAct() {
			t.Error("the time that the answer took has prolonged the term")
		}
		<-leader.ended
	})
}

func TestOnlyReadsPassOnceTheTermHasLapsed(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Now())
	held := &term{clock: clock}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, err := rest.HTTPClientFor(held.guard(&rest.Config{Host: server.URL}))
	if err != nil {
		t.Fatal(err)
	}
	want := func(when string, writes bool) {
		t.Helper()
		for method, allowed := range map[string]bool{http.MethodGet: true, http.MethodPatch: writes} {
			req, _ := http.NewRequestWithContext(t.Context(), method, server.URL, nil)
			response, err := client.Do(req)
			if err == nil {
				response.Body.Close()
			}
			if errors.Is(err, errNotLeading) == allowed {
				t.Errorf("%s, a %s gives %v", when, method, err)
			}
		}
	}
	want("while starting up", true)
	held.extend(clock.Now())
	clock.Step(RenewDeadline - time.Second)
	want("shortly before the deadline", true)
	clock.Step(time.Second)
	want("at the deadline", false)
	held.extend(clock.Now())
	want("after a renewal", true)
	held.end()
	want("after giving the lease up", false)
}
