package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// podEnvironment returns what the envFrom of a Deployment's container comes to.
func podEnvironment(t *testing.T, w *world.World, name string) map[string]string {
	t.Helper()
	get := func(name string, into client.Object) {
		if err := w.Client.Get(t.Context(), client.ObjectKey{Namespace: w.Namespace, Name: name}, into); err != nil {
			t.Fatal(err)
		}
	}
	var deployment appsv1.Deployment
	get(name, &deployment)
	variables := map[string]string{}
	for _, source := range deployment.Spec.Template.Spec.Containers[0].EnvFrom {
		var configMap corev1.ConfigMap
		var secret corev1.Secret
		if source.SecretRef != nil {
			get(source.SecretRef.Name, &secret)
		} else {
			get(source.ConfigMapRef.Name, &configMap)
		}
		maps.Copy(variables, configMap.Data)
		for key, value := range secret.Data {
			variables[key] = string(value)
		}
	}
	return variables
}

func TestTheProductionApplicationComesUpInAnyOrderAndGoesInTheRightOne(t *testing.T) {
	t.Parallel()
	for name, reorder := range map[string]func([]string){
		"reversed": slices.Reverse[[]string],
		"shuffled": func(all []string) {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] }) //nolint:gosec // a fixed order
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.New(t, world.Args("--aws-rate=500"))
			manifest := textOfFile(t, w.Path("examples/production/aws.yaml"))
			if strings.Contains(manifest, "arn:") {
				t.Error("the example has an ARN")
			}
			w.ApplyFile("examples/production/workload.yaml")
			documents := strings.Split(manifest, "\n---\n")
			reorder(documents)
			var objects []*world.Object
			for _, document := range documents {
				objects = append(objects, w.Apply(document))
				objects[len(objects)-1].WaitStatus("a first look", func(v1alpha1.ObjectStatus) bool { return true })
			}
			waitAllReady(objects)
			wantOperations(t, w, slices.Repeat([]string{"CreateStack"}, len(objects))...)
			wantProductionWiring(t, w)
			wantProductionDeletion(t, w)
		})
	}
}

func wantProductionWiring(t *testing.T, w *world.World) {
	t.Helper()
	env := podEnvironment(t, w, "shop")
	output := func(kind, name, output string) string { return w.Object(kind, name).Status().Outputs[output] }
	property := func(kind, name, resource, property string) string {
		return fmt.Sprint(w.Object(kind, name).Stack().Resources[resource].Properties[property])
	}
	key := output("KMSKey", "shop", "keyARN")
	for what, pair := range map[string][2]string{
		"the database's password": {property("AuroraCluster", "database", "DBCluster", "MasterUserPassword"), env["PGPASSWORD"]},
		"the cache's password":    {property("ElastiCache", "cache", "ReplicationGroup", "AuthToken"), env["CACHE_PASSWORD"]},
		"the database's host":     {env["PGHOST"], output("AuroraCluster", "database", "endpointAddress")},
		"the database's key":      {property("AuroraCluster", "database", "DBCluster", "KmsKeyId"), key},
		"the cache's group":       {property("ElastiCache", "cache", "ReplicationGroup", "SecurityGroupIds"), output("SecurityGroup", "data", "groupID")},
		"the certificate":         {property("LoadBalancer", "front", "HTTPSListener", "Certificates"), output("Certificate", "shop", "certificateARN")},
		"the alias":               {property("DNSRecord", "shop", "Record", "AliasTarget"), output("LoadBalancer", "front", "dnsName")},
		"the binding":             {textOfFile(t, w.Path("examples/production/binding.yaml")), "targetGroupName: " + property("LoadBalancer", "front", "TargetGroup", "Name")},
		"the role":                {property("PodIdentity", "shop", "Role", "Policies"), output("AuroraCluster", "database", "connectARN") + "/shop"},
	} {
		if len(pair[1]) < 16 || !strings.Contains(pair[0], pair[1]) {
			t.Errorf("%s: %q lacks %q", what, pair[0], pair[1])
		}
	}
	if shown := w.Kubectl("get", "aws,events", "-o", "yaml") + w.Operator.Log(); strings.Contains(shown, env["PGPASSWORD"]) {
		t.Error("the password is in an object, an Event or the log")
	}
}

func wantProductionDeletion(t *testing.T, w *world.World) {
	t.Helper()
	stackOf := map[string]string{}
	for _, name := range []string{
		"DNSRecord/shop", "LoadBalancer/front", "Certificate/shop", "PodIdentity/shop", "AuroraCluster/database", "ElastiCache/cache",
		"SecurityGroup/data", "KMSKey/shop", "S3Bucket/images", "SQSQueue/new-images",
	} {
		kind, own, _ := strings.Cut(name, "/")
		stackOf[kind] = w.Object(kind, own).Status().StackID
	}
	// The operator sees all deletions at once, however long kubectl takes over them.
	w.Operator.Stop()
	w.Kubectl("delete", "--wait=false", "-f", "examples/production/aws.yaml")
	w.Operator.Restart()
	w.Eventually("the objects to go", func() bool { return w.Kubectl("get", "aws", "-o", "name") == "" })
	wantStackCount(t, w, 0)

	removals := w.AWS.Removals()
	for _, order := range [][2]string{
		{"DNSRecord", "LoadBalancer"}, {"LoadBalancer", "Certificate"}, {"PodIdentity", "AuroraCluster"}, {"AuroraCluster", "SecurityGroup"},
		{"ElastiCache", "SecurityGroup"}, {"AuroraCluster", "KMSKey"}, {"S3Bucket", "SQSQueue"}, {"SQSQueue", "KMSKey"},
	} {
		of := func(kind string) func(sandbox.Removal) bool {
			return func(r sandbox.Removal) bool { return r.StackID == stackOf[kind] }
		}
		if second := slices.IndexFunc(removals, of(order[1])); second < 1 || slices.ContainsFunc(removals[second:], of(order[0])) {
			t.Errorf("the %s began to go before the %s was gone", order[1], order[0])
		}
	}
	for _, id := range []string{"Key", "S3bucket", "DBCluster"} {
		if !slices.ContainsFunc(removals, func(r sandbox.Removal) bool { return r.LogicalID == id && (r.Retained || r.Snapshot) }) {
			t.Errorf("nothing was kept of %s", id)
		}
	}
	w.Kubectl("get", "secret/database-password", "secret/cache-password")
}

func TestBucketsAndSubscriptionsShareAQueuesPolicy(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	queue := w.Create("SQSQueue", "inbox", "queueName: inbox")
	admits := func(want, not []string) {
		t.Helper()
		w.Until(fmt.Sprint("the queue to admit ", want, " and not ", not), func() error {
			live, _ := w.AWS.Queue("inbox")
			policy := live.Attributes["Policy"]
			has := func(text string) bool { return strings.Contains(policy, text) }
			if slices.ContainsFunc(not, has) || slices.ContainsFunc(want, func(text string) bool { return !has(text) }) {
				return fmt.Errorf("its policy is %s", policy)
			}
			return nil
		})
	}
	const topics, images, videos = "sns.amazonaws.com", ":::images", ":::videos"
	first := w.Create("S3Bucket", "images", "notifications: [{queue: inbox}]")
	first.WaitReady()
	admits([]string{images}, []string{topics})

	topic := w.Create("SNSTopic", "news", "")
	subscription := w.Create("SNSSubscription", "news", "{topicName: news, protocol: sqs, endpoint: inbox}")
	second := w.Create("S3Bucket", "videos", "notifications: [{queue: inbox}]")
	waitAllReady([]*world.Object{subscription, second})
	admits([]string{images, videos, topics}, nil)

	// The bucket cannot publish under AWS's key, and goes on once the topic has none.
	first.Patch("spec: {notifications: [{queue: inbox, prefix: a/}, {topic: news, prefix: b/}]}")
	wantPhrases(t, "the condition", first.WaitReason(v1alpha1.ReasonInvalidInput).Message, "AWS's own key")
	topic.Patch("spec: {encrypted: false}")
	first.WaitReady()

	second.Delete()
	admits([]string{images, topics}, []string{videos})
	subscription.Delete()
	admits([]string{images}, []string{topics})

	// A queue that is made again has lost its policy.
	first.WaitReady()
	queue.Delete()
	queue.WaitGone()
	w.Create("SQSQueue", "inbox", "queueName: inbox")
	wantPhrases(t, "the condition", first.WaitReason(v1alpha1.ReasonSourceReplaced).Message, "remove the entries")
	first.Patch("spec: {notifications: null, stack: {approval: Never}}")
	first.WaitReady()
	first.Patch("spec: {notifications: [{queue: inbox}]}")
	first.WaitReady()
	admits([]string{images}, nil)
}
