package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// stalledBody gives its reader nothing while stalled is true.
type stalledBody struct {
	io.ReadCloser
	stalled *atomic.Bool
}

func (b stalledBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	for b.stalled.Load() {
		time.Sleep(10 * time.Millisecond)
	}
	return n, err
}

// slowNamespaces returns the kubeconfig of a proxy that holds back lists and watches of namespaces while stalled.
func slowNamespaces(t *testing.T, w *world.World, stalled *atomic.Bool) string {
	t.Helper()
	context.AfterFunc(t.Context(), func() { stalled.Store(false) })
	return throughProxy(t, w, nil, func(response *http.Response) error {
		if response.Request.URL.Path == "/api/v1/namespaces" {
			response.Body = stalledBody{response.Body, stalled}
		}
		return nil
	})
}

func TestASlowNamespaceCacheNeverLeadsToTheOperatorsOwnRole(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster(), world.NoOperator(), world.Args("--aws-rate=500"))
	var topics []*world.Object
	addTenants := func(n int) {
		for range n {
			namespace := w.NewNamespace(fmt.Sprint("tenant-", len(topics)), map[string]string{v1alpha1.AnnotationRoleARN: tenantRole})
			topics = append(topics, w.Apply("kind: SNSTopic\nmetadata: {name: news, namespace: "+namespace+"}"))
		}
	}
	var stalled atomic.Bool
	proxied := world.Kubeconfig(slowNamespaces(t, w, &stalled))
	addTenants(20)
	w.StartOperator(proxied)
	waitAllReady(topics)

	// The cache is filled late.
	w.Operator.Stop()
	addTenants(10)
	topics[0].Patch(`spec: {displayName: Edited}`)
	stalled.Store(true)
	identified := w.AWS.CountCalls(sandbox.CallFilter{Action: "GetCallerIdentity"})
	w.Operator = w.LaunchOperator(proxied)
	w.WaitCalls(sandbox.CallFilter{Action: "GetCallerIdentity"}, identified+1)
	w.Consistently("no stack is in the operator's account", time.Second, func() bool {
		return w.AWS.CountCalls(sandbox.CallFilter{Action: "CreateStack", Account: sandbox.DefaultAccount}) == 0
	})
	stalled.Store(false)
	waitAllReady(topics)

	// The cache has fallen behind.
	stalled.Store(true)
	addTenants(10)
	waitAllReady(topics)

	wantStackCount(t, w, 40)
	for _, call := range w.AWS.Calls(sandbox.CallFilter{Service: "cloudformation"}) {
		if call.Stack != "" && call.Role != tenantRole {
			t.Errorf("%s for %s was called as %q in account %s", call.Action, call.Stack, call.Role, call.Account)
		}
	}
	if got := w.AWS.CountCalls(sandbox.CallFilter{Action: "AssumeRole"}); got != 2 {
		t.Errorf("two runs assumed one role %d times", got)
	}
}
