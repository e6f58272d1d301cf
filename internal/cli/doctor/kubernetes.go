package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"

	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/policy"
	"github.com/aws-operator/aws-operator/models"
)

// The names of the checks of the cluster.
const (
	checkCluster    = "kubernetes"
	checkCRDs       = "crds"
	checkRBAC       = "kubernetes-permissions"
	checkNamespaces = "namespaces"
)

const noCluster = "The cluster is out of reach"

// cluster is an API server that answers.
type cluster struct {
	*Options
	config  *rest.Config
	clients *kube.Clients
	// ownNamespace is the namespace that the operator runs in.
	ownNamespace string
	// crds are the built-in ones that this instance selects.
	crds      []*apiextensionsv1.CustomResourceDefinition
	inventory inventory
	// namespaces and tenants are empty if namespacesErr says why they cannot be read.
	namespaces    map[string]policy.Namespace
	tenants       []tenant
	namespacesErr error
	// guardrailsKnown is false if the cluster may have more than guardrails.
	guardrails                       guardrail.Set
	hasGuardrailCRD, guardrailsKnown bool
}

func checkKubernetes(ctx context.Context, o *Options) ([]Check, *cluster) {
	c := &cluster{Options: o}
	connection := c.checkConnection(ctx)
	if connection.Status == Failed {
		skipped := append([]string{checkCRDs, checkKinds, checkRBAC, checkNamespaces, checkGuardrails}, reachChecks...)
		return append([]Check{connection}, skipAll(noCluster, skipped...)...), nil
	}
	c.inventory = c.readInventory(ctx)
	checks := []Check{connection, c.checkCRDs(ctx), c.checkKinds(ctx), c.checkRBAC(ctx), c.checkNamespaces(ctx), c.checkGuardrails(ctx)}
	return append(checks, c.checkReach(ctx)...), c
}

func (o *Options) scope() object.Scope { return o.Server.Scope() }

func (c *cluster) load() (err error) {
	if c.config, c.ownNamespace, err = c.Server.Cluster(c.Context); err != nil {
		return err
	}
	c.config.Timeout = c.Timeout
	if c.As != "" {
		c.config.Impersonate = rest.ImpersonationConfig{UserName: c.As}
	}
	if account, ok := strings.CutPrefix(c.As, "system:serviceaccount:"); ok {
		c.ownNamespace, _, _ = strings.Cut(account, ":")
	}
	if c.clients, err = kube.NewClients(c.config); err != nil {
		return err
	}
	builtin, err := models.Builtin()
	c.crds = crd.Support()
	for _, m := range builtin {
		if c.scope().ServesKind(m.Kind) {
			c.crds = append(c.crds, crd.For(m))
		}
	}
	return err
}

func (c *cluster) checkConnection(ctx context.Context) Check {
	if err := c.load(); err != nil {
		return newCheck(checkCluster, Failed, "%v", err).fix("Pass --kubeconfig and --context, or run doctor in the operator's pod.")
	}
	var info version.Info
	body, err := c.clients.Core.RESTClient().Get().AbsPath("/version").MaxRetries(0).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	if err != nil {
		return newCheck(checkCluster, Failed, "Cannot use %s: %v", c.config.Host, err).
			fix("Check --kubeconfig, --context, --master-url and --as, and that `kubectl version` works with them.")
	}
	return newCheck(checkCluster, OK, "%s runs Kubernetes %s", c.config.Host, info.GitVersion)
}

func (c *cluster) checkCRDs(ctx context.Context) Check {
	var terminating, unserved, missing, different []string
	for _, want := range c.inventory.needed {
		plural := want.Spec.Names.Plural
		switch have, err := c.clients.CRD(ctx, plural); {
		case err != nil:
			return newCheck(checkCRDs, Failed, "Cannot %v", err).fix("Allow get on customresourcedefinitions.apiextensions.k8s.io.")
		case have == nil:
			missing = append(missing, plural)
		case have.DeletionTimestamp != nil:
			terminating = append(terminating, plural)
		case !apihelpers.IsCRDConditionTrue(have, apiextensionsv1.Established):
			unserved = append(unserved, plural)
		case canonical(want.Spec.Versions) != canonical(have.Spec.Versions):
			different = append(different, plural)
		}
	}
	install := "Start this version of the operator, which installs its CRDs, or run: kubectl apply --server-side --force-conflicts -f configs/crds"
	if !c.Server.InstallCRDs {
		install = "With this version's files, run: kubectl apply --server-side --force-conflicts -f configs/crds"
	}
	var found, fixes []string
	report := func(fault string, plurals []string, fix string) {
		if len(plurals) > 0 {
			found, fixes = append(found, fault+": "+strings.Join(plurals, ", ")), append(fixes, fix)
		}
	}
	report("Being deleted", terminating, "Let the deletion end; the operator leaves the stacks in place. Then install the CRD again.")
	report("Not established", unserved, "Read the conditions in `kubectl describe crd`; another CRD may have taken a name.")
	report("Missing", missing, install)
	report("Not those of this version", different, install)
	if slices.ContainsFunc(slices.Concat(missing, different), models.IsLater) {
		fixes = append(fixes, "&& "+applyLaterCRDs)
	}
	if len(found) == 0 {
		return newCheck(checkCRDs, OK, "All %d are established and current", len(c.inventory.needed))
	}
	return newCheck(checkCRDs, Failed, "%s", strings.Join(found, ". ")).fix("%s", strings.Join(slices.Compact(fixes), " "))
}

// canonical goes through unstructured data, since a schema's defaults are raw JSON in any order of keys.
func canonical(versions []apiextensionsv1.CustomResourceDefinitionVersion) string {
	var tree any
	data, err := json.Marshal(versions)
	if err == nil {
		err = json.Unmarshal(data, &tree)
	}
	return fmt.Sprint(tree, err)
}
