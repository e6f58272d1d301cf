package definition

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
)

// Install applies the CRDs of the selected built-in kinds, or with apply false only looks for them. It fails for
// the two that every instance watches; any other that fails is returned, for the Reconciler to try again.
func Install(ctx context.Context, clients *kube.Clients, kinds *registry.Registry, scope object.Scope, apply bool) (sets.Set[string], error) {
	unapplied := sets.New[string]()
	for _, e := range kinds.All() {
		if e.Later {
			continue
		}
		var err error
		if apply && isInstalled(e.Kind, scope) {
			err = applyCRD(ctx, clients, e.Kind)
		} else if !e.RunsStacks() {
			err = requireCRD(ctx, clients, e.Plural)
		}
		if err != nil && !e.RunsStacks() {
			return nil, err
		} else if err != nil {
			logr.FromContextOrDiscard(ctx).Error(err, "Cannot install a kind; the others are not affected", "kind", e.Name)
			unapplied.Insert(e.Plural)
		}
	}
	if apply {
		claims, err := liveClaims(ctx, clients)
		for _, kind := range kinds.Later() {
			// The Reconciler tries again, and logs why.
			if isInstalled(kind, scope) && (err != nil || installLater(ctx, clients, kind, claims) != nil) {
				unapplied.Insert(kind.Plural)
			}
		}
	}
	return unapplied, nil
}

func isInstalled(kind *registry.Kind, scope object.Scope) bool {
	return kind.Builtin && (!kind.RunsStacks() || scope.ServesKind(kind.Name))
}

func applyCRD(ctx context.Context, clients *kube.Clients, kind *registry.Kind) error {
	crd, err := kind.CRD()
	if err == nil {
		err = clients.ApplyCRD(ctx, crd)
	}
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; grant that, or apply configs/crds yourself and pass --install-crds=false", err)
	}
	return err
}

func requireCRD(ctx context.Context, clients *kube.Clients, plural string) error {
	crd, err := clients.CRD(ctx, plural)
	if err == nil && crd == nil {
		return fmt.Errorf("the CRD %s is missing; apply configs/crds, or drop --install-crds=false", kube.CRDName(plural))
	}
	return err
}
