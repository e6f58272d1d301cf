package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/models"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func crdOf(w *world.World, plural string) *world.Object {
	return w.ObjectAt(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), "", plural+"."+v1alpha1.GroupName)
}

func deleteCRDAndWaitForANewOne(w *world.World, plural string) {
	crd := crdOf(w, plural)
	uid := crd.Get().GetUID()
	crd.Delete()
	w.Eventually(crd.String()+" to come back", func() bool {
		u, err := crd.TryGet()
		return err == nil && u.GetUID() != uid
	})
}

func modelNamed(plural, kind string) string {
	return editedSinkModel("name: sinks", "name: "+plural, "kind: Sink", "kind: "+kind)
}

func waitKindState(w *world.World, kind, state string) {
	w.Eventually(kind+" to be "+state, func() bool {
		return w.Operator.Metric("aws_operator_kinds", fmt.Sprintf("kind=%q", kind), fmt.Sprintf("state=%q", state)) == 1
	})
}

// wantOutOfService checks that the metric and the log name a kind.
func wantOutOfService(w *world.World, kind, cause string) {
	waitKindState(w, kind, "failed")
	w.Eventually("the log to say why "+kind+" is out", func() bool {
		for line := range strings.Lines(w.Operator.Log()) {
			if strings.Contains(line, "level=ERROR") && strings.Contains(line, "kind="+kind+" ") && strings.Contains(line, cause) {
				return true
			}
		}
		return false
	})
}

func TestAKindWhoseNameIsTakenIsOutAlone(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster())
	w.Apply(modelNamed("contacts", "Contact")).WaitReady()
	wantPhrases(t, "the refusal", w.Apply(modelNamed("contactlists", "ContactList")).WaitReason(v1alpha1.ReasonNameConflict).Message, "ContactList")

	old := w.Apply(modelNamed("sinks", "Sink"))
	old.WaitReady()
	old.Delete()
	old.WaitGone()
	heir := w.Apply(modelNamed("drains", "Sink"))
	heir.WaitReason(v1alpha1.ReasonNameConflict)

	// The first release left CRDs like this one, which the API server never serves. Its name sorts before the real one's.
	w.Apply(`
		apiVersion: apiextensions.k8s.io/v1
		kind: CustomResourceDefinition
		metadata: {name: addresses.service-operator.aws, annotations: {service-operator.aws/kind: Contact}}
		spec:
		  group: service-operator.aws
		  scope: Namespaced
		  names: {kind: Contact, plural: addresses}
		  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)

	w.Operator.Restart()
	createWhenServed(w, "Contact", "ada", "").WaitReady()
	w.Create("SQSQueue", "orders", "").WaitReady()
	wantOutOfService(w, "ContactList", "belongs to")
	wantOutOfService(w, "Contact", "addresses.service-operator.aws")
	wantPhrases(t, "the refusal", heir.WaitReason(v1alpha1.ReasonNameConflict).Message, "sinks.service-operator.aws")

	crdOf(w, "sinks").Delete()
	heir.WaitReady()
	waitKindState(w, "Sink", "serving")
}

// grantAllBut lets the service account "operator" do everything, but nothing with some of our resources.
func grantAllBut(t *testing.T, w *world.World, without ...string) world.Option {
	t.Helper()
	sources, err := models.Sources()
	if err != nil {
		t.Fatal(err)
	}
	var resources []string
	for _, plural := range append(slices.Collect(maps.Keys(sources)), "modeldefinitions", "cloudformationtemplates") {
		resources = append(resources, plural, plural+"/status")
	}
	resources = slices.DeleteFunc(resources, func(resource string) bool { return slices.Contains(without, resource) })
	w.ApplyAll(fmt.Sprintf(`
		{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}
		---
		apiVersion: rbac.authorization.k8s.io/v1
		kind: ClusterRole
		metadata: {name: %[1]s}
		rules:
		  - {apiGroups: ["", apiextensions.k8s.io], resources: ["*"], verbs: ["*"]}
		  - {apiGroups: [service-operator.aws], resources: [%[2]s], verbs: ["*"]}
		---
		apiVersion: rbac.authorization.k8s.io/v1
		kind: ClusterRoleBinding
		metadata: {name: %[1]s}
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
		subjects: [{kind: ServiceAccount, name: operator, namespace: %[1]s}]`, w.Namespace, strings.Join(resources, ", ")))
	kubeconfig, err := w.Cluster.KubeconfigOf(t.Context(), w.Namespace, "operator")
	if err != nil {
		t.Fatal(err)
	}
	w.Eventually("the role to count", func() bool {
		return w.TryKubectl("", "auth", "can-i", "list", "secrets", "--as=system:serviceaccount:"+w.Namespace+":operator").ExitCode == 0
	})
	return world.Kubeconfig(kubeconfig)
}

func TestAKindThatRBACForbidsIsOutAloneUntilItIsAllowed(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	queue := w.Create("SQSQueue", "orders", "")
	w.StartOperator(grantAllBut(t, w, "sqsqueues", "cloudformationtemplates"))
	w.Create("SNSTopic", "news", "").WaitReady()
	wantOutOfService(w, "SQSQueue", "forbidden")
	wantOutOfService(w, "CloudFormationTemplate", "forbidden")
	subscription := w.Create("SNSSubscription", "feed", "{topicName: news, protocol: sqs, endpoint: orders}")
	wantPhrases(t, "the referrer's condition", subscription.WaitReason(v1alpha1.ReasonWaitingForInput).Message, "SQSQueue/orders", "not served")

	grantAllBut(t, w)
	queue.WaitReady()
	subscription.WaitReady()
	waitKindState(w, "SQSQueue", "serving")
}

func TestADeletedBuiltInCRDComesBack(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster())
	id := createWhenServed(w, "SQSQueue", "orders", "").WaitReady().StackID
	for _, plural := range []string{"sqsqueues", "cloudformationtemplates", "modeldefinitions"} {
		deleteCRDAndWaitForANewOne(w, plural)
	}
	if got := createWhenServed(w, "SQSQueue", "orders", "").WaitReady().StackID; got != id {
		t.Errorf("the object came back with stack %s, had %s", got, id)
	}
}

func TestABuiltInKindIsOutOfServiceWhileItsCRDCannotBeInstalled(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster())
	broken := createWhenServed(w, "SQSQueue", "broken", "")
	broken.WaitReady()
	var allowed atomic.Bool
	w.Operator.Restart(world.Kubeconfig(throughProxy(t, w, func(out http.ResponseWriter, req *http.Request) bool {
		refused := !allowed.Load() && req.Method == http.MethodPatch && path.Base(req.URL.Path) == "sqsqueues."+v1alpha1.GroupName
		if refused {
			http.Error(out, "not now", http.StatusInternalServerError)
		}
		return refused
	}, nil)))
	// An object that cannot be read does not keep its CRD from going.
	broken.PatchStatus(`status: {drift: {checkedAt: "2026-01-01t00:00:00z"}}`)
	crdOf(w, "sqsqueues").Delete()
	wantOutOfService(w, "SQSQueue", "not now")

	allowed.Store(true)
	waitKindState(w, "SQSQueue", "serving")
}

func TestACRDStuckInDeletionIsNotAppliedInALoop(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster(), world.NoOperator(), world.Args("--sync-period=1s"))
	var applies atomic.Int32
	w.StartOperator(world.Kubeconfig(throughProxy(t, w, func(_ http.ResponseWriter, req *http.Request) bool {
		if req.Method == http.MethodPatch && strings.Contains(req.URL.Path, "customresourcedefinitions") {
			applies.Add(1)
		}
		return false
	}, nil)))
	definition := w.Apply(sinkModel)
	definition.WaitReady()
	sink := createWhenServed(w, "Sink", "audit", "")
	sink.WaitReady()
	sink.Patch(fmt.Sprintf("metadata: {finalizers: [%s, example.com/hold]}", v1alpha1.Finalizer))
	crdOf(w, "sinks").Delete()
	definition.WaitReason(v1alpha1.ReasonRegistering)

	before := applies.Load()
	w.WaitSweeps(3)
	if got := applies.Load() - before; got > 0 {
		t.Fatalf("the CRD was applied %d times while it was being deleted", got)
	}
	wantOutOfService(w, "Sink", "being deleted")
	w.Operator.Restart()
	w.Create("SQSQueue", "orders", "").WaitReady()

	sink.Patch("metadata: {finalizers: null}")
	definition.WaitReady()
	wantStackCount(t, w, 2)
}

func TestAnObjectThatCannotBeReadHarmsOnlyItself(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	broken := w.Create("SQSQueue", "broken", "")
	broken.WaitReady()
	w.Operator.Stop()
	// The API server takes a time in lower case, and Go does not.
	broken.PatchStatus(`status: {drift: {checkedAt: "2026-01-01t00:00:00z"}}`)

	w.Operator.Restart()
	w.Create("SQSQueue", "sound", "").WaitReady()
	broken.WaitEvent(v1alpha1.ReasonUnreadable, "status")
	setDelay(broken, 5)
	broken.PatchStatus(`status: {drift: null}`)
	broken.WaitReady()
	wantDelay(t, broken, 5)
}

func TestATransientErrorAtStartIsWaitedOutOrTriedAgain(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster())
	w.Apply(sinkModel).WaitReady()
	sink, queue := createWhenServed(w, "Sink", "audit", ""), createWhenServed(w, "SQSQueue", "orders", "")
	reader := w.Create("SNSTopic", "news", "stack: {valuesFrom: [{targetPath: displayName, outputRef: {kind: SQSQueue, name: orders, output: queueName}}]}")
	waitAllReady([]*world.Object{sink, queue, reader})
	w.Operator.Stop()
	versions := func() string { return sink.Get().GetResourceVersion() + " " + reader.Get().GetResourceVersion() }
	before, crd := versions(), crdOf(w, "snstopics")
	crd.Patch("spec: {names: {shortNames: [outdated]}}")

	var mu sync.Mutex
	failures := map[string]int{"GET sqsqueues": 2, "GET modeldefinitions": 2, "PATCH snstopics." + v1alpha1.GroupName: 1}
	w.Operator.Restart(world.Kubeconfig(throughProxy(t, w, func(out http.ResponseWriter, req *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		request := req.Method + " " + path.Base(req.URL.Path)
		if failures[request]--; failures[request] >= 0 {
			http.Error(out, "not now", http.StatusInternalServerError)
		}
		return failures[request] >= 0
	}, nil)))
	w.Eventually("the CRD to be brought up to date", func() bool { return !strings.Contains(fmt.Sprint(crd.Get().Object["spec"]), "[outdated]") })
	w.Create("SQSQueue", "later", "").WaitReady()
	if after := versions(); after != before {
		t.Errorf("objects at rest were written: versions %s became %s", before, after)
	}
}
