package e2e

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/aws-operator/aws-operator/test/world"
)

// throughProxy returns the kubeconfig of a proxy to the world's API server. intercept, if set, may answer a request
// itself and return true; modify, if set, sees each answer.
func throughProxy(t *testing.T, w *world.World, intercept func(http.ResponseWriter, *http.Request) bool, modify func(*http.Response) error) string {
	t.Helper()
	target, err := url.Parse(w.Cluster.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	if proxy.Transport, err = rest.TransportFor(w.Cluster.Config); err != nil {
		t.Fatal(err)
	}
	proxy.ErrorLog, proxy.ModifyResponse = log.New(io.Discard, "", 0), modify
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		if intercept == nil || !intercept(out, req) {
			proxy.ServeHTTP(out, req)
		}
	}))
	// The watches end with the test, or Close would wait for them.
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, fmt.Appendf(nil, "kind: Config\napiVersion: v1\ncurrent-context: proxy\n"+
		"contexts: [{name: proxy, context: {cluster: proxy}}]\nclusters: [{name: proxy, cluster: {server: %q}}]\n", server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
