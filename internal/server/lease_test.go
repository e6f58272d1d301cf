package server

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	clocktesting "k8s.io/utils/clock/testing"
)

func TestALeaseCountsFromWhenItsRenewalWasSent(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Now())
	l := &lease{clock: clock, Interface: &resourcelock.LeaseLock{LockConfig: resourcelock.ResourceLockConfig{Identity: "me"}}}
	renew := func(holder string, takes time.Duration, outcome error) {
		_ = l.write(t.Context(), resourcelock.LeaderElectionRecord{HolderIdentity: holder}, func(context.Context, resourcelock.LeaderElectionRecord) error {
			clock.Step(takes)
			return outcome
		})
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, err := rest.HTTPClientFor(l.guard(&rest.Config{Host: server.URL}))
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
	renew("me", renewDeadline-time.Second, nil)
	want("after a slow renewal", true)
	renew("me", time.Second, errors.New("timeout"))
	want("after a renewal that failed", false)
	renew("me", 0, nil)
	want("after a renewal", true)
	renew("", 0, nil)
	want("after giving the lease up", false)
	renew("me", 0, nil)
	want("after another may have held it", false)
}
