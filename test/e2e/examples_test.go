package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func operatorsOwn(objects []*world.Object) []*world.Object {
	return slices.DeleteFunc(objects, func(o *world.Object) bool { return o.Get().GetAPIVersion() != world.APIVersion })
}

func TestEveryExampleBecomesReadyAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster(), world.Args("--aws-rate=500"))
	files, err := filepath.Glob(w.Path("examples/*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	createGuardrailCRD(t, w)
	enforce(w, "minimumApproval: Destructive")
	var objects []*world.Object
	for _, file := range files {
		objects = append(objects, w.ApplyFile(file)...)
	}
	waitAllReady(operatorsOwn(objects))
	createWhenServed(w, "LogGroup", "checkout", "retentionDays: 90").WaitReady()
	wantNothingRefused(t, w)

	w.Kubectl("delete", "aws", "--all")
	wantStackCount(t, w, 0)
}

func TestTheApplicationComesUpInReverseOrderAndGoesAtOnce(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	manifest := textOfFile(t, w.Path("examples/application.yaml"))
	var objects []*world.Object
	for _, document := range slices.Backward(strings.Split(manifest, "\n---\n")) {
		for _, object := range operatorsOwn(w.ApplyAll(document)) {
			object.WaitStatus("a first look", func(v1alpha1.ObjectStatus) bool { return true })
			objects = append(objects, object)
		}
	}
	waitAllReady(objects)
	wantOperations(t, w, slices.Repeat([]string{"CreateStack"}, len(objects))...)

	wantPhrases(t, "the pods' environment", fmt.Sprint(podEnvironment(t, w, "shop")),
		"TABLE_NAME:orders", "QUEUE_URL:https://sqs.", "TOPIC_ARN:arn:aws:sns:", "BUCKET_NAME:example-shop-invoices")

	w.Kubectl("delete", "aws", "--all")
	wantStackCount(t, w, 0)
	if left := w.Kubectl("get", "configmaps,services", "-o", "name", "-l", "!"+v1alpha1.GroupName+"/settings"); left != "" {
		t.Errorf("left in the namespace: %s", left)
	}
}

func TestTwoSubscriptionsShareAQueueAndAllGoInOneCommand(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := w.Create("SQSQueue", "inbox", `{delaySeconds: 0}`)
	subscriptions := map[string]*world.Object{}
	for _, name := range []string{"orders", "refunds"} {
		w.Create("SNSTopic", name, "")
		subscriptions[name] = w.Create("SNSSubscription", name, `{topicName: `+name+`, protocol: sqs, endpoint: inbox, rawMessageDelivery: true}`)
	}
	send := func(topic, message string) {
		arn := w.Object("SNSTopic", topic).Status().Outputs["topicARN"]
		if _, err := sns.NewFromConfig(w.AWS.Config()).Publish(t.Context(), &sns.PublishInput{TopicArn: &arn, Message: &message}); err != nil {
			t.Fatal(err)
		}
	}
	arrives := func(want ...string) {
		var inbox sandbox.Queue
		w.Eventually("the last message", func() bool {
			inbox, _ = w.AWS.Queue(queue.Status().Outputs["queueURL"])
			return slices.Contains(inbox.Messages, want[len(want)-1])
		})
		if !slices.Equal(inbox.Messages, want) {
			t.Errorf("the queue holds %q, want %q", inbox.Messages, want)
		}
	}
	subscriptions["orders"].WaitReady()
	subscriptions["refunds"].WaitReady()
	send("orders", "order 1")
	send("refunds", "refund 1")
	arrives("order 1", "refund 1")

	w.Kubectl("delete", subscriptions["refunds"].String())
	send("refunds", "refund 2")
	send("orders", "order 2")
	arrives("order 1", "refund 1", "order 2")

	w.Kubectl("delete", "snstopics,sqsqueues,snssubscriptions", "--all")
	wantStackCount(t, w, 0)
}

func TestThePredecessorsManifestsBecomeReadyUnchanged(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	waitAllReady(w.ApplyFile("models/testdata/predecessor.yaml"))
	wantNothingRefused(t, w)
}
