package install

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// tenant has the edit role in the namespace of its name.
type tenant struct {
	user
	t *testing.T
}

func (u tenant) tryCreate(kind, name, spec string) world.Result {
	manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", world.APIVersion, kind, name, spec)
	return u.apply(manifest, "create", "-f-", "-n", u.name)
}

func (u tenant) create(kind, name, spec string) *world.Object {
	u.t.Helper()
	wantResult(u.t, u.tryCreate(kind, name, spec), 0, "")
	return u.object(kind, name)
}

func (u tenant) object(kind, name string) *world.Object {
	return u.w.ObjectAt(schema.FromAPIVersionAndKind(world.APIVersion, kind), u.name, name)
}

func (u tenant) run(args ...string) {
	u.t.Helper()
	wantResult(u.t, u.kubectl(append(args, "-n", u.name)...), 0, "")
}

// refused creates an object, and checks that it stalls with a message and without a stack.
func (u tenant) refused(reason, phrase, kind, name, spec string) *world.Object {
	u.t.Helper()
	object := u.create(kind, name, spec)
	if message := object.WaitReason(reason).Message; !strings.Contains(message, phrase) || object.Status().StackID != "" {
		u.t.Errorf("%s has the stack %q, and says %q; want %q", object, object.Status().StackID, message, phrase)
	}
	return object
}

// teams are the tenants of one case. red and blue are isolated, and open is not.
type teams struct {
	t               *testing.T
	w               *world.World
	open, red, blue tenant
}

// documentedLimits returns the "Cannot" column of both tables.
func documentedLimits(t *testing.T) (limits []string) {
	for _, table := range regexp.MustCompile(`\| Can \| Cannot \|\n\|---\|---\|\n((?:\|.*\n)+)`).FindAllStringSubmatch(read(t, top+"docs/accounts.md"), -1) {
		for row := range strings.Lines(table[1]) {
			limits = append(limits, strings.TrimSpace(strings.Split(row, "|")[2]))
		}
	}
	return limits
}

func TestTenants(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster(), world.ControllerManager(), world.NoOperator())
	_, err := helm(t, w.Kubeconfig, named+`
rbac: {tenantKinds: [Certificate, DNSRecord, DynamoDB, ElastiCache, LoadBalancer, PodIdentity, RDSInstance, S3Bucket, SecurityGroup, SNSSubscription, SNSTopic, SQSQueue]}
guardrail: {isolateNamespaces: true, namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [open]}]}}`,
		"install", "aws-operator", chart, "--namespace="+home, "--create-namespace", "--values=-")
	must(t, err)
	runPod(t, w, "aws-operator", fmt.Sprint("--timer-scale=", world.DefaultTimerScale), "--aws-rate=500")
	w.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "guardrail/aws-operator")
	for _, name := range []string{"open", "red", "blue"} {
		w.NewNamespace(name, nil)
		w.Kubectl("create", "rolebinding", name, "-n", name, "--clusterrole=edit", "--user="+name)
		w.Eventually("the role to count", func() bool { return user{w, name}.may("create", "sqsqueues", "-n", name) })
	}
	teamsOf := func(t *testing.T) teams {
		view := w.For(t)
		as := func(name string) tenant { return tenant{user{view, name}, t} }
		return teams{t, view, as("open"), as("red"), as("blue")}
	}
	// The cases below try to reach what this leaves.
	if !t.Run("the application runs in each namespace", func(t *testing.T) { teamsOf(t).runTheApplication() }) {
		return
	}

	var covered []string
	for _, limit := range documentedLimits(t) {
		for start, try := range tenantLimits {
			if strings.HasPrefix(limit, start) {
				covered = append(covered, start)
				t.Run(start, func(t *testing.T) { try(teamsOf(t)) })
				limit = ""
			}
		}
		if limit != "" {
			t.Errorf("no case tries to: %s", limit)
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(tenantLimits)), slices.Sorted(slices.Values(covered))); diff != "" {
		t.Errorf("the cases and docs/accounts.md differ:\n%s", diff)
	}
}

func (all teams) runTheApplication() {
	for _, u := range []tenant{all.red, all.blue} {
		own := strings.NewReplacer("example-shop-invoices", u.name+"-invoices", "  billingMode:", "  tableName: "+u.name+"-orders\n  billingMode:")
		wantResult(all.t, u.apply(own.Replace(read(all.t, top+"examples/application.yaml")), "apply", "-f-", "-n", u.name), 0, "")
	}
	for _, u := range []tenant{all.red, all.blue} {
		u.run("wait", "--for=condition=Ready", "--timeout=2m", "dynamodb/orders", "sqsqueue/fulfilment", "snstopic/order-events",
			"snssubscription/order-events-to-fulfilment", "s3bucket/invoices", "podidentity/shop")
	}
}

func (all teams) blueTopic() string {
	return all.blue.object("SNSTopic", "order-events").Status().Outputs["topicARN"]
}

func (all teams) blueQueue() *world.Object { return all.blue.object("SQSQueue", "fulfilment") }

// onlyIsolationStops shows that the same object works in the namespace that is not isolated.
func (all teams) onlyIsolationStops(phrase, kind, name, spec string) *world.Object {
	all.t.Helper()
	all.open.create(kind, name, spec).WaitReady()
	return all.red.refused(v1alpha1.ReasonGuardrailViolated, phrase, kind, name, spec)
}
