package kube

import (
	"fmt"
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestMain(m *testing.M) { os.Exit(world.Main(m)) }

func TestObjectsAreCachedFromAListingThatIsNotStreamed(t *testing.T) {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false)
	w := world.New(t, world.NoOperator())
	clients, err := NewClients(w.Cluster.Config)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 3 {
		w.Create("SQSQueue", fmt.Sprint("queue-", i), "stack: {region: eu-west-1}")
	}
	for namespace, want := range map[string]int{"": 3, w.Namespace: 3, "default": 0} {
		objects := NewObjects(clients, Scope{Namespace: namespace}, func(_, _ *object.Object) {})
		objects.Watch(t.Context(), "SQSQueue", "sqsqueues", &metav1.ObjectMeta{})
		w.Eventually("the listing", func() bool { return objects.Synced() && len(objects.All()) == want })
		queue := objects.Cached(object.Key{Kind: "SQSQueue", Namespace: w.Namespace, Name: "queue-1"})
		if want > 0 && (queue == nil || queue.Kind != "SQSQueue" || queue.Options.Region != "eu-west-1") {
			t.Errorf("in namespace %q the cache has %+v", namespace, queue)
		}
	}

	page, err := lister{clients, "sqsqueues", ""}.List(t.Context(), metav1.ListOptions{Limit: 2})
	if err != nil || len(page.Items) != 2 || page.Continue == "" || page.ResourceVersion == "" {
		t.Errorf("a page of two is %+v, %v", page, err)
	}
}
