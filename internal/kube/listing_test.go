package kube

import (
	"fmt"
	"os"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/utils/clock"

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
		var mu sync.Mutex
		cached := map[string]*object.Object{}
		objects := &Objects{Clients: clients, Clock: clock.RealClock{}, Namespace: namespace, StateChanged: func(string) {}}
		objects.Changed = func(key object.Key, obj *object.Object) {
			mu.Lock()
			defer mu.Unlock()
			cached[key.Name] = obj
		}
		objects.Watch(t.Context(), "SQSQueue", "sqsqueues", &metav1.ObjectMeta{})
		// The listing comes from the API server's cache, which may be behind.
		w.Eventually(fmt.Sprintf("%d objects in namespace %q", want, namespace), func() bool {
			// Changed is called under the lock that Settled takes.
			settled := objects.Settled()
			mu.Lock()
			defer mu.Unlock()
			return settled && len(cached) == want
		})
		queue := cached["queue-1"]
		if want > 0 && (queue == nil || queue.Kind != "SQSQueue" || queue.Options.Region != "eu-west-1") {
			t.Errorf("in namespace %q the cache has %+v", namespace, queue)
		}
	}

	page, err := lister{clients, clients.objects, "sqsqueues", ""}.List(t.Context(), metav1.ListOptions{Limit: 2})
	if err != nil || len(page.Items) != 2 || page.Continue == "" || page.ResourceVersion == "" {
		t.Errorf("a page of two is %+v, %v", page, err)
	}

	// An informer lists again only if it can tell that its version has expired.
	old, err := lister{clients, clients.objects, "sqsqueues", ""}.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "1"})
	if err != nil {
		t.Fatal(err)
	}
	defer old.Stop()
	if event := <-old.ResultChan(); !apierrors.IsResourceExpired(apierrors.FromObject(event.Object)) {
		t.Errorf("a watch from an expired version begins with %+v", event)
	}
}

func TestDefinitionsAreListedPastTheFirstPage(t *testing.T) {
	w := world.New(t, world.NoOperator())
	clients, err := NewClients(w.Cluster.Config)
	if err != nil {
		t.Fatal(err)
	}
	for i := range definitionsPage + 1 {
		w.Apply(fmt.Sprintf("{kind: ModelDefinition, metadata: {name: things%d}, spec: {kind: Thing%[1]d}}", i))
	}
	if all, err := clients.Definitions(t.Context()); err != nil || len(all) != definitionsPage+1 {
		t.Errorf("got %d definitions, want %d: %v", len(all), definitionsPage+1, err)
	}
}
