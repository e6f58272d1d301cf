package guardrail

import (
	"maps"
	"regexp"
	"slices"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Tenant is what the administrator has given an object's namespace.
type Tenant struct {
	Cluster string
	// Regions are the operator's and the namespace's, in one of which the cluster runs.
	Regions []string
	// AllowARNs is the namespace's annotation: patterns of what it may reach beyond its own resources.
	AllowARNs string
}

// Allows reports whether an ARN or ID matches one of the patterns.
func (t Tenant) Allows(value string) bool { return object.Matches(t.AllowARNs, value) }

// Isolates names the first Guardrail that isolates namespaces, or "".
func (s Set) Isolates() (guardrailName string) {
	for _, g := range s {
		if g.spec.IsolateNamespaces {
			return g.Name
		}
	}
	return ""
}

// trustedTag matches the tags by which Kubernetes' and AWS's controllers claim or discover a resource.
var trustedTag = regexp.MustCompile(`(?i)^((kubernetes\.io|k8s\.io|karpenter\.sh|eks\.amazonaws\.com|[^/]*\.k8s\.aws|[^/]*\.eks\.amazonaws\.com)/|eks:|KubernetesCluster$)`)

func (g *Guardrail) checkIsolation(subject Subject) (found []Violation) {
	obj := subject.Object
	for _, key := range slices.Sorted(maps.Keys(obj.Options.Tags)) {
		if trustedTag.MatchString(key) {
			found = append(found, g.violation("isolates namespaces, and the cluster's controllers trust the tag %q. Remove it from spec.stack.tags.", key))
		}
	}
	if shared := subject.Override; shared.Shared && shared.ForKind != obj.Kind {
		found = append(found, g.violation("isolates namespaces, and the shared template %s is not marked for this kind. An administrator can mark it with: "+
			"kubectl label --overwrite cloudformationtemplate %[1]s -n %s %s=%s", shared.Name, shared.Namespace, v1alpha1.LabelOverrides, obj.Kind))
	}
	if subject.Values == nil {
		return append(found, g.violation("isolates namespaces, and cannot tell what this object reaches until its inputs are known."))
	}
	targets, err := subject.Values.Targets(obj.Name, obj.Namespace, subject.Tenant.Cluster)
	if err != nil {
		return append(found, g.violation("isolates namespaces, and cannot tell what this object reaches: %s. Correct the spec.", shorten(err.Error())))
	}
	for _, target := range targets {
		found = append(found, g.checkTarget(subject, target)...)
	}
	return found
}

func (g *Guardrail) checkTarget(subject Subject, target model.Target) []Violation {
	reach, tenant := target.Field.Reach, subject.Tenant
	if limited := reach.NeedsPermission() || reach == model.ReachCluster; !limited || target.Referenced {
		return nil
	}
	overlaps := func(path string) bool { return PathsOverlap(path, target.Path) }
	switch madeUp := slices.ContainsFunc(subject.Unknown.Fields, overlaps); {
	case madeUp && !slices.ContainsFunc(valuesFromPaths(subject.Object), overlaps):
		// The driver looks it up in the cluster, and clusterName is judged for that.
	case madeUp:
		return []Violation{g.undecided("isolateNamespaces", "spec."+target.Path+" comes from valuesFrom")}
	case reach == model.ReachCluster:
		return g.checkCluster(subject, target)
	case subject.Unknown.Namespace:
		return []Violation{g.undecided("isolateNamespaces", "the Namespace, which must allow spec."+target.Path+", is not among the inputs")}
	case !tenant.Allows(target.Value):
		instead := "Remove it"
		if ref := target.Field.Ref; ref != nil {
			instead = "Give the name of an object of the kind " + ref.Kind + " in this namespace instead"
		}
		return []Violation{g.violation("isolates namespaces, and through spec.%s the stack %s %q. %s, or ask an administrator to add it to the namespace's annotation %s.",
			target.Path, verbs[reach], shorten(target.Value), instead, v1alpha1.AnnotationAllowARNs)}
	}
	return nil
}

var verbs = map[model.Reach]string{
	model.ReachReads: "reads from", model.ReachWrites: "writes to", model.ReachChanges: "changes", model.ReachGrants: "grants rights on",
}

func (g *Guardrail) checkCluster(subject Subject, target model.Target) []Violation {
	tenant, region := subject.Tenant, subject.Object.Options.Region
	switch {
	case target.Value != tenant.Cluster && subject.Unknown.Cluster:
		return []Violation{g.undecided("isolateNamespaces", "--cluster-name is not given")}
	case target.Value != tenant.Cluster:
		return []Violation{g.violation("isolates namespaces, so spec.%s must be this cluster, %s, and not %q. Leave it out.", target.Path, tenant.Cluster, shorten(target.Value))}
	case region == "" || slices.Contains(tenant.Regions, region):
		return nil
	case subject.Unknown.Namespace || subject.Unknown.OperatorRegion:
		return []Violation{g.undecided("isolateNamespaces", "spec.stack.region must be the Namespace's or --region")}
	}
	return []Violation{g.violation("isolates namespaces, and a cluster called %s in %s is another cluster. Create the object without spec.stack.region.", tenant.Cluster, region)}
}

func valuesFromPaths(obj *object.Object) (paths []string) {
	for _, from := range obj.Options.ValuesFrom {
		paths = append(paths, from.TargetPath)
	}
	return paths
}
