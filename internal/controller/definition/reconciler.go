package definition

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/kube"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// removalPoll is the wait for a kind's last object to go.
const removalPoll = 2 * time.Second

// Reconciler turns each ModelDefinition into a CRD, and records the model to serve in its status. It also brings
// back the deleted CRD of a built-in kind.
type Reconciler struct {
	*Kinds
	// Unapplied has the built-in plurals whose CRDs are still to be applied.
	Unapplied sets.Set[string]
	Clients   *kube.Clients
	Clock     clock.PassiveClock
	TimeScale stack.TimeScale
	Warn      kube.Warn
	// Build tells this program from any that may write another CRD for a model.
	Build string

	records map[string]*record // by plural
	logged  sync.Map
}

// record is what this instance remembers of a plural between reconciles.
type record struct {
	pause pause
	// admitted is the digest of the last model that passed parse.Load, which is slow.
	admitted string
	// checked is this instance's own last status.checked. Another instance of another build may overwrite the stored one.
	checked string
}

func (r *Reconciler) recordOf(plural string) *record {
	if r.records == nil {
		r.records = map[string]*record{}
	}
	if r.records[plural] == nil {
		r.records[plural] = &record{}
	}
	return r.records[plural]
}

// Reconcile looks at one plural.
func (r *Reconciler) Reconcile(ctx context.Context, plural string) (schedule.Result, error) {
	later := r.Registry.LaterByPlural(plural)
	if later != nil {
		if retry := r.keepLater(ctx, later); retry > 0 && kube.Cached[*unstructured.Unstructured](r.Definitions, "", plural) == nil {
			return schedule.Result{After: retry}, nil
		}
	} else if kind := r.Registry.ByPlural(plural).Kind; kind != nil && r.InstallCRDs && isInstalled(kind, r.Scope) && (r.registryCRD(plural) == nil || r.Unapplied.Has(plural)) {
		err := applyCRD(ctx, r.Clients, kind)
		if r.noteInstall(ctx, plural, err); err != nil {
			return schedule.Result{}, err
		}
		r.Unapplied.Delete(plural)
	}
	u := kube.Cached[*unstructured.Unstructured](r.Definitions, "", plural)
	if u == nil || !r.writesDefinitions() {
		// A later kind's CRD may be paused for a definition of another plural.
		if later == nil {
			delete(r.records, plural)
		}
		return schedule.Result{}, nil
	}
	status, err := kube.StatusOf[v1alpha1.ModelDefinitionStatus](u)
	if err != nil {
		return schedule.Result{}, err
	}
	held := slices.Contains(u.GetFinalizers(), v1alpha1.Finalizer)
	var decision stack.Decision
	switch {
	case u.GetDeletionTimestamp() != nil && !held:
		return schedule.Result{}, nil
	case u.GetDeletionTimestamp() != nil:
		if decision, err = r.remove(ctx, plural, status); err == nil && decision.Action == stack.RemoveFinalizer {
			return schedule.Result{}, kube.PatchFinalizer(ctx, r.Clients, kube.PluralDefinitions, u, false)
		}
	case !held:
		// The write brings the next reconcile.
		return schedule.Result{}, kube.PatchFinalizer(ctx, r.Clients, kube.PluralDefinitions, u, true)
	case r.isChecked(u, status):
		decision = r.stateOf(plural, status)
	default:
		// The cache has no models. If it is behind, the watch is about to bring the next reconcile.
		var whole *unstructured.Unstructured
		if whole, err = r.Clients.Definition(ctx, plural); err == nil && (whole == nil || whole.GetResourceVersion() != u.GetResourceVersion()) {
			return schedule.Result{}, nil
		} else if err == nil {
			decision, err = r.serve(ctx, whole, status)
		}
	}
	if err != nil {
		decision = stack.Decision{Reason: v1alpha1.ReasonKubernetesError, Message: stack.Sentence(err.Error()) + " Trying again."}
	}
	status.ObservedGeneration = u.GetGeneration()
	object.Conditions{List: &status.Conditions, Generation: u.GetGeneration(), Now: r.Clock.Now()}.SetHealth(decision)
	return schedule.Result{After: decision.Wait}, errors.Join(err, kube.PatchStatus(ctx, r.Clients, r.Warn, kube.PluralDefinitions, u, status))
}

// writesDefinitions is false for shards, which read what an unsharded instance has put into service.
func (r *Reconciler) writesDefinitions() bool {
	return r.Scope.Shard == "" && r.Scope.ServesKind(model.KindModelDefinition)
}

// remove lets a definition go once its kind has no objects. The CRD stays: the operator deletes none.
func (r *Reconciler) remove(ctx context.Context, plural string, status *v1alpha1.ModelDefinitionStatus) (stack.Decision, error) {
	if have := r.cachedCRD(plural); status.Served == "" || have != nil && registry.IsLaterCRD(have) {
		return stack.Decision{Action: stack.RemoveFinalizer}, nil
	}
	// An edit may have been under way.
	if have := r.cachedCRD(plural); have != nil && crd.IsPaused(have) {
		if served, _ := parse.LoadTrusted(plural, []byte(status.Served)); served != nil {
			if _, _, err := r.register(ctx, served, ""); err != nil {
				return stack.Decision{}, err
			}
		}
	}
	left, err := r.Clients.AnyObject(ctx, plural)
	if err != nil || left == "" {
		return stack.Decision{Action: stack.RemoveFinalizer}, err
	}
	return stack.Decision{Reason: v1alpha1.ReasonInUse, Wait: removalPoll, Message: fmt.Sprintf(
		"The kind %s is served until its last object is deleted; %s is one of them. List them with: kubectl get -A %s",
		status.Kind, left, kube.CRDName(plural))}, nil
}
