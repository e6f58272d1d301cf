package resource

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/policy"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Options is what the administrator decides for all objects.
type Options struct {
	policy.Flags
	Bucket        string
	DriftInterval time.Duration
	// RolloutOutdated is how many outdated stacks are updated at a time.
	RolloutOutdated int
	TimeScale       stack.TimeScale
}

// Store is the API server. A write fails with a conflict unless obj is the latest version.
type Store interface {
	// Stale reports whether the cache of a whole kind cannot be trusted.
	Stale(kind string) bool
	Live(context.Context, object.Key) (*object.Object, error)
	WriteStatus(ctx context.Context, obj *object.Object, status *v1alpha1.ObjectStatus) (*object.Object, error)
	SetFinalizer(ctx context.Context, obj *object.Object, present bool) (*object.Object, error)
	KindTerminating(ctx context.Context, kind string) (bool, error)
}

// Cloud is the part of cloud.Provider that a reconcile needs.
type Cloud interface {
	Account(ctx context.Context, role string) (string, error)
	Client(at stack.Location, role string) *cloud.Client
}

// Sources reads the inputs of specs, and namespaces.
type Sources interface {
	render.Cluster
	CachedNamespace(name string) *metav1.ObjectMeta
	Namespace(ctx context.Context, name string) (*metav1.ObjectMeta, error)
	// CreateSecret makes a Secret that is labelled as an input and has no owner.
	CreateSecret(ctx context.Context, key object.Key, data map[string]string) error
}

// Guardrails has the cluster's Guardrails. With guardrail.ErrNotAllowed the operator runs without them.
type Guardrails interface {
	Current() (guardrail.Set, error)
}

// Notifier is the part of notify.StackWatcher that a reconcile needs.
type Notifier interface {
	Use(*cloud.Client)
	ObjectChanged(before, after *object.Object)
	Topics(client *cloud.Client, current []string) (with, without []string)
	TopicRefused(client *cloud.Client, cause string)
	Listening(*cloud.Client) bool
}

// Recorder writes Kubernetes Events.
type Recorder interface {
	Stack(obj *object.Object, e stack.Event, reason string)
	Event(obj *object.Object, warning bool, reason, message string)
	// Warn is for what is found again at each try. It writes a Warning only now and then.
	Warn(obj *object.Object, reason, message string)
}

// Publisher keeps an object's ConfigMap, Secret and Service. Sync returns an error for each that it could not.
type Publisher interface {
	Sync(ctx context.Context, owner *object.Object, wanted []model.Publication) []error
	CreateMissing(ctx context.Context, owner *object.Object, wanted []model.Publication) error
	// MayWrite reports whether the published object is the owner's, or free to be.
	MayWrite(ctx context.Context, owner, published object.Key) (bool, error)
}
