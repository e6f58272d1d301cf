package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/cli/diff"
	"github.com/aws-operator/aws-operator/internal/controller/resource"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// manifestOf returns a document whose spec has these fields. metadata is the name, and perhaps more fields.
func manifestOf(kind, metadata, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", world.APIVersion, kind, metadata, spec)
}

func approving(name, value string) string {
	return fmt.Sprintf("%s, annotations: {%s: %q}", name, v1alpha1.AnnotationApprove, value)
}

func diffArgs(w *world.World, more ...string) world.Option {
	w.Eventually("the operator's settings", func() bool {
		return w.Kubectl("get", "configmaps", "-l", v1alpha1.GroupName+"/settings", "-o=name") != ""
	})
	return world.Args(append([]string{"diff", "-f", "-", "--operator-namespace", w.Namespace, "--aws-rate=500"}, more...)...)
}

// runDiff returns each object's entry by KIND/NAME, and checks the exit status and that no change set is left.
func runDiff(t *testing.T, w *world.World, manifests string, exitCode int, options ...world.Option) map[string]diff.Object {
	t.Helper()
	result := w.CLIWith(manifests, append([]world.Option{diffArgs(w, "-o", "json")}, options...)...)
	var report diff.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || exitCode >= 0 && result.ExitCode != exitCode || strings.Contains(result.Stdout, marker) {
		t.Fatalf("diff ended with %d, want %d (%v):\n%s%s", result.ExitCode, exitCode, err, result.Stdout, result.Stderr)
	}
	wantNoDiffLeft(t, w)
	objects := map[string]diff.Object{}
	for _, o := range report.Objects {
		objects[o.Kind+"/"+o.Name] = o
	}
	return objects
}

func wantNoDiffLeft(t *testing.T, w *world.World) {
	t.Helper()
	for _, stack := range w.AWS.Stacks() {
		for _, set := range stack.ChangeSets {
			if strings.HasPrefix(set.Name, "diff-") {
				t.Errorf("stack %s is left with %+v", stack.Name, set)
			}
		}
	}
}

func wantAction(t *testing.T, o diff.Object, action resource.PreviewAction, phrases ...string) {
	t.Helper()
	if o.Action != action {
		t.Errorf("want %s, got %+v", action, o)
	}
	wantPhrases(t, o.Name, fmt.Sprint(o.Message, o.Notes, o.Unknown, o.Fields, o.Changes, o.Resets), phrases...)
}

func TestAnApprovalFromDiffHoldsForThatContentAndVersionAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--default-tags=env=prod"))
	queue := w.Create("SQSQueue", "orders", "{queueName: one}")
	queue.WaitReady()
	approvalOf := func(spec string) string {
		t.Helper()
		o := runDiff(t, w, manifestOf("SQSQueue", "orders", spec), 1)["SQSQueue/orders"]
		if !o.Destructive || !o.NeedsApproval || o.Approve == "" {
			t.Fatalf("diff says %+v", o)
		}
		return o.Approve
	}
	value := approvalOf("queueName: two")

	w.Apply(manifestOf("SQSQueue", approving("orders", value), "queueName: two, delaySeconds: 9"))
	waiting, _ := waitForPlan(queue)
	approvalOf("queueName: three")
	w.Operator.Restart()
	if again, _ := waitForPlan(queue); again.ID != waiting.ID {
		t.Errorf("diff has disturbed plan %s", waiting.ID)
	}
	wantNothingDestroyed(t, w)

	w.Apply(manifestOf("SQSQueue", approving("orders", value), "queueName: two"))
	queue.WaitReady()
	wantProperty(t, queue, "SQSQueue", "QueueName", "two")

	// Back at the first content, the stack is at another version.
	w.Apply(manifestOf("SQSQueue", approving("orders", approvalOf("queueName: one")), "queueName: one")).WaitReady()
	w.Apply(manifestOf("SQSQueue", approving("orders", value), "queueName: two"))
	waitForPlan(queue)
	wantProperty(t, queue, "SQSQueue", "QueueName", "one")

	// Creating an object takes no right to approve, so the value does not outlast its object.
	value = approvalOf("queueName: three")
	queue.Patch("spec: {stack: {deletionPolicy: Retain}}")
	queue.Delete()
	queue.WaitGone()
	queue = w.Apply(manifestOf("SQSQueue", approving("orders", value), "queueName: three"))
	waitForPlan(queue)
	wantProperty(t, queue, "SQSQueue", "QueueName", "one")

	// Another version of the operator may render otherwise.
	settings := strings.TrimSpace(w.Kubectl("get", "configmaps", "-l", v1alpha1.GroupName+"/settings", "-o=name"))
	w.Kubectl("patch", settings, "-p", fmt.Sprintf(`{"data": {"settings.json": %q}}`,
		strings.Replace(w.Kubectl("get", settings, `-o=jsonpath={.data.settings\.json}`), `"version": "`, `"version": "0.1-`, 1)))
	if o := runDiff(t, w, manifestOf("SQSQueue", "orders", "queueName: four"), 1)["SQSQueue/orders"]; o.Approve != "" || !o.NeedsApproval {
		t.Errorf("diff says %+v", o)
	}
}

func TestDiffSaysWhatIsWrongWithEachObjectAndGoesOn(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	names := []string{"busy", "denied", "throttled", "fine", "typo", "pinned", "same"}
	for _, name := range names {
		w.Create("SQSQueue", name, "")
	}
	for _, name := range names {
		w.Object("SQSQueue", name).WaitReady()
	}
	busy := w.Object("SQSQueue", "busy")
	w.AWS.Hold(sandbox.Hold{Stack: busy.StackName(), Status: "UPDATE_IN_PROGRESS"})
	setDelay(busy, 1)
	busy.WaitResourceStatus("UPDATE_IN_PROGRESS")
	w.Operator.Stop()
	w.AWS.FailCalls(sandbox.CallFault{Stack: w.Object("SQSQueue", "denied").StackName(), Action: "CreateChangeSet", Effect: sandbox.Deny})
	w.AWS.FailCalls(sandbox.CallFault{Stack: w.Object("SQSQueue", "throttled").StackName(), Effect: sandbox.Throttle})
	w.AWS.ResetCalls()

	manifests := manifestOf("SQSQueue", "typo", "delaySecond: 2") + manifestOf("SQSQueue", "pinned", "stack: {region: eu-west-1}") + manifestOf("SQSQueue", "same", "")
	for _, name := range names[:4] {
		manifests += manifestOf("SQSQueue", name, "delaySeconds: 2")
	}
	got := runDiff(t, w, manifests, 2)
	wantAction(t, got["SQSQueue/typo"], resource.PreviewError, "<stdin>:5", "did you mean delaySeconds")
	wantAction(t, got["SQSQueue/pinned"], resource.PreviewError, "<stdin>:10", "immutable")
	wantAction(t, got["SQSQueue/busy"], resource.PreviewError, "busy")
	wantAction(t, got["SQSQueue/denied"], resource.PreviewError, "CreateChangeSet", "Allow that action")
	wantAction(t, got["SQSQueue/throttled"], resource.PreviewError, "Run diff again")
	wantAction(t, got["SQSQueue/fine"], resource.PreviewUpdate, "spec.delaySeconds", "DelaySeconds")
	wantAction(t, got["SQSQueue/same"], resource.PreviewNone)

	for _, call := range w.AWS.Calls(sandbox.CallFilter{Stack: w.Object("SQSQueue", "same").StackName()}) {
		t.Errorf("diff called %s for an object that is unchanged", call.Action)
	}

	broken := filepath.Join(t.TempDir(), "broken.yaml")
	if err := os.WriteFile(broken, []byte("kind: [\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	result := w.CLIWith(manifestOf("SQSQueue", "fine", "delaySeconds: 2"), diffArgs(w, "-f", broken, "--prune", "-l", "!other"))
	if wantPhrases(t, "the output", result.Stdout, "broken.yaml:", "--prune shows nothing", "Update SQSQueue"); result.ExitCode != 2 || strings.Contains(result.Stdout, "Delete") {
		t.Errorf("exit status %d:\n%s", result.ExitCode, result.Stdout)
	}
	for args, phrase := range map[string]string{"--cluster-name=other": `not "other"`, "--operator-namespace=none": "--cluster-name", "--prune": "-l", "--nonsense": "unknown flag"} {
		if result := w.CLIWith(manifests, diffArgs(w, args)); result.ExitCode != 2 || !strings.Contains(result.Stderr, phrase) {
			t.Errorf("%s: exit status %d: %s", args, result.ExitCode, result.Stderr)
		}
	}
}

func TestDiffNeedsNoRightToWriteOrToReadSecrets(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	secret := "---\n{apiVersion: v1, kind: Secret, metadata: {name: db, labels: {" + v1alpha1.LabelInput + `: "true"}}, stringData: {password: ` + marker + "%d}}\n"
	database := func(metadata, more string) string {
		return manifestOf("Stack", metadata, inline(billingTemplate)+", stack: {approval: Always, valuesFrom: [{targetPath: parameters.Token, secretKeyRef: {name: db, key: password}}]}"+more)
	}
	billing := w.ApplyAll(fmt.Sprintf(secret, 1) + database("billing", ""))[1]
	billing.WaitReady()
	w.ApplyAll(strings.ReplaceAll(textOfFile(t, w.Path("configs/diff-rbac.yaml")), "namespace: aws-operator", "namespace: "+w.Namespace))
	kubeconfig, err := w.Cluster.KubeconfigOf(t.Context(), w.Namespace, "aws-operator-diff")
	if err != nil {
		t.Fatal(err)
	}
	w.Eventually("the role to count", func() bool {
		return w.TryKubectl("", "auth", "can-i", "list", "configmaps", "--as=system:serviceaccount:"+w.Namespace+":aws-operator-diff").ExitCode == 0
	})
	ci := world.Kubeconfig(kubeconfig)

	w.AWS.ResetCalls()
	runDiff(t, w, database("billing", ""), 0, ci)
	runDiff(t, w, fmt.Sprintf(secret, 1)+database("billing", ""), 0)
	for manifest, why := range map[string]string{
		fmt.Sprintf(secret, 1): "may not read",
		`{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: "ENC[a,b]"}, sops: {mac: "ENC[c]"}}`: "SOPS",
	} {
		wantPhrases(t, "the output", w.CLIWith(manifest, diffArgs(w), ci).Stdout, "/db is left out", why, "Objects: none.")
	}
	if calls := w.AWS.Calls(sandbox.CallFilter{Stack: billing.StackName()}); len(calls) > 0 {
		t.Errorf("no change has cost %v", world.Actions(calls))
	}
	wantAction(t, runDiff(t, w, fmt.Sprintf(secret, 2), 1)["Stack/billing"], resource.PreviewUpdate, "SecretString")

	const longer = `, parameters: {Days: "30"}`
	o := runDiff(t, w, database("billing", longer), 1, ci)["Stack/billing"]
	if wantAction(t, o, resource.PreviewUpdate, "RetentionInDays", "may not read the Secret db"); len(o.Changes) != 1 {
		t.Errorf("the changes are %+v", o.Changes)
	}
	w.Apply(database(approving("billing", o.Approve), longer))
	wantBilling(t, billing, marker+"1", "30", "")

	o = runDiff(t, w, strings.Replace(database("billing", longer), "key: password", "key: other", 1), 1, ci)["Stack/billing"]
	if wantAction(t, o, resource.PreviewUpdate, "other Secrets"); o.Approve != "" {
		t.Errorf("diff approves an unknown value: %+v", o)
	}

	// A kind that cannot be listed does not pass for one without changes.
	w.Kubectl("patch", "clusterrole/aws-operator-diff", "--type=json",
		`-p=[{"op": "replace", "path": "/rules/0/resources", "value": ["stacks", "guardrails", "modeldefinitions"]}]`)
	w.Eventually("diff to fail", func() bool {
		result := w.CLIWith(database("billing", longer), diffArgs(w), ci)
		return result.ExitCode == 2 && strings.Contains(result.Stdout, "SQSQueue are left out")
	})
}

func TestDiffFollowsOutputsTemplatesAndPrunes(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const reads = "stack: {approval: Always, valuesFrom: [{targetPath: displayName, outputRef: {kind: SQSQueue, name: %s, output: queueName}}]}"
	applyTemplate(w, "log", logTemplate)
	queue, topic := manifestOf("SQSQueue", "orders, labels: {app: shop}", "queueName: one"), manifestOf("SNSTopic", "news, labels: {app: shop}", fmt.Sprintf(reads, "orders"))
	waitAllReady(w.ApplyAll(queue + topic + manifestOf("Stack", "audit", namingTemplate(w, "log")) +
		manifestOf("S3Bucket", "files, labels: {app: shop}", "stack: {deletionPolicy: Retain}")))

	got := runDiff(t, w, strings.Replace(queue, "one", "one, delaySeconds: 1, stack: {deletionPolicy: Approve}", 1), 1)
	if wantAction(t, got["SQSQueue/orders"], resource.PreviewUpdate, "spec.stack.deletionPolicy"); len(got) != 1 {
		t.Errorf("an edit that changes no output concerns %+v", got)
	}
	wantAction(t, runDiff(t, w, strings.Replace(queue, "one", "one, stack: {drift: Detect}", 1), 1)["SQSQueue/orders"], resource.PreviewEdit, "spec.stack.drift")
	got = runDiff(t, w, strings.Replace(queue, "one", "two", 1), 1)
	wantAction(t, got["SNSTopic/news"], resource.PreviewUpdate, "spec.displayName", "queueName of SQSQueue/orders")

	got = runDiff(t, w, manifestOf("SQSQueue", "new", "")+manifestOf("SNSTopic", "news", fmt.Sprintf(reads, "new")), 1)
	wantAction(t, got["SQSQueue/new"], resource.PreviewCreate, "AWS::SQS::Queue Add")
	if wantAction(t, got["SNSTopic/news"], resource.PreviewUpdate, "yet to be created"); got["SNSTopic/news"].Approve != "" {
		t.Errorf("diff approves an unknown value: %+v", got)
	}
	wantAction(t, runDiff(t, w, manifestOf("SNSTopic", "news", fmt.Sprintf(reads, "none")), 1)["SNSTopic/news"], resource.PreviewWait, "does not exist")

	template := fmt.Sprintf("{apiVersion: %s, kind: CloudFormationTemplate, metadata: {name: log}, data: {key: log, template: %q}}", world.APIVersion,
		strings.Replace(logTemplate, "Default: 7", "Default: 14", 1))
	wantAction(t, runDiff(t, w, template, 1)["Stack/audit"], resource.PreviewUpdate, "RetentionInDays")

	wantAction(t, runDiff(t, w, manifestOf("SNSTopic", "typo", fmt.Sprintf(reads, "none")), 1)["SNSTopic/typo"], resource.PreviewWait, "does not exist", "AWS::SNS::Topic")
	imports := manifestOf("Stack", "old", inline(logTemplate)+", stack: {"+importing("Log", "old")+"}")
	wantAction(t, runDiff(t, w, imports, 2)["Stack/old"], resource.PreviewError, v1alpha1.AnnotationAllowImport)

	prune := world.Args("--prune", "-l", "app=shop")
	got = runDiff(t, w, topic, 1, prune)
	wantAction(t, got["SQSQueue/orders"], resource.PreviewDelete, "SQSQueue AWS::SQS::Queue Remove", "still used by SNSTopic/news")
	wantAction(t, got["S3Bucket/files"], resource.PreviewRetain)
	wantAction(t, got["SNSTopic/news"], resource.PreviewWait, "SQSQueue/orders")
	got = runDiff(t, w, manifestOf("S3Bucket", "renamed", taking("name: files")), 1, prune)
	wantAction(t, got["S3Bucket/renamed"], resource.PreviewUpdate, "spec.bucketName")
	wantOperations(t, w, "CreateStack", "CreateStack", "CreateStack", "CreateStack")
}

func TestDiffDeletesItsChangeSetWhenInterrupted(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Create("SQSQueue", "orders", "").WaitReady()
	w.AWS.SetTiming(sandbox.Timing{Resource: 2 * time.Second})
	process := w.StartCLI(manifestOf("SQSQueue", "orders", "delaySeconds: 1"), diffArgs(w))
	w.WaitCalls(sandbox.CallFilter{Action: "CreateChangeSet"}, 1)
	process.Signal(syscall.SIGINT)
	w.Eventually("diff to end", process.Exited)
	if wantPhrases(t, "the output", process.Log(), "interrupted"); process.ExitCode() != 2 {
		t.Errorf("the exit status is %d", process.ExitCode())
	}
	wantNoDiffLeft(t, w)
}

func TestATemplateAtAURLCannotBeApprovedInAdvance(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	spec := "stack: {approval: Always}, templateURL: " + uploadTemplate(t, w, "log.yaml", logTemplate)
	w.Apply(manifestOf("Stack", "audit", spec)).WaitReady()
	if o := runDiff(t, w, manifestOf("Stack", "audit", spec+`, parameters: {Days: "30"}`), 1)["Stack/audit"]; !o.NeedsApproval || o.Approve != "" {
		t.Errorf("diff says %+v", o)
	}
}
