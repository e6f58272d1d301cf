package world_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestMain(m *testing.M) { os.Exit(world.Main(m)) }

func TestAServiceAccountHasOnlyItsRights(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	w.Kubectl("create", "serviceaccount", "reader")
	w.Kubectl("create", "role", "reader", "--verb=list", "--resource=configmaps")
	w.Kubectl("create", "rolebinding", "reader", "--role=reader", "--serviceaccount="+w.Namespace+":reader")
	kubeconfig, err := w.Cluster.KubeconfigOf(t.Context(), w.Namespace, "reader")
	if err != nil {
		t.Fatal(err)
	}
	w.Eventually("the role to count", func() bool { return w.TryKubectl("", "--kubeconfig", kubeconfig, "get", "configmaps").ExitCode == 0 })
	if got := w.TryKubectl("", "--kubeconfig", kubeconfig, "get", "secrets"); !strings.Contains(got.Stderr, "forbidden") {
		t.Errorf("listing Secrets gave %+v, want a refusal", got)
	}
}

func TestTheControllerManagerCollectsGarbageAndEmptiesNamespaces(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.ControllerManager(), world.NoOperator())
	owner := w.Create("SQSQueue", "owner", `{}`)
	owned := w.Apply(fmt.Sprintf(`
		apiVersion: v1
		kind: ConfigMap
		metadata:
		  name: owned
		  ownerReferences: [{apiVersion: service-operator.aws/v1alpha1, kind: SQSQueue, name: owner, uid: %s}]
	`, w.Kubectl("get", "sqsqueue", "owner", "-o=jsonpath={.metadata.uid}")))
	owner.Delete()
	owned.WaitGone()

	bystander := w.Create("SQSQueue", "bystander", `{}`)
	w.Kubectl("delete", "namespace", w.Namespace, "--wait=false")
	bystander.WaitGone()
}

func TestAHistoryMissesNoVersion(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	object := w.Apply(`
		apiVersion: v1
		kind: ConfigMap
		metadata: {name: counter}
	`)
	object.Patch(`data: {count: "1"}`)
	history := object.Record()
	object.Patch(`data: {count: "2"}`)
	object.Patch(`data: {count: "3"}`)
	var got []any
	for _, revision := range history.Revisions() {
		got = append(got, revision.Object.Object["data"])
	}
	if want := "[map[count:1] map[count:2] map[count:3]]"; fmt.Sprint(got) != want {
		t.Errorf("the history is %v, want %s", got, want)
	}
}

func TestAChildDiesWithItsParent(t *testing.T) {
	t.Parallel()
	const asParent = "WORLD_TEST_AS_PARENT"
	if os.Getenv(asParent) != "" {
		child := exec.Command("sleep", "600")
		child.ExtraFiles = []*os.File{os.Stdout}
		process, err := world.StartProcess(child)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println("started")
		<-process.Done()
		return
	}

	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=true")
	pipe, err := parent.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = parent.Wait() }()
	if line, err := bufio.NewReader(pipe).ReadString('\n'); line != "started\n" {
		t.Errorf("the parent said %q, %v", line, err)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	// The child shares the pipe, which therefore ends only when both are dead.
	defer time.AfterFunc(world.Patience, func() { _ = pipe.Close() }).Stop()
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("the child outlived its parent: %v", err)
	}
}
