package install

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

const approve = v1alpha1.AnnotationApprove

// documentedFlag returns the first --set in docs/install.md of a value whose name has that prefix.
func documentedFlag(t *testing.T, prefix string) string {
	t.Helper()
	match := regexp.MustCompile(`--set '?(` + regexp.QuoteMeta(prefix) + `[^\s']+)`).FindStringSubmatch(read(t, top+"docs/install.md"))
	if match == nil {
		t.Fatalf("no command in docs/install.md has --set %s", prefix)
	}
	return "--set=" + match[1]
}

func wantResult(t *testing.T, got world.Result, code int, phrase string) {
	t.Helper()
	if got.ExitCode != code || !strings.Contains(got.Stdout+got.Stderr, phrase) {
		t.Fatalf("got %+v, want exit status %d and %q", got, code, phrase)
	}
}

// user runs kubectl with a user's rights.
type user struct {
	w    *world.World
	name string
}

func (u user) kubectl(args ...string) world.Result { return u.apply("", args...) }

func (u user) apply(stdin string, args ...string) world.Result {
	return u.w.TryKubectl(stdin, append(args, "--as="+u.name)...)
}

func (u user) may(request ...string) bool {
	return u.kubectl(append([]string{"auth", "can-i"}, request...)...).ExitCode == 0
}

func waitForPlan(object *world.Object) string {
	object.WaitReason(v1alpha1.ReasonAwaitingApproval)
	return object.Status().Plan.ID
}

func TestAProtectedInstall(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.EmptyCluster(), world.ControllerManager(), world.NoOperator())
	notes, err := helm(t, w.Kubeconfig, named+"approval: {restricted: true}",
		"install", "aws-operator", chart, "--namespace="+home, "--create-namespace", "--values=-", documentedFlag(t, "guardrail."), documentedFlag(t, "rbac.tenantKinds="))
	must(t, err)
	if strings.Contains(notes, "WARNING") {
		t.Errorf("the documented install is warned of:\n%s", notes)
	}
	pod := runPod(t, w, "aws-operator")
	w.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "guardrail/aws-operator")

	editor, owner, approver := user{w, "editor"}, user{w, "owner"}, user{w, "approver"}
	w.Kubectl("create", "clusterrolebinding", "editor", "--clusterrole=edit", "--user=editor")
	w.Kubectl("create", "clusterrolebinding", "owner", "--clusterrole=admin", "--user=owner")
	w.Kubectl("create", "clusterrolebinding", "approver", "--clusterrole=aws-operator-approver", "--user=approver")
	w.Eventually("the roles to count", func() bool {
		return editor.may("create", "dynamodbs") && owner.may("create", "dynamodbs") && approver.may("patch", "dynamodbs")
	})
	const manifest = `{apiVersion: service-operator.aws/v1alpha1, kind: DynamoDB, metadata: {name: orders, annotations: {%s}},
		spec: {hashAttribute: {name: id}, tableName: %s, stack: {approval: Never}}}`
	wantResult(t, editor.apply(fmt.Sprintf(manifest, "", "first"), "create", "-f-"), 0, "")
	table := w.Object("DynamoDB", "orders")
	table.WaitReady()
	const refusal = `takes the RBAC verb "approve"`
	w.Eventually("the policy to count", func() bool {
		return strings.Contains(editor.kubectl("annotate", "dynamodb/orders", approve+"=x", "--dry-run=server").Stderr, refusal)
	})

	t.Log("Nobody gains other rights.")
	for _, u := range []user{editor, owner, approver} {
		for _, request := range []string{
			"create guardrails", "patch guardrails", "delete guardrails", "patch stacks", "patch dynamodbs --subresource=status",
			"patch eksnodegroups", "patch eksnodegroups --subresource=scale", "create eksmanagednodegroups",
		} {
			if u.may(strings.Fields(request)...) {
				t.Errorf("%s may %s", u.name, request)
			}
		}
	}
	wantResult(t, owner.kubectl("create", "rolebinding", "self", "--clusterrole=aws-operator-approver", "--user=owner"), 1, "not currently held")

	t.Log("An editor can edit, but only an approver can approve the update.")
	wantResult(t, editor.kubectl("patch", "dynamodb/orders", "--type=merge", `-p={"spec":{"tableName":"second"}}`), 0, "")
	plan := waitForPlan(table)
	wantResult(t, w.CLI("approve", "dynamodb/orders", plan, "--as=editor"), 1, `lack the RBAC verb "approve" on dynamodbs.service-operator.aws`)
	wantResult(t, owner.kubectl("annotate", "dynamodb/orders", approve+"="+plan), 1, refusal)
	wantResult(t, editor.apply(fmt.Sprintf(manifest, approve+": '"+plan+"'", "second"), "apply", "--server-side", "-f-"), 1, refusal)
	wantResult(t, w.CLI("approve", "dynamodb/orders", plan, "--as=approver"), 0, "Approved")
	table.WaitReady()

	t.Log("The annotation can be left alone or removed, but not changed.")
	wantResult(t, editor.kubectl("annotate", "dynamodb/orders", "note=mine"), 0, "")
	wantResult(t, editor.kubectl("annotate", "--overwrite", "dynamodb/orders", approve+"=other"), 1, refusal)
	wantResult(t, editor.kubectl("annotate", "dynamodb/orders", approve+"-"), 0, "")

	t.Log("A new object may carry the annotation, which approves nothing.")
	wantResult(t, editor.kubectl("delete", "dynamodb/orders", "--wait=false"), 0, "")
	deletion := waitForPlan(table)
	for _, earlier := range []string{plan, deletion} {
		table.Patch("spec: {stack: {deletionPolicy: Retain}}")
		table.WaitGone()
		wantResult(t, editor.apply(fmt.Sprintf(manifest, approve+": '"+earlier+"'", "third"), "create", "-f-"), 0, "")
		update := waitForPlan(table)
		table.Delete()
		if plan = waitForPlan(table); update == earlier || plan == earlier || !table.Status().Plan.Deletion {
			t.Fatalf("after a create with the approval of %s, the plans are %s and %+v", earlier, update, table.Status().Plan)
		}
	}
	if removals := w.AWS.Removals(); len(removals) != 1 {
		t.Fatalf("one replacement was approved, and the removals are %+v", removals)
	}

	t.Log("Only an approver can approve the deletion.")
	wantResult(t, w.CLI("approve", "dynamodb/orders", plan, "--as=editor"), 1, "nothing was approved")
	wantResult(t, w.CLI("approve", "dynamodb/orders", plan, "--as=approver"), 0, "deletes the stack")
	table.WaitGone()
	if stacks := w.AWS.Stacks(); len(stacks) != 0 {
		t.Errorf("the approved deletion left %+v", stacks)
	}

	t.Log("The policy covers a kind of one's own, and no subresource is a way round it.")
	w.ApplyFile("examples/modeldefinition.yaml")
	w.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "modeldefinition/loggroups")
	w.Kubectl("create", "role", "more", "--verb=get,patch", "--resource=loggroups,loggroups/status,eksnodegroups/scale")
	w.Kubectl("create", "rolebinding", "more", "--role=more", "--user=editor", "--user=approver")
	logs := w.Create("LogGroup", "logs", "")
	logs.WaitReady()
	group := w.ApplyFile("examples/eksnodegroup.yaml")[0]
	group.WaitReady()
	patch := `-p={"metadata":{"annotations":{"` + approve + `":"x"}}}`
	wantResult(t, editor.kubectl("patch", "loggroup/logs", "--type=merge", patch), 1, refusal)
	wantResult(t, editor.kubectl("patch", "loggroup/logs", "--type=merge", patch, "--subresource=status"), 0, "")
	wantResult(t, editor.kubectl("patch", "eksnodegroup/"+group.Name, "--type=merge", patch, "--subresource=scale"), 0, "")
	wantResult(t, editor.kubectl("scale", "eksnodegroup/"+group.Name, "--replicas=3"), 0, "")
	for _, object := range []*world.Object{logs, group} {
		if got := object.Get().GetAnnotations()[approve]; got != "" {
			t.Errorf("a subresource set the annotation of %s to %q", object, got)
		}
	}
	wantResult(t, approver.kubectl("patch", "loggroup/logs", "--type=merge", patch), 0, "")

	t.Log("With the pod's rights, doctor finds nothing that tenants can reach.")
	report := wantHealthy(t, w)
	for _, check := range []string{"guardrails", "tenant-kinds +The role edit or admin may write DynamoDB", "isolation", "shared-templates", "isolated-objects"} {
		if !regexp.MustCompile(`(?m)^ok +` + check).MatchString(report) {
			t.Errorf("no ok for %s in:\n%s", check, report)
		}
	}

	t.Log("The Guardrail outlasts the release, and the next one takes it over.")
	must(t, pod.Stop())
	uid := w.Kubectl("get", "guardrail/aws-operator", "-o=jsonpath={.metadata.uid}")
	_, err = helm(t, w.Kubeconfig, "", "uninstall", "aws-operator", "--namespace="+home)
	must(t, err)
	deploy(t, w, "install", named+"guardrail: {protectDeletion: All}", "--skip-crds")
	if got := w.Kubectl("get", "guardrail/aws-operator", "-o=jsonpath={.metadata.uid}{.spec.protectDeletion}"); got != uid+"All" {
		t.Errorf("the Guardrail %s is now %s", uid, got)
	}
}

func TestTheGuardrailValueIsASpec(t *testing.T) {
	t.Parallel()
	const spec = `{namespaceSelector: {matchLabels: {env: prod}, matchExpressions: [{key: team, operator: Exists}]}, kinds: [DynamoDB],
  protectDeletion: All, minimumApproval: Always, isolateNamespaces: true, regions: [eu-west-1], tags: {cost: "0123", note: "{{ a }}: b"},
  resourceTypes: {allow: ["AWS::*"], deny: ["AWS::IAM::*"]}, rules: [{rule: "region != 'x'", message: "no"}]}`
	var want v1alpha1.GuardrailSpec
	must(t, yaml.UnmarshalStrict([]byte(spec), &want))
	if diff := cmp.Diff(want, typed[v1alpha1.Guardrail](t, render(t, named+"guardrail: "+spec), "Guardrail/aws-operator").Spec); diff != "" {
		t.Error(diff)
	}
	for key := range render(t, named+"guardrail: {protectDeletion: null}") {
		if strings.HasPrefix(key, "Guardrail") || strings.Contains(key, "-approv") {
			t.Errorf("the chart makes %s unasked", key)
		}
	}

	var schema valueSchema
	must(t, yaml.Unmarshal([]byte(read(t, chart+"/values.schema.json")), &schema))
	fields := crd.Guardrail().Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties
	if diff := cmp.Diff(slices.Sorted(maps.Keys(fields)), slices.Sorted(maps.Keys(schema.Properties["guardrail"].Properties))); diff != "" {
		t.Errorf("values.schema.json differs from the CRD:\n%s", diff)
	}
}

func TestRestrictedApprovalNeedsKubernetes130(t *testing.T) {
	t.Parallel()
	for version, refused := range map[string]bool{"v1.29.15-eks-1234567": true, "v1.30.0-eks-1234567": false} {
		_, err := helm(t, os.DevNull, named+"approval: {restricted: true}", "template", chart, "--values=-", "--kube-version="+version)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "needs Kubernetes 1.30") {
			t.Errorf("on %s: %v", version, err)
		}
	}
}

func TestTheNotesBindApproversWhereTheOperatorServes(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	for namespace, want := range map[string]string{"": "kubectl create clusterrolebinding ", "shop": "kubectl -n shop create rolebinding "} {
		notes, err := helm(t, w.Kubeconfig, named+"approval: {restricted: true}",
			"install", "notes", chart, "--dry-run=server", "--skip-crds", "--values=-", "--set=operator.k8sNamespace="+namespace)
		must(t, err)
		if got := regexp.MustCompile(`kubectl .*rolebinding `).FindAllString(notes, -1); !slices.Equal(got, []string{want}) {
			t.Errorf("for the namespace %q the notes offer %q, want %q", namespace, got, want)
		}
	}
}

func TestTheGuardrailNeedsItsOwnCRD(t *testing.T) {
	t.Parallel()
	w := restrictedCluster(t)
	install := func(flags ...string) (string, error) {
		return helm(t, w.Kubeconfig, named, append([]string{"install", "aws-operator", chart, "--namespace=" + home, "--values=-"}, flags...)...)
	}
	if _, err := install(documentedFlag(t, "guardrail."), "--skip-crds"); err == nil || !strings.Contains(err.Error(), "kubectl create -f") {
		t.Errorf("without the CRD: %v", err)
	}
	defineOwn := func(plural string) {
		w.Apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.service-operator.aws},
			spec: {group: service-operator.aws, scope: Namespaced, names: {kind: Guardrail, plural: %[1]s},
			versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, plural))
	}
	waitForNames := func(plural, accepted string) {
		w.Eventually("the API server to judge the names of "+plural, func() bool {
			return w.TryKubectl("", "wait", "--for=condition=NamesAccepted="+accepted, "--timeout=0", "crd/"+plural+".service-operator.aws").ExitCode == 0
		})
	}
	defineOwn("filters")
	waitForNames("filters", "True")
	w.Kubectl("create", "-f", "charts/aws-operator/crds/guardrail.yaml")
	waitForNames("guardrails", "False")
	if _, err := install(documentedFlag(t, "guardrail."), "--skip-crds"); err == nil || !strings.Contains(err.Error(), "a kind of your own") {
		t.Errorf("with a user's kind of another plural: %v", err)
	}
	w.Kubectl("delete", "crd/guardrails.service-operator.aws", "crd/filters.service-operator.aws")

	defineOwn("guardrails")
	own := func() string { return w.Kubectl("get", "crd/guardrails.service-operator.aws", "-o=jsonpath={.spec}") }
	before := own()
	if _, err := install(documentedFlag(t, "guardrail."), "--skip-crds"); err == nil || !strings.Contains(err.Error(), "a kind of your own") {
		t.Errorf("with a user's CRD: %v", err)
	}
	// Helm 3 passes over a CRD that exists, and Helm 4 reports a conflict.
	if _, err := install(documentedFlag(t, "guardrail.")); err == nil || own() != before {
		t.Errorf("installing over a user's CRD gave %v, and left %s", err, own())
	}
	if notes, err := install("--skip-crds"); err != nil || !strings.Contains(notes, "guardrail.protectDeletion=Stateful") {
		t.Errorf("without a Guardrail the notes are %q, %v", notes, err)
	}
}
