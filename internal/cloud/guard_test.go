package cloud

import (
	"errors"
	"testing"

	"github.com/aws-operator/aws-operator/internal/stack"
)

func TestNoRequestLeavesOnceTheLeaseIsLost(t *testing.T) {
	// The first check follows the wait for the rate limit, and the second the wait for a connection.
	for passing, want := range []int32{0, 0, 1} {
		client, requests := answering(t, page(200, "<DeleteStackResponse/>"))
		checks := 0
		client.provider.options.Leading = func() error {
			if checks++; checks > passing {
				return errors.New("the lease has run out")
			}
			return nil
		}
		client.provider.Release(client.At)
		err := client.provider.Client(client.At, "").DeleteStack(t.Context(), stack.Call{Stack: "s"}, nil)
		if requests.Load() != want || (err == nil) != (want == 1) {
			t.Errorf("with a lease that lasts for %d checks, %d requests left: %v", passing, requests.Load(), err)
		}
	}
}
