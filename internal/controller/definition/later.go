package definition

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/registry"
)

// A later kind came after the first release, so a user's own kind may have its names. It then has no CRD and no
// entry in the registry.

// laterRetry is the wait before a later kind's CRD is tried again.
const laterRetry = time.Minute

func liveClaims(ctx context.Context, clients *kube.Clients) (claims registry.Claims, err error) {
	if claims.Definitions, err = clients.Definitions(ctx); err == nil {
		claims.CRDs, err = clients.CRDs(ctx)
	}
	return claims, err
}

func (k *Kinds) cachedClaims() registry.Claims {
	return registry.Claims{Definitions: kube.All[*unstructured.Unstructured](k.Definitions), CRDs: kube.All[*metav1.PartialObjectMetadata](k.CRDs)}
}

// installLater applies a later kind's CRD, unless the kind yields. claims must come from the API server, not a cache.
func installLater(ctx context.Context, clients *kube.Clients, kind *registry.Kind, claims registry.Claims) error {
	if claims.Holder(kind.Names) != "" {
		return nil
	}
	have, err := clients.CRD(ctx, kind.Plural)
	if err != nil || have != nil && !registry.IsLaterCRD(have) {
		return err
	}
	return applyLater(ctx, clients, kind, have, false)
}

func applyLater(ctx context.Context, clients *kube.Clients, kind *registry.Kind, have *apiextensionsv1.CustomResourceDefinition, paused bool) error {
	want, err := kind.CRD()
	if err != nil {
		return err
	}
	if paused {
		crd.Pause(want, whileChecking)
	}
	if err = clients.ApplyCRDUnlessTaken(ctx, want, have); apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; grant that, as this version's chart does", err)
	}
	return err
}

// keepLater brings a later kind's CRD in when it is missing. No other kind depends on that, so it logs each outcome
// once and returns when to try again.
func (r *Reconciler) keepLater(ctx context.Context, kind *registry.Kind) (retry time.Duration) {
	log, claims, have := logr.FromContextOrDiscard(ctx), r.cachedClaims(), r.cachedCRD(kind.Plural)
	if holder := claims.Holder(kind.Names); holder != "" {
		if r.isFirst("yield " + kind.Name) {
			log.Info("The built-in kind "+kind.Name+" yields to a kind of the same name, so there are no "+kind.Name+"s but yours", "holder", holder)
		}
		return 0
	}
	due := r.InstallCRDs && isInstalled(kind, r.Scope) && (have == nil || r.Unapplied.Has(kind.Plural))
	// The definition that it was paused for may have gone, or no longer compile.
	abandoned := have != nil && crd.IsPaused(have) && r.writesDefinitions() && claims.Wanting(kind.Names) == ""
	if !due && !abandoned {
		return 0
	}
	claims, err := liveClaims(ctx, r.Clients)
	if err == nil {
		err = installLater(ctx, r.Clients, kind, claims)
	}
	if apierrors.IsConflict(err) {
		// Somebody else has just written the CRD.
		return r.TimeScale.Of(kube.SchemaSettling)
	}
	if kind.RunsStacks() {
		r.noteInstall(ctx, kind.Plural, err)
	}
	if err == nil {
		r.Unapplied.Delete(kind.Plural)
		return 0
	}
	if r.isFirst("install " + kind.Name) {
		log.Error(err, "Cannot install the CRD of "+kind.Name+"s; nothing else is affected")
	}
	return r.TimeScale.Of(laterRetry)
}

// isFirst is true once for each topic.
func (r *Reconciler) isFirst(topic string) bool {
	_, seen := r.logged.LoadOrStore(topic, true)
	return !seen
}

// refreshLater is for when a claim on a later kind's names has changed. The kind goes first, as it may stand in
// the way of the others.
func (k *Kinds) refreshLater(ctx context.Context, concerns func(registry.Names) bool) {
	for _, kind := range k.Registry.Later() {
		if !concerns(kind.Names) {
			continue
		}
		k.Refresh(ctx, kind.Plural)
		claims := k.cachedClaims()
		for _, d := range claims.Definitions {
			if kind.ClaimedBy(d) {
				k.Refresh(ctx, d.GetName())
			}
		}
		for _, c := range claims.CRDs {
			if names, ours := registry.CRDNames(c); ours && names.Plural != kind.Plural && names.Overlaps(kind.Names) {
				k.Refresh(ctx, names.Plural)
			}
		}
	}
}

func definitionConcerns(before, after *unstructured.Unstructured) func(registry.Names) bool {
	var claimed []registry.Names
	for _, d := range []*unstructured.Unstructured{before, after} {
		if d != nil {
			claimed = append(claimed, registry.WrittenNames(d), registry.ServedNames(d))
		}
	}
	return func(later registry.Names) bool { return slices.ContainsFunc(claimed, later.Overlaps) }
}

// crdConcerns takes any CRD that goes to concern all, since its metadata does not show its short names.
func crdConcerns(before, after *metav1.PartialObjectMetadata) func(registry.Names) bool {
	names, _ := registry.CRDNames(cmp.Or(after, before))
	return func(later registry.Names) bool { return after == nil || later.Overlaps(names) }
}
