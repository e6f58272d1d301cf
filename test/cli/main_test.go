// Package cli tests status, plan, approve, retry, cancel and doctor by running the built binary.
package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestMain(m *testing.M) { os.Exit(world.Main(m)) }

// twoQueues has a resource that waits for another, and one that is switched off.
const twoQueues = `
Parameters:
  Delay: {Type: Number, Default: 1}
Conditions:
  Never: !Equals [!Ref Delay, 999]
Resources:
  First: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}}
  Second: {Type: AWS::SQS::Queue, DependsOn: First}
  Absent: {Type: AWS::SQS::Queue, Condition: Never}
Outputs:
  URL: {Value: !Ref First}
`

func createApp(w *world.World) *world.Object {
	return w.Create("Stack", "app", fmt.Sprintf("{template: %q}", twoQueues))
}

// run returns all that a command printed, and fails the test unless it ends with that exit code.
func run(t *testing.T, w *world.World, code int, args ...string) string {
	t.Helper()
	result := w.CLI(args...)
	if result.ExitCode != code {
		t.Fatalf("%q ended with %d, want %d:\n%s%s", args, result.ExitCode, code, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// has checks that the text matches each pattern.
func has(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no match for %q in:\n%s", pattern, text)
		}
	}
}

func lacks(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("found %q in:\n%s", phrase, text)
		}
	}
}

// suggested returns the arguments of the last command in the text that holds the phrase.
func suggested(t *testing.T, text, phrase string) []string {
	t.Helper()
	all := regexp.MustCompile(`(?m)^  aws-operator (.*`+phrase+`.*)$`).FindAllStringSubmatch(text, -1)
	if all == nil {
		t.Fatalf("no command with %q in:\n%s", phrase, text)
	}
	return strings.Fields(all[len(all)-1][1])
}

// followKubectl runs the suggested kubectl command with that verb.
func followKubectl(t *testing.T, w *world.World, text, verb string) string {
	t.Helper()
	command := regexp.MustCompile(`(?m)^  kubectl (` + verb + ` .*)$`).FindStringSubmatch(text)
	if command == nil {
		t.Fatalf("no kubectl %s in:\n%s", verb, text)
	}
	return w.Kubectl(strings.Fields(strings.ReplaceAll(command[1], "'", ""))...)
}

// start runs a command in the background, with nothing but a kubeconfig.
func start(t *testing.T, w *world.World, args ...string) *world.Process {
	t.Helper()
	cmd := exec.Command(binary(t), args...)
	cmd.Env = []string{"KUBECONFIG=" + w.Kubeconfig}
	process, err := world.StartProcess(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Kill)
	return process
}

func binary(t *testing.T) string {
	t.Helper()
	path, err := world.Binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func waitPrinted(w *world.World, process *world.Process, pattern string) {
	w.Until("the command to print "+pattern, func() error {
		if !regexp.MustCompile(pattern).MatchString(process.Log()) {
			return fmt.Errorf("it printed:\n%s", process.Log())
		}
		return nil
	})
}

// grant gives a user some verbs on the operator's kinds in the world's namespace, and nothing else.
func grant(t *testing.T, w *world.World, user string, verbs ...string) {
	t.Helper()
	meta := metav1.ObjectMeta{Namespace: w.Namespace, Name: user}
	if err := w.Client.Create(t.Context(), &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"service-operator.aws"}, Resources: []string{"*"}, Verbs: verbs},
	}}); err != nil {
		t.Fatal(err)
	}
	if err := w.Client.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: user}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user}},
	}); err != nil {
		t.Fatal(err)
	}
}
