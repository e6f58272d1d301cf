package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// productionPage returns the Guardrail and the blocks of commands on the page "Protect production".
func productionPage(t *testing.T, w *world.World) (guardrail string, scripts []string) {
	t.Helper()
	page := textOfFile(t, w.Path("docs/production.md"))
	for _, block := range regexp.MustCompile("(?s)```(yaml|sh)\n(.*?) *```").FindAllStringSubmatch(page, -1) {
		if block[1] == "yaml" {
			guardrail = block[2]
		} else {
			scripts = append(scripts, block[2])
		}
	}
	if len(scripts) != 5 {
		t.Fatalf("the page has %d blocks of commands, and this test knows 5", len(scripts))
	}
	return guardrail, scripts
}

func runScript(t *testing.T, w *world.World, script string) (output string) {
	t.Helper()
	for line := range strings.Lines(strings.NewReplacer("'", "", "examples/", w.Path("examples")+"/", "--timeout=10m", "--timeout=2m").Replace(script)) {
		words := strings.Fields(line)
		if words[0] == "kubectl" {
			output += w.Kubectl(words[1:]...)
		} else if result := w.CLI(words[1:]...); result.ExitCode == 0 {
			output += result.Stdout
		} else {
			t.Fatalf("%s: %+v", line, result)
		}
	}
	return output
}

func TestAPrunedNamespaceIsRecoveredAsThePageSays(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.ControllerManager())
	createGuardrailCRD(t, w)
	guardrail, scripts := productionPage(t, w)
	deploy, prune, look, keep, reapply := scripts[0], scripts[1], scripts[2], scripts[3], scripts[4]
	applyGuardrail := func(manifest string) {
		if result := w.TryKubectl(manifest, "apply", "-f", "-"); result.ExitCode != 0 {
			t.Fatal(result.Stderr)
		}
		w.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "guardrail/production")
	}
	inShop := func(kind, name string) *world.Object {
		return w.ObjectAt(schema.FromAPIVersionAndKind(world.APIVersion, kind), "shop", name)
	}
	stateful := []*world.Object{inShop("DynamoDB", "orders"), inShop("SQSQueue", "fulfilment"), inShop("S3Bucket", "invoices")}
	topic, subscription, role := inShop("SNSTopic", "order-events"), inShop("SNSSubscription", "order-events-to-fulfilment"), inShop("PodIdentity", "shop")
	all := append(slices.Clone(stateful), topic, subscription, role)
	stacksOf := func(objects []*world.Object) (ids []string) {
		for _, object := range objects {
			ids = append(ids, object.WaitReady().StackID)
		}
		return ids
	}
	wantStacks := func(objects []*world.Object, want []string) {
		t.Helper()
		if got := stacksOf(objects); !slices.Equal(got, want) {
			t.Errorf("after the recovery the stacks are %v, want %v", got, want)
		}
	}

	applyGuardrail(guardrail)
	if output := runScript(t, w, deploy); !strings.HasSuffix(strings.TrimSpace(output), "production") {
		t.Errorf("the table does not show its protection: %s", output)
	}
	before := stacksOf(all)
	runScript(t, w, prune)
	topic.WaitGone()
	for _, object := range stateful {
		waitForDeletionPlan(object)
	}
	wantPhrases(t, "the output", runScript(t, w, look), v1alpha1.ReasonAwaitingApproval, "DynamoDBTable", "Retain")
	topicStack, _ := w.AWS.Stack(before[3])
	for _, id := range before[4:] {
		if user, _ := w.AWS.Stack(id); user.Status != "DELETE_COMPLETE" || deleteBegan(t, w, topicStack.Name).Before(user.RestedAt) {
			t.Errorf("the topic's deletion began before that of %s had ended", user.Name)
		}
	}
	runScript(t, w, keep)
	applyGuardrail(strings.Replace(guardrail, "Stateful", "All", 1))
	runScript(t, w, reapply)
	wantStacks(stateful, before[:3])

	// Under All no stack goes, and one deletion can be approved while the namespace is terminating.
	before = stacksOf(all)
	runScript(t, w, prune)
	waitForDeletionPlan(role)
	if result := w.CLI("approve", "-n", "shop", role.String()); result.ExitCode != 0 {
		t.Fatalf("approve: %+v", result)
	}
	role.WaitGone()
	for _, object := range all[:5] {
		_, message := waitForDeletionPlan(object)
		followAdviceAfter(t, w, message, "To keep the stack")
	}
	w.ObjectAt(corev1.SchemeGroupVersion.WithKind("Namespace"), "", "shop").WaitGone()
	applyGuardrail(guardrail)
	runScript(t, w, reapply)
	wantStacks(all[:5], before[:5])
	wantStackStatus(t, w, before[5], "DELETE_COMPLETE")

	// A foreground deletion, as Argo CD makes, has the garbage collector take the outputs. They come back.
	outputs := w.ObjectAt(corev1.SchemeGroupVersion.WithKind("ConfigMap"), "shop", "orders")
	uid := outputs.Get().GetUID()
	w.Kubectl("delete", "-n", "shop", "--wait=false", "--cascade=foreground", "dynamodb/orders")
	w.Eventually("the outputs to be published again", func() bool {
		again, err := outputs.TryGet()
		return err == nil && again.GetUID() != uid && slices.Equal(stateful[0].Get().GetFinalizers(), []string{v1alpha1.Finalizer})
	})
}

func deleteBegan(t *testing.T, w *world.World, stack string) time.Time {
	t.Helper()
	return w.WaitCalls(sandbox.CallFilter{Action: "DeleteStack", Stack: stack}, 1)[0].Time
}
