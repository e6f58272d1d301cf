package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/models"
	"github.com/aws-operator/aws-operator/test/world"
)

// The world runs the binary in an empty folder, so whatever it installs must be embedded.
func TestTheBinaryInstallsItsCRDsAndServesThem(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster())
	builtin, err := models.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	var installed apiextensionsv1.CustomResourceDefinitionList
	if err := w.Client.List(t.Context(), &installed); err != nil {
		t.Fatal(err)
	}
	if want := len(builtin) + len(append(crd.Support(), crd.Guardrail())); len(installed.Items) != want {
		t.Errorf("%d CRDs are installed, want %d", len(installed.Items), want)
	}
	for _, crd := range installed.Items {
		if len(crd.OwnerReferences) > 0 {
			t.Errorf("%s has an owner, whose deletion would take every object with it", crd.Name)
		}
	}

	w.Kubectl("apply", "-f", "examples/sqsqueue.yaml", "-f", "examples/eksnodegroup.yaml")
	w.Kubectl("wait", "aws", "--all", "--for=condition=Ready", "--timeout="+world.Patience.String())
	wantPhrases(t, "kubectl get", w.Kubectl("get", "aws", "-o", "wide"), "READY", "STATUS", "REASON", "STACK", "AGE", "CREATE_COMPLETE")

	w.Operator.Restart()
	createEditAndDelete(t, w)
}

func TestWhatIsMissingAtStartIsSaidInOneLine(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	dir := t.TempDir()
	empty := filepath.Join(dir, "empty")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(down.Close)
	config, err := clientcmd.LoadFromFile(w.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	for _, cluster := range config.Clusters {
		cluster.Server = down.URL
	}
	unreachable := filepath.Join(dir, "unreachable")
	if err := clientcmd.WriteToFile(*config, unreachable); err != nil {
		t.Fatal(err)
	}

	for _, row := range []struct {
		name   string
		option world.Option
		want   string
	}{
		{"no cluster name", world.Args("--cluster-name="), "--cluster-name"},
		{"no region", world.Env("AWS_REGION=", "AWS_DEFAULT_REGION="), "--region"},
		{"no credentials", world.Env("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="), "credentials"},
		{"another account's credentials", world.Args("--account-id=999999999999"), "999999999999"},
		{"no kubeconfig", world.Kubeconfig(empty), "--kubeconfig"},
		{"a kubeconfig that does not exist", world.Args("--kubeconfig=" + filepath.Join(dir, "absent")), "absent"},
		{"a cluster that does not answer", world.Kubeconfig(unreachable), down.Listener.Addr().String()},
		{"an unknown kind", world.Args("--resources=sqsqueue,teapot"), "teapot"},
		{"an unknown flag", world.Args("--clustre-name=x"), "--clustre-name"},
	} {
		t.Run(row.name, func(t *testing.T) {
			operator := w.For(t).LaunchOperator(world.Args("--loglevel=warn"), row.option)
			code, said := operator.WaitExit(), strings.TrimSpace(operator.Log())
			if code != 1 || strings.Contains(said, "\n") || !strings.Contains(said, row.want) {
				t.Errorf("want exit status 1 and one line with %q, got %d and:\n%s", row.want, code, said)
			}
		})
	}
}
