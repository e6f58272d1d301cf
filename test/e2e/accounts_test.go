package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const (
	tenantAccount = "222222222222"
	tenantRole    = "arn:aws:iam::" + tenantAccount + ":role/tenant"
	thirdRole     = "arn:aws:iam::333333333333:role/third"
)

func wantPlace(t *testing.T, object *world.Object, account, region string) {
	t.Helper()
	target := object.WaitReady().Target
	if stack := object.Stack(); stack.Account != account || stack.Region != region || target.Account != account || target.Region != region {
		t.Errorf("%s is in %s %s with the target %+v, want %s %s", object, stack.Account, stack.Region, target, account, region)
	}
}

func TestReadyObjectsUnderARoleCostNothingAcrossARestart(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator(), world.Args("--sync-period=1s"))
	ownNamespace(w).Annotate(v1alpha1.AnnotationRoleARN, tenantRole)
	objects := []*world.Object{
		w.Create("SQSQueue", "orders", ""), w.Create("SNSTopic", "news", `{stack: {region: eu-west-1}}`),
		w.Create("DynamoDB", "carts", `{hashAttribute: {name: id}}`),
	}
	w.StartOperator()
	waitAllReady(objects)
	versions := func() (all []string) {
		for _, object := range append(objects, coreObject(w, "ConfigMap", "orders")) {
			all = append(all, object.Get().GetResourceVersion())
		}
		return all
	}
	before, sent := versions(), len(w.AWS.Mutations(""))

	for run := 1; run <= 2; run++ {
		if run == 2 {
			w.Operator.Restart()
		}
		w.WaitSweeps(6)
		if got := w.AWS.CountCalls(sandbox.CallFilter{Action: "AssumeRole"}); got != run {
			t.Errorf("%d runs assumed the role %d times", run, got)
		}
	}
	if after := versions(); !slices.Equal(after, before) {
		t.Errorf("the objects were written: versions %v became %v", before, after)
	}
	if calls := w.AWS.Mutations("")[sent:]; len(calls) > 0 {
		t.Errorf("objects at rest caused %v", world.Actions(calls))
	}
}

func TestAStackStaysWhereItWasPinned(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	namespace := ownNamespace(w)
	home := delayedQueue(w, "Never", 1)
	wantPlace(t, home, sandbox.DefaultAccount, sandbox.DefaultRegion)

	namespace.Annotate(v1alpha1.AnnotationRoleARN, tenantRole)
	namespace.Annotate(v1alpha1.AnnotationRegion, "eu-west-1")
	tenant, chosen := w.Create("SQSQueue", "tenant", ""), w.Create("SQSQueue", "chosen", `{stack: {region: ap-south-1}}`)
	wantPlace(t, tenant, tenantAccount, "eu-west-1")
	wantPlace(t, chosen, tenantAccount, "ap-south-1")
	for _, queue := range []*world.Object{tenant, chosen} {
		queue.WaitEvent("CreateComplete", "")
		stack := queue.Stack()
		if topics := stack.NotificationARNs; len(topics) != 1 || !strings.Contains(topics[0], stack.Region+":"+tenantAccount) {
			t.Errorf("%s notifies %v, want one topic of its own account and region", queue, topics)
		}
	}

	namespace.Annotate(v1alpha1.AnnotationRoleARN, thirdRole)
	namespace.Annotate(v1alpha1.AnnotationRegion, "ca-central-1")
	w.Operator.Restart(world.Args("--region=us-west-2"))
	for _, queue := range []*world.Object{home, tenant} {
		setDelay(queue, 2)
		queue.WaitReady()
		wantDelay(t, queue, 2)
	}
	wantPlace(t, home, sandbox.DefaultAccount, sandbox.DefaultRegion)
	wantPlace(t, tenant, tenantAccount, "eu-west-1")
	wantStackCount(t, w, 3)

	namespace.Patch(`metadata: {annotations: null}`)
	w.Kubectl("delete", "sqsqueues", "--all")
	wantStackCount(t, w, 0)
}

func TestARoleThatCannotBeUsedNeverFallsBackToTheOperatorsOwn(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	namespace := ownNamespace(w)
	namespace.Annotate(v1alpha1.AnnotationRoleARN, "tenant")
	queue := w.Create("SQSQueue", "orders", "")
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonInvalidTarget).Message, `"tenant"`, v1alpha1.AnnotationRoleARN)

	w.AWS.FailCalls(sandbox.CallFault{Action: "AssumeRole", Target: thirdRole, Effect: sandbox.Deny})
	namespace.Annotate(v1alpha1.AnnotationRoleARN, thirdRole)
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonRoleNotAssumable).Message, thirdRole, "trust")
	abandoned := w.Create("SQSQueue", "abandoned", "")
	abandoned.WaitReason(v1alpha1.ReasonRoleNotAssumable)
	abandoned.Delete()
	abandoned.WaitGone()
	wantOperations(t, w)

	namespace.Annotate(v1alpha1.AnnotationRoleARN, tenantRole)
	wantPlace(t, queue, tenantAccount, sandbox.DefaultRegion)
}

func TestCloudFormationActsAsTheServiceRoleOfTheNamespace(t *testing.T) {
	t.Parallel()
	const (
		fallback = "arn:aws:iam::" + sandbox.DefaultAccount + ":role/stacks"
		narrow   = "arn:aws:iam::" + sandbox.DefaultAccount + ":role/narrow"
	)
	w := world.New(t, world.Args("--stack-role-arn="+fallback))
	wantRole := func(object *world.Object, want string) {
		t.Helper()
		object.WaitReady()
		if got := object.Stack().RoleARN; got != want {
			t.Errorf("%s runs as %q, want %q", object, got, want)
		}
	}
	namespace, first := ownNamespace(w), w.Create("SQSQueue", "first", "")
	wantRole(first, fallback)

	namespace.Annotate(v1alpha1.AnnotationStackRoleARN, narrow)
	wantRole(w.Create("SQSQueue", "second", ""), narrow)
	setDelay(first, 2)
	wantRole(first, narrow)

	namespace.Annotate(v1alpha1.AnnotationRoleARN, tenantRole)
	tenant := w.Create("SQSQueue", "tenant", "")
	wantPhrases(t, "the condition", tenant.WaitReason(v1alpha1.ReasonInvalidTarget).Message, narrow, v1alpha1.AnnotationStackRoleARN)
	namespace.Patch(`metadata: {annotations: {` + v1alpha1.AnnotationStackRoleARN + `: null}}`)
	wantRole(tenant, "")
}

func TestOneAccountsOutageDoesNotHoldUpAnother(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--workers=2"))
	home := delayedQueue(w, "Never", 1)
	home.WaitReady()
	ownNamespace(w).Annotate(v1alpha1.AnnotationRoleARN, tenantRole)
	var tenants []*world.Object
	for i := range 6 {
		tenants = append(tenants, w.Create("SQSQueue", fmt.Sprint("tenant-", i), ""))
	}
	waitAllReady(tenants)

	// The tenant's calls hang, which would use up any workers that the accounts shared.
	hanging, release := make(chan struct{}, 100), make(chan struct{})
	w.AWS.SetHooks(sandbox.Hooks{Before: func(call sandbox.Call) error {
		if call.Account == tenantAccount && call.Service == "cloudformation" {
			select {
			case hanging <- struct{}{}:
			default:
			}
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return nil
	}})
	for _, queue := range tenants {
		setDelay(queue, 2)
	}
	w.Eventually("the tenant's workers to hang", func() bool { return len(hanging) >= 2 })
	setDelay(home, 2)
	home.WaitReady()
	for _, queue := range tenants {
		if status := queue.Status(); status.ObservedGeneration > 1 {
			t.Errorf("the other account was served only after a call for %s had timed out", queue)
		}
	}

	close(release)
	waitAllReady(tenants)
	wantDelay(t, tenants[5], 2)
}

func TestRenewedCredentialsArePickedUpWithoutARestart(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "credentials")
	issue := func(key string) {
		if err := os.WriteFile(file, []byte("[default]\naws_access_key_id = "+key+"\naws_secret_access_key = not-a-secret\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	issue("first")
	w := world.New(t, world.Env("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_SHARED_CREDENTIALS_FILE="+file))
	waitForMessages(w)
	queue := delayedQueue(w, "Never", 1)
	queue.WaitReady()

	hold := w.AWS.Hold(sandbox.Hold{Status: "UPDATE_IN_PROGRESS"})
	setDelay(queue, 2)
	queue.WaitResourceStatus("UPDATE_IN_PROGRESS")
	w.AWS.ExpireCredentials("first")
	w.AWS.Clear(hold)
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonCredentialsInvalid).Message, "expired", "Renew")

	issue("second")
	queue.WaitReady()
	wantOperations(t, w, "CreateStack", "UpdateStack")
	waitForMessages(w)
	waitForEmptyQueue(w)
}

func TestAnExpiredSessionIsReplacedByAssumingTheRoleAgain(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	ownNamespace(w).Annotate(v1alpha1.AnnotationRoleARN, tenantRole)
	queue := delayedQueue(w, "Never", 1)
	queue.WaitReady()

	expiry := time.Now()
	w.AWS.ExpireCredentials("")
	setDelay(queue, 2)
	queue.WaitReady()
	wantDelay(t, queue, 2)
	if calls := w.AWS.Calls(sandbox.CallFilter{Action: "AssumeRole"}); calls[len(calls)-1].Time.Before(expiry) {
		t.Error("the role was not assumed again")
	}
}

func TestACorrectedServiceRoleNeedsNoEditOfTheObject(t *testing.T) {
	t.Parallel()
	const role = "arn:aws:iam::" + sandbox.DefaultAccount + ":role/stacks"
	w := world.New(t)
	w.AWS.FailCalls(sandbox.CallFault{Action: "AssumeRole", Target: role + "-mistyped", Effect: sandbox.Deny})
	ownNamespace(w).Annotate(v1alpha1.AnnotationStackRoleARN, role+"-mistyped")
	queue := w.Create("SQSQueue", "orders", "")
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonRoleNotAssumable).Message, role+"-mistyped")
	ownNamespace(w).Annotate(v1alpha1.AnnotationStackRoleARN, role)
	queue.WaitReady()
}

func TestAnAccountAndRegionWithNoObjectsIsReleased(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--aws-rate=500"))
	waitForMessages(w)
	const regions = 30
	idle := w.Operator.Metric("go_goroutines")
	topicIn := func(i int) *world.Object {
		return w.Create("SNSTopic", fmt.Sprint("topic-", i), fmt.Sprintf("{stack: {region: xx-nowhere-%d}}", i))
	}
	var topics []*world.Object
	for i := range regions {
		topics = append(topics, topicIn(i))
	}
	waitAllReady(topics)
	if got := w.Operator.Metric("aws_operator_queue_up"); got < 2 {
		t.Fatalf("%v queues are up, so there is nothing to release", got)
	}
	for _, topic := range topics {
		topic.Delete()
	}
	w.Eventually("their series to end", func() bool { return !strings.Contains(w.Operator.Metrics(), "xx-nowhere") })
	// Up to 32 idle connections stay for a while, with two goroutines each.
	w.Eventually("their goroutines to end", func() bool { return w.Operator.Metric("go_goroutines") < idle+2*32+regions/2 })

	topicIn(0).WaitReady()
	w.Eventually("the region to be watched again, beside the default one", func() bool { return w.Operator.Metric("aws_operator_queue_up") == 2 })
}
