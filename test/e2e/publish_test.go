package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func waitForData(w *world.World, configMap *world.Object, want map[string]string) {
	w.Until(fmt.Sprintf("%s to hold %v", configMap, want), func() error {
		u, err := configMap.TryGet()
		if err != nil {
			return err
		}
		if got, _, _ := unstructured.NestedStringMap(u.Object, "data"); !maps.Equal(got, want) {
			return fmt.Errorf("it holds %v", got)
		}
		return nil
	})
}

func TestPublishedOutputsAreKeptCurrentRepairedAndPruned(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := w.Create("SQSQueue", "shop.orders", `{stack: {approval: Never}}`)
	outputs := queue.WaitReady().Outputs
	byDefault := coreObject(w, "ConfigMap", "shop-orders")
	waitForData(w, byDefault, outputs)

	queue.Patch(`spec: {stack: {publish: {configMap: {name: env, keys: {QUEUE_URL: queueURL}}, secret: {name: conn, keys: {ARN: queueARN}}}}}`)
	queue.WaitReady()
	env, want := coreObject(w, "ConfigMap", "env"), map[string]string{"QUEUE_URL": outputs["queueURL"]}
	waitForData(w, env, want)
	byDefault.WaitGone()
	var secret corev1.Secret
	if err := w.Client.Get(t.Context(), client.ObjectKey{Namespace: w.Namespace, Name: "conn"}, &secret); err != nil ||
		len(secret.Data) != 1 || string(secret.Data["ARN"]) != outputs["queueARN"] {
		t.Errorf("the Secret holds %q: %v", secret.Data, err)
	}

	env.Patch(`data: {QUEUE_URL: wrong, EXTRA: key}`)
	waitForData(w, env, want)
	env.Patch(`{metadata: {labels: null}, data: {QUEUE_URL: wrong}}`)
	waitForData(w, env, want)
	env.Delete()
	waitForData(w, env, want)
	wantOperations(t, w, "CreateStack")

	queue.Patch(`spec: {queueName: renamed}`)
	want["QUEUE_URL"] = queue.WaitReady().Outputs["queueURL"]
	waitForData(w, env, want)

	queue.Patch(`spec: {stack: {publish: {configMap: {keys: {QUEUE_URL: queueUrl}}}}}`)
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonInvalidInput).Message, "queueUrl", "queueURL")
	waitForData(w, env, want)

	queue.Patch(`spec: {stack: {publish: {disabled: true}}}`)
	queue.WaitReady()
	env.WaitGone()
	coreObject(w, "Secret", "conn").WaitGone()
}

func TestACacheIsReachableThroughAService(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	cache := w.Create("ElastiCache", "sessions", `{vpcSecurityGroupIds: sg-0123456789abcdef0}`)
	outputs := cache.WaitReady().Outputs
	pointsAtTheCache := func() error {
		var service corev1.Service
		if err := w.Client.Get(t.Context(), client.ObjectKey{Namespace: w.Namespace, Name: "sessions"}, &service); err != nil {
			return err
		}
		if spec := service.Spec; spec.Type != corev1.ServiceTypeExternalName || spec.ExternalName != outputs["redisEndpointAddress"] ||
			len(spec.Ports) != 1 || strconv.Itoa(int(spec.Ports[0].Port)) != outputs["redisEndpointPort"] {
			return fmt.Errorf("it is %+v", spec)
		}
		return nil
	}
	if err := pointsAtTheCache(); err != nil {
		t.Errorf("the cache is Ready before its Service: %v", err)
	}
	service := coreObject(w, "Service", "sessions")
	service.Patch(`spec: {externalName: elsewhere.example.com}`)
	w.Until("the Service to be repaired", pointsAtTheCache)

	cache.Delete()
	service.WaitGone()
}

func TestSomeoneElsesConfigMapOrSecretIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	configMap, secret := applyConfigMap(w, "orders", `{theirs: "yes"}`), applyPassword(w, "theirs")
	versions := func() string { return configMap.Get().GetResourceVersion() + " " + secret.Get().GetResourceVersion() }
	before := versions()

	queue := w.Create("SQSQueue", "orders", "")
	wantPhrases(t, "the condition", queue.WaitReason(v1alpha1.ReasonPublishConflict).Message, "ConfigMap orders", "spec.stack.publish.configMap.name")
	topic := w.Create("SNSTopic", "news", `{stack: {publish: {secret: {name: admin}}}}`)
	wantPhrases(t, "the condition", topic.WaitReason(v1alpha1.ReasonPublishConflict).Message, "Secret admin", "spec.stack.publish.secret.name")
	topic.Delete()
	topic.WaitGone()
	if after := versions(); after != before {
		t.Errorf("their versions %s became %s", before, after)
	}

	configMap.Delete()
	outputs := queue.WaitReady().Outputs
	table := w.Create("DynamoDB", "orders", `{hashAttribute: {name: id}}`)
	wantPhrases(t, "the condition", table.WaitReason(v1alpha1.ReasonPublishConflict).Message, "SQSQueue/orders")
	table.Patch(`spec: {stack: {publish: {configMap: {name: orders-table}}}}`)
	table.WaitReady()
	waitForData(w, configMap, outputs)
}

func TestPublishedOutputsAreRepairedWhileAnInputIsMissing(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	settings := applyConfigMap(w, "settings", `{delay: "1"}`)
	queue := w.Create("SQSQueue", "orders", `stack: {valuesFrom: [{targetPath: delaySeconds, configMapKeyRef: {name: settings, key: delay}}]}`)
	outputs := queue.WaitReady().Outputs
	settings.Delete()
	queue.WaitReason(v1alpha1.ReasonWaitingForInput)

	published := coreObject(w, "ConfigMap", "orders")
	published.Delete()
	waitForData(w, published, outputs)
}

func TestAConflictOnAPublishedObjectHidesNoErrorOfAWS(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	var conflicts atomic.Bool
	w.StartOperator(world.Kubeconfig(throughProxy(t, w, func(out http.ResponseWriter, req *http.Request) bool {
		refuse := conflicts.Load() && req.Method == http.MethodPut && strings.Contains(req.URL.Path, "/configmaps/")
		if refuse {
			http.Error(out, "the object has been modified", http.StatusConflict)
		}
		return refuse
	}, nil)))
	queue, published := delayedQueue(w, "Never", 1), coreObject(w, "ConfigMap", "orders")
	outputs := queue.WaitReady().Outputs

	conflicts.Store(true)
	published.Patch("data: {queueURL: wrong}")
	denial := w.AWS.FailCalls(sandbox.CallFault{Action: "UpdateStack", Effect: sandbox.Deny})
	setDelay(queue, 2)
	queue.WaitReason(v1alpha1.ReasonAccessDenied)
	// Only a reconcile that ends in an error backs off.
	w.Eventually("the error to be counted", func() bool { return w.Operator.Metric("controller_runtime_reconcile_errors_total") > 0 })

	w.AWS.Clear(denial)
	queue.WaitReady()
	conflicts.Store(false)
	waitForData(w, published, outputs)
}
