package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const (
	leastDatabase = "engine: postgres, subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1]"
	shortDelays   = `rules: [{rule: "spec.?delaySeconds.orValue(0) <= 5", message: keep delays short}]`
)

// guardNamespace applies a Guardrail that matches the world's namespace alone, and returns it without waiting.
func guardNamespace(w *world.World, name, fields string) *world.Object {
	w.Until("the Guardrail to be accepted", func() error {
		_, err := w.TryApply(fmt.Sprintf("kind: Guardrail\nmetadata: {name: %s}\nspec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, %s}",
			name, w.Namespace, fields))
		return err
	})
	return w.ObjectAt(schema.FromAPIVersionAndKind(world.APIVersion, "Guardrail"), "", name)
}

// enforce returns once the operator has seen the Guardrail, which is named after the world's namespace.
func enforce(w *world.World, fields string) *world.Object {
	guardrail := guardNamespace(w, w.Namespace, fields)
	guardrail.WaitReady()
	return guardrail
}

func waitForViolation(t *testing.T, object *world.Object, guardrail string, phrases ...string) {
	t.Helper()
	status := object.WaitStatus("a violation of "+guardrail, func(status v1alpha1.ObjectStatus) bool {
		return world.ConditionOf(status, v1alpha1.ConditionStalled).Reason == v1alpha1.ReasonGuardrailViolated && slices.Contains(status.ViolatedGuardrails, guardrail)
	})
	wantPhrases(t, "the violation", world.ConditionOf(status, v1alpha1.ConditionReady).Message, append(phrases, "Guardrail "+guardrail)...)
}

func waitForCounts(w *world.World, name string, matched, stopped int32) {
	w.Until(fmt.Sprintf("the Guardrail %s to match %d objects and stop %d", name, matched, stopped), func() error {
		var guardrail v1alpha1.Guardrail
		if err := w.Client.Get(context.Background(), client.ObjectKey{Name: name}, &guardrail); err != nil {
			return err
		}
		if s := guardrail.Status; s.Matched == nil || s.Stopped == nil {
			return fmt.Errorf("there are no counts in %+v", s)
		} else if *s.Matched != matched || *s.Stopped != stopped {
			return fmt.Errorf("it matches %d and stops %d", *s.Matched, *s.Stopped)
		}
		return nil
	})
}

func guardrailMetric(w *world.World, name, guardrail string) float64 {
	return w.Operator.Metric("aws_operator_guardrail_"+name, fmt.Sprintf("guardrail=%q", guardrail))
}

// The cases share one operator, each in a namespace of its own, and run in turn so that each can read the calls to AWS.
func TestGuardrails(t *testing.T) {
	t.Parallel()
	shared := world.New(t, world.EmptyCluster(), world.Args("--aws-rate=500"))
	waitForMessages(shared)
	enforce(shared, "minimumApproval: Always") // The kind is served, and this one matches no case.
	for name, test := range map[string]func(*testing.T, *world.World){
		"values-from":      aRuleSeesWhatValuesFromSupplies,
		"approval":         anEditCannotLowerTheApproval,
		"tags-and-region":  anObjectCannotOverrideTagsOrRegion,
		"resource-types":   onlyKnownAndAllowedTypesAreSent,
		"at-rest":          aStackAtRestIsOnlyMarkedOutdated,
		"waiting-plan":     aWaitingPlanIsStopped,
		"waking":           changesWakeObjectsAtNoCall,
		"broken":           aBrokenGuardrailStopsWhatItMatches,
		"conflicting-tags": twoGuardrailsMustAgreeOnATag,
	} {
		t.Run(name, func(t *testing.T) {
			w := shared.For(t)
			w.Namespace = w.NewNamespace(name, nil)
			w.AWS.ResetCalls()
			test(t, w)
		})
	}
}

func aRuleSeesWhatValuesFromSupplies(t *testing.T, w *world.World) {
	enforce(w, `rules: [{rule: "!has(spec.instanceClass) || spec.instanceClass.startsWith('db.t4g.')", message: only burstable classes here}]`)
	applyConfigMap(w, "sizes", "{class: db.r6g.16xlarge}")
	database := w.Create("RDSInstance", "ledger", "{"+leastDatabase+
		", instanceClass: db.t4g.micro, stack: {valuesFrom: [{targetPath: instanceClass, configMapKeyRef: {name: sizes, key: class}}]}}")
	waitForViolation(t, database, w.Namespace, "rules[0]", "only burstable classes here")
	wantOperations(t, w)

	w.Create("SQSQueue", "has-no-class", "").WaitReady()
	waitForCounts(w, w.Namespace, 2, 1)
	wantPhrases(t, "kubectl get", w.Kubectl("get", "guardrails"), "READY", "MATCHED", "STOPPED")
	if got := guardrailMetric(w, "violations", w.Namespace); got != 1 {
		t.Errorf("the metric counts %v violations, want 1", got)
	}

	applyConfigMap(w, "sizes", "{class: db.t4g.small}")
	if status := database.WaitReady(); len(status.ViolatedGuardrails) > 0 {
		t.Errorf("a Ready object still violates %v", status.ViolatedGuardrails)
	}
	w.Eventually("the metric to fall", func() bool { return guardrailMetric(w, "violations", w.Namespace) == 0 })
}

func anEditCannotLowerTheApproval(t *testing.T, w *world.World) {
	enforce(w, "kinds: [DynamoDB], minimumApproval: Destructive")
	table := w.Create("DynamoDB", "orders", "hashAttribute: {name: id, type: S}")
	table.WaitReady()
	table.Patch("spec: {hashAttribute: {name: sku}, stack: {approval: Never}}")
	plan, _ := waitForPlan(table)
	wantOperations(t, w, "CreateStack")

	table.Annotate(v1alpha1.AnnotationApprove, plan.ID)
	w.WaitCalls(sandbox.CallFilter{Action: "ExecuteChangeSet"}, 1)
	table.Delete()
	table.WaitGone()
}

func anObjectCannotOverrideTagsOrRegion(t *testing.T, w *world.World) {
	enforce(w, "regions: ["+w.AWS.Region+"], tags: {env: prod}")
	abroad := w.Create("SQSQueue", "abroad", "stack: {region: ap-south-1}")
	waitForViolation(t, abroad, w.Namespace, "ap-south-1", w.AWS.Region)

	queue := w.Create("SQSQueue", "orders", "stack: {tags: {env: dev, team: shop}}")
	queue.WaitReady()
	if tags := queue.Stack().Tags; tags["env"] != "prod" || tags["team"] != "shop" || tags["Namespace"] != w.Namespace {
		t.Errorf("the stack has the tags %v", tags)
	}
	if calls := w.AWS.Calls(sandbox.CallFilter{Region: "ap-south-1"}); len(calls) > 0 {
		t.Errorf("the forbidden region got %v", world.Actions(calls))
	}
	abroad.Delete()
	abroad.WaitGone()

	if _, err := w.TryApply("kind: Guardrail\nmetadata: {name: owner}\nspec: {tags: {Namespace: other}}"); err == nil {
		t.Error("a Guardrail may set an owner tag")
	}
}

func onlyKnownAndAllowedTypesAreSent(t *testing.T, w *world.World) {
	enforce(w, `resourceTypes: {allow: ["AWS::S3::*", "AWS::CloudFormation::*"], deny: [AWS::S3::BucketPolicy]}`)
	for phrase, object := range map[string]*world.Object{
		"AWS::SQS::Queue":       w.Create("SQSQueue", "unlisted", ""),
		"AWS::S3::BucketPolicy": w.Create("S3Bucket", "denied", "requireTLS: true"),
		"a URL":                 w.Create("Stack", "url", "templateURL: "+w.AWS.Endpoint+"/templates/bucket.yaml"),
		"a transform":           templateStack(w, "macro", "{Transform: AWS::LanguageExtensions, Resources: {B: {Type: AWS::S3::Bucket}}}"),
		"holds other resources": templateStack(w, "nested", "Resources: {Inner: {Type: AWS::CloudFormation::Stack}}"),
	} {
		waitForViolation(t, object, w.Namespace, "resourceTypes", phrase)
	}
	wantOperations(t, w)

	// Its template has the policy too, behind a condition that is false.
	w.Create("S3Bucket", "plain", "requireTLS: false").WaitReady()
}

func aStackAtRestIsOnlyMarkedOutdated(t *testing.T, w *world.World) {
	long, short := delayedQueue(w, "Never", 30), w.Create("SQSQueue", "short", "")
	waitAllReady([]*world.Object{long, short})
	history := long.Record()
	enforce(w, "tags: {env: prod}, "+shortDelays)
	for _, queue := range []*world.Object{long, short} {
		queue.WaitCondition(v1alpha1.ConditionOutdated, metav1.ConditionTrue)
	}
	wasReady := false
	for _, revision := range history.Revisions() {
		ready := world.ConditionOf(revision.Status, v1alpha1.ConditionReady)
		if wasReady && ready.Status != metav1.ConditionTrue {
			t.Errorf("the stack at rest became %s: %s", ready.Reason, ready.Message)
		}
		wasReady = wasReady || ready.Status == metav1.ConditionTrue
	}
	wantOperations(t, w, "CreateStack", "CreateStack")

	long.Annotate(v1alpha1.AnnotationRetry, "1")
	waitForViolation(t, long, w.Namespace, "keep delays short")
	short.Annotate(v1alpha1.AnnotationRetry, "1")
	waitUntilCurrent(short)
	if short.Stack().Tags["env"] != "prod" || long.Stack().Tags["env"] != "" {
		t.Errorf("the allowed stack has the tags %v, and the other %v", short.Stack().Tags, long.Stack().Tags)
	}

	// Only protectDeletion holds a delete.
	long.Delete()
	long.WaitGone()
}

func aWaitingPlanIsStopped(t *testing.T, w *world.World) {
	queue := delayedQueue(w, "Always", 1)
	queue.WaitReady()
	setDelay(queue, 30)
	plan, _ := waitForPlan(queue)
	guardrail := enforce(w, shortDelays)
	waitForViolation(t, queue, w.Namespace)
	queue.Annotate(v1alpha1.AnnotationApprove, plan.ID)
	waitForCounts(w, guardrail.Name, 1, 1)

	setDelay(queue, 1)
	queue.WaitReady()
	wantOperations(t, w, "CreateStack")
	wantNoPlanLeft(t, queue)
}

func TestAGuardrailStopsAResize(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster(), world.Args("--sync-period=1s"))
	enforce(w, `kinds: [EKSNodeGroup], rules: [{rule: "spec.autoScalingGroup.desiredCapacity <= 3"}]`)
	group := nodeGroupOfTwo(w, 9)
	w.AWS.ResetCalls()
	w.Kubectl("scale", group.String(), "--namespace", w.Namespace, "--replicas=8")
	waitForViolation(t, group, w.Namespace, "desiredCapacity <= 3")
	if calls := w.AWS.CountCalls(sandbox.CallFilter{Action: "SetDesiredCapacity"}); calls > 0 || liveGroup(w, group).DesiredCapacity != 2 {
		t.Errorf("the group was resized to %d in %d calls", liveGroup(w, group).DesiredCapacity, calls)
	}

	// Undoing the refused edit must not undo an autoscaler's work.
	if err := w.AWS.ScaleGroup(liveGroup(w, group).Name, 5); err != nil {
		t.Fatal(err)
	}
	waitForSize(w, group, 5)
	w.Kubectl("scale", group.String(), "--namespace", w.Namespace, "--replicas=2")
	if group.WaitReady(); liveGroup(w, group).DesiredCapacity != 5 {
		t.Errorf("the undo resized the group to %d", liveGroup(w, group).DesiredCapacity)
	}

	w.Kubectl("scale", group.String(), "--namespace", w.Namespace, "--replicas=3")
	waitForSize(w, group, 3)
	group.WaitReady()
}

func changesWakeObjectsAtNoCall(t *testing.T, w *world.World) {
	queue := w.Create("SQSQueue", "orders", "")
	queue.WaitReady()
	waitUntilIdle(w)
	w.AWS.ResetCalls()
	waitOutdated := func() { queue.WaitCondition(v1alpha1.ConditionOutdated, metav1.ConditionTrue) }

	guardrail := w.Apply("kind: Guardrail\nmetadata: {name: by-label}\nspec: {namespaceSelector: {matchLabels: {env: prod}}, tags: {env: prod}}")
	guardrail.WaitReady()
	ownNamespace(w).Label("env", "prod")
	waitOutdated()
	guardrail.Patch("spec: {kinds: [SNSTopic]}")
	waitUntilCurrent(queue)
	guardrail.Patch("spec: {kinds: null}")
	waitOutdated()
	ownNamespace(w).Label("env", "dev")
	waitUntilCurrent(queue)
	ownNamespace(w).Label("env", "prod")
	waitOutdated()
	guardrail.Delete()
	waitUntilCurrent(queue)

	if calls := w.AWS.Calls(sandbox.CallFilter{Service: "cloudformation"}); len(calls) > 0 {
		t.Errorf("that cost %v", world.Actions(calls))
	}
}

func aBrokenGuardrailStopsWhatItMatches(t *testing.T, w *world.World) {
	guardrail := guardNamespace(w, w.Namespace, `kinds: [SQSQueue, Sink], resourceTypes: {deny: ["AWS:IAM:*"]}, rules: [{rule: "spec.delaySeconds <"}]`)
	stalled := guardrail.WaitStalled()
	wantPhrases(t, "the Guardrail's status", stalled.Reason+" "+stalled.Message,
		v1alpha1.ReasonInvalidGuardrail, `spec.kinds[1]: no kind that runs a stack is called "Sink"`, "spec.resourceTypes.deny[0]", "spec.rules[0].rule")
	queue := w.Create("SQSQueue", "orders", "")
	waitForViolation(t, queue, w.Namespace, "is invalid")
	if got := guardrailMetric(w, "invalid", w.Namespace); got != 1 {
		t.Errorf("the metric of invalid Guardrails is %v", got)
	}
	w.Create("SNSTopic", "unmatched", "").WaitReady()

	guardrail.Patch("spec: {resourceTypes: null, rules: null}")
	guardrail.WaitStalled()
	wantOperations(t, w, "CreateStack")

	w.Apply(modelNamed("sinks", "Sink"))
	guardrail.WaitReady()
	queue.WaitReady()
}

func twoGuardrailsMustAgreeOnATag(t *testing.T, w *world.World) {
	enforce(w, "tags: {env: prod}")
	other := guardNamespace(w, "finance", "tags: {env: audit}")
	other.WaitReady()
	queue := w.Create("SQSQueue", "orders", "")
	waitForViolation(t, queue, w.Namespace, "the tag env", "Guardrail finance")
	wantOperations(t, w)

	other.Patch("spec: {tags: {env: prod}}")
	queue.WaitReady()
}
