package generate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/pkg/client/clientset/versioned"
	"github.com/aws-operator/aws-operator/pkg/client/informers/externalversions"
	"github.com/aws-operator/aws-operator/test/world"
)

// goRun builds a program and runs it with only the given environment.
func goRun(t *testing.T, dir, pkg string, env ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-w", "-o", program, pkg)
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build %s: %v\n%s", pkg, err, output)
	}
	ctx, cancel := context.WithTimeout(t.Context(), world.Patience)
	defer cancel()
	run := exec.CommandContext(ctx, program)
	run.Env = append([]string{"HOME=" + t.TempDir()}, env...)
	output, err := run.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", pkg, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestTheGoExampleCreatesAQueueThatInformersSee(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	printed := goRun(t, w.Path("."), "./examples/go", "KUBECONFIG="+w.Kubeconfig)
	stack := w.Object("SQSQueue", "from-go").Stack()
	if want := stack.Outputs["QueueURL"]; want == "" || printed != want {
		t.Errorf("it printed %q, and the stack's queue is %q", printed, want)
	}
	if got := stack.Parameters["DelaySeconds"]; got != "0" {
		t.Errorf("a zero in Go reached AWS as %q", got)
	}

	// A manifest's comma-joined string must not break the informer of everyone else.
	w.Create("EKSNodeGroup", "joined", `{networking: {subnets: "subnet-1, subnet-2"}, stack: {suspend: true}}`)
	clients := must(versioned.NewForConfig(w.Cluster.Config))(t)
	factory := externalversions.NewSharedInformerFactoryWithOptions(clients, 0, externalversions.WithNamespace(w.Namespace))
	kinds := factory.ServiceOperator().V1alpha1()
	queues, groups := kinds.SQSQueues().Lister(), kinds.EKSNodeGroups().Lister()
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
	w.Until("the listers have both objects", func() error {
		if _, err := queues.SQSQueues(w.Namespace).Get("from-go"); err != nil {
			return err
		}
		group, err := groups.EKSNodeGroups(w.Namespace).Get("joined")
		if err == nil && fmt.Sprintf("%q", group.Spec.Networking.Subnets) != `["subnet-1" "subnet-2"]` {
			return fmt.Errorf("the subnets are %q", group.Spec.Networking.Subnets)
		}
		return err
	})
	if _, err := clients.ServiceOperatorV1alpha1().ModelDefinitions().List(t.Context(), metav1.ListOptions{}); err != nil {
		t.Errorf("listing the cluster's models: %v", err)
	}
}

func TestGeneratedGoWorksInAModuleOfTheUsersOwn(t *testing.T) {
	t.Parallel()
	w, module := world.New(t, world.NoOperator()), t.TempDir()
	cli(t, w, "generate", w.Path("test/generate/testdata/shapes.yaml"), "--out", module, "--go")
	cli(t, w, "generate", "--from-template", w.Path("code-generation/derive/testdata/awkward.yaml"), "--kind", "Awkward", "--out", module, "--go")

	// The module takes our requirements, so that building it needs no network.
	const ours = "github.com/aws-operator/aws-operator"
	requirements := strings.Replace(string(read(t, w.Path("go.mod"))), "module "+ours, "module example.com/platform", 1)
	write(t, filepath.Join(module, "go.mod"), fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, ours, w.Path(".")))
	write(t, filepath.Join(module, "go.sum"), string(read(t, w.Path("go.sum"))))
	write(t, filepath.Join(module, "main.go"), string(must(os.ReadFile("testdata/usermain.go"))(t)))

	const spec = `{"count":0,"deepCopy":"x","free":{"A":[1]},"grid":[[1,2],[]],"groups":{"a":[{"on":false}]},"hosts":["a"],"none":[],"stack":{"tags":{"a":"b"}}}`
	got := goRun(t, module, ".", "SPEC="+spec)
	var decoded map[string]any
	if err := json.Unmarshal([]byte(got), &decoded); err != nil {
		t.Fatalf("%v: %s", err, got)
	}
	if sorted := string(must(json.Marshal(decoded))(t)); sorted != spec {
		t.Errorf("after its original was changed, the copy of\n%s is\n%s", spec, sorted)
	}
}
