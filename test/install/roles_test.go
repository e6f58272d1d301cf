package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/models"
	"github.com/aws-operator/aws-operator/test/world"
)

// releasedResources is what the first release gave to edit and admin. A new kind does not belong here.
const releasedResources = "dynamodbs ecrrepositories eksmanagednodegroups eksnodegroups eksnodegroups/scale elasticaches loadbalancers " +
	"podidentities rdsinstances s3buckets snssubscriptions snstopics sqsqueues"

// resourcesWith lists those on which a role has a verb.
func resourcesWith(t *testing.T, role *rbacv1.ClusterRole, verb string) string {
	t.Helper()
	var resources []string
	for _, rule := range role.Rules {
		if len(rule.Resources) == 0 {
			t.Errorf("%s has a rule with no resource, which the API server refuses", role.Name)
		}
		if slices.Contains(rule.Verbs, verb) {
			resources = append(resources, rule.Resources...)
		}
	}
	slices.Sort(resources)
	return strings.Join(resources, " ")
}

func TestTenantKindsChooseWhatEditAndAdminMayWrite(t *testing.T) {
	t.Parallel()
	all, err := models.Builtin()
	must(t, err)
	var ordinary []string
	for _, m := range all {
		if !m.Passthrough {
			ordinary = append(ordinary, m.Plural)
		}
		if crd.For(m).Spec.Versions[0].Subresources.Scale != nil {
			ordinary = append(ordinary, m.Plural+"/scale")
		}
	}
	slices.Sort(ordinary)
	for rbac, want := range map[string]string{
		"aggregate: true":   releasedResources,
		"tenantKinds: null": releasedResources,
		"tenantKinds: []":   "",
		"tenantKinds: ['']": "",
		"tenantKinds: [SQSQueue, snstopics, sqsqueues.service-operator.aws]": "snstopics sqsqueues",
		"tenantKinds: [KMSKey, securitygroups]":                              "kmskeys securitygroups",
		"tenantKinds: [EKSNodeGroup, loggroups.service-operator.aws]":        "eksnodegroups eksnodegroups/scale loggroups loggroups/scale",
	} {
		objects := render(t, named+"approval: {restricted: true}\nrbac: {"+rbac+"}")
		role := func(name string) *rbacv1.ClusterRole {
			return typed[rbacv1.ClusterRole](t, objects, "ClusterRole/aws-operator-"+name)
		}
		unscaled := strings.Join(slices.DeleteFunc(strings.Fields(want), func(r string) bool { return strings.HasSuffix(r, "/scale") }), " ")
		for _, c := range [][3]string{
			{"edit", "patch", want}, {"edit", "create", unscaled}, {"approver", "patch", unscaled}, {"view", "list", strings.Join(ordinary, " ")},
		} {
			if got := resourcesWith(t, role(c[0]), c[1]); got != c[2] {
				t.Errorf("with %s, %s may %s %q, want %q", rbac, c[0], c[1], got, c[2])
			}
		}
		for _, rule := range role("view").Rules {
			if !slices.Equal(rule.Verbs, []string{"get", "list", "watch"}) {
				t.Errorf("view has the verbs %v", rule.Verbs)
			}
		}
		for aggregate, name := range map[string]string{"view": "view", "edit": "edit", "admin": "edit"} {
			if role(name).Labels["rbac.authorization.k8s.io/aggregate-to-"+aggregate] != "true" {
				t.Errorf("%s is not added to Kubernetes' %s role", name, aggregate)
			}
		}
	}
}

func TestTenantKindsRefuseWhatLiftsEveryLimit(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]string{
		"Guardrail":                       "cannot have Guardrail",
		"guardrails.service-operator.aws": "cannot have Guardrail",
		"stacks":                          "cannot have Stack",
		"CloudFormationTemplate":          "runs any template",
		"ModelDefinition":                 "runs any template",
		"LogGroup":                        "by the name of its CRD",
		"*.service-operator.aws":          "is none of DynamoDB",
	} {
		if _, err := tryRender(t, named+"rbac: {tenantKinds: [SQSQueue, '"+kind+"']}"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", kind, err, want)
		}
	}
}

// With --reuse-values, Helm takes the installed chart's defaults in place of the new one's.
func TestReusedValuesKeepTheTenantKinds(t *testing.T) {
	t.Parallel()
	earlier := t.TempDir()
	must(t, os.CopyFS(earlier, os.DirFS(chart)))
	var values map[string]any
	must(t, yaml.Unmarshal([]byte(read(t, chart+"/values.yaml")), &values))
	delete(values["rbac"].(map[string]any), "tenantKinds")
	delete(values, "guardrail")
	delete(values, "approval")
	text, err := yaml.Marshal(values)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(earlier, "values.yaml"), text, 0o600))

	w := world.New(t, world.OwnCluster(), world.NoOperator())
	_, err = helm(t, w.Kubeconfig, named, "install", "aws-operator", earlier, "--namespace=default", "--skip-crds", "--values=-")
	must(t, err)
	for _, step := range []struct{ set, want string }{
		{"replicas=1", releasedResources},
		{"rbac.tenantKinds={EKSManagedNodeGroup}", "eksmanagednodegroups"},
		{"rbac.tenantKinds={}", ""},
		{"replicas=2", ""},
	} {
		notes, err := helm(t, w.Kubeconfig, "", "upgrade", "aws-operator", chart, "--namespace=default", "--reuse-values", "--set="+step.set)
		must(t, err)
		var role rbacv1.ClusterRole
		must(t, w.Client.Get(t.Context(), client.ObjectKey{Name: "aws-operator-edit"}, &role))
		if got := resourcesWith(t, &role, "patch"); got != step.want {
			t.Errorf("after %s, edit may write %q, want %q", step.set, got, step.want)
		}
		if strings.Contains(notes, "equals cluster-admin") != (step.want != "") || !strings.Contains(notes, "guardrail.isolateNamespaces=true") {
			t.Errorf("after %s the notes are:\n%s", step.set, notes)
		}
	}
}
