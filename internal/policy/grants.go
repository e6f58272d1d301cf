package policy

import (
	"fmt"
	"slices"

	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// CheckGrants refuses rights on a resource that the namespace's allow-arns does not list, with or without a Guardrail.
// madeUp has the paths whose values a preview does not know.
func (e Effective) CheckGrants(obj *object.Object, values *model.Values, madeUp []string) error {
	defer limit.TakeTurn()()
	targets, err := values.Targets(obj.Name, obj.Namespace, e.Identity.Cluster)
	if err != nil {
		return stack.Invalid(err)
	}
	for _, target := range targets {
		unknown := slices.ContainsFunc(madeUp, func(path string) bool { return guardrail.PathsOverlap(path, target.Path) })
		if target.Field.Reach == model.ReachGrants && !target.Referenced && !unknown && !e.Tenant().Allows(target.Value) {
			return stack.Invalid(fmt.Errorf("spec.%s grants rights on %q, which this namespace may not reach. Remove it, or ask an administrator to run: %s",
				target.Path, target.Value, e.addToAnnotation(v1alpha1.AnnotationAllowARNs, e.namespace.AllowARNs, target.Value)))
		}
	}
	return nil
}
