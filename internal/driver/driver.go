// Package driver is the interface to Go code that a kind needs beyond its stack. A model names its driver.
package driver

import (
	"context"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Driver returns what status is to hold, and changes no argument. Embed Default, and write the methods that the
// kind needs.
type Driver interface {
	// Fill looks up what the spec leaves out, unless it is pinned. It is called again after each fresh read of the
	// stack, and so before each update.
	Fill(ctx context.Context, obj Object) (Filled, error)
	// Created returns status.live for a stack that is about to be created.
	Created() *v1alpha1.Live
	// Found returns status.resolved and status.live for obj.Stack, while status.live is unset.
	Found(obj Object) (map[string]string, *v1alpha1.Live)
	// FoundDeleting is Found for an object that is being deleted, whose inputs are not resolved.
	FoundDeleting(live *stack.Stack) (map[string]string, *v1alpha1.Live)
	// BlocksRepair says why drift must not be repaired now, or returns "".
	BlocksRepair(obj Object, status *v1alpha1.ObjectStatus) string
	// Sync does what the spec asks for and needs no stack update. It returns status.live, also with an error. It is
	// not called while the object is suspended or deleting, or its stack is another's.
	Sync(ctx context.Context, obj Object, stackChanged bool) (*v1alpha1.Live, error)
	// Serve does what AWS waits for. It is called in every reconcile, whatever the state of the object and its inputs.
	// If another method then changes status.live, another reconcile follows.
	Serve(ctx context.Context, obj Served) Report
	// Forget drops what is kept in memory of an object that is gone, or of a stack that it had found.
	Forget(object.Key)
}

// Filled is what Fill has found.
type Filled struct {
	render.Filled
	// Running is what status.resolved is to hold until the pins are applied.
	Running map[string]string
	// Hold, if set, stops creates and updates.
	Hold *stack.Problem
	// Lift, if set, asks AWS whether Hold can be dropped. It is called only when nothing else stops the change, and so
	// after the Guardrails.
	Lift func(context.Context, cloud.Functions) (lifted bool, warning *Event)
	// First, if set, is an update that must be applied before the spec is. It needs status.applied.
	First *FirstStep
	// Notice is passed on to Serve.
	Notice string
}

// FirstStep changes the template that the stack runs, and leaves its parameters and tags.
type FirstStep struct {
	// Patch changes running. It may copy from next, which is the render of the spec.
	Patch func(running, next *template.Node)
	// Pins become status.resolved once the step is applied.
	Pins map[string]string
}

// Env is what a driver is made from.
type Env struct {
	Scheduler  *schedule.Scheduler
	SyncPeriod time.Duration
	// Cluster is the operator's --cluster-name, and Nodes are that cluster's.
	Cluster string
	Nodes   Nodes
	// CRD reads a kind's CRD, which is nil if there is none.
	CRD func(ctx context.Context, plural string) (*apiextensionsv1.CustomResourceDefinition, error)
	// Wake asks for a reconcile of an object.
	Wake func(object.Key)
	// Preview is true outside the operator, where only Fill and Found are called, and Nodes, CRD and Wake are unset.
	Preview bool
}

// Definition is a row of the table of drivers.
type Definition struct {
	model.DriverSpec
	New func(Env) Driver
}

// Default does nothing.
type Default struct{}

// Fill keeps the pins.
func (Default) Fill(_ context.Context, obj Object) (Filled, error) {
	return Filled{Filled: render.Filled{Pins: obj.Status.Resolved}, Running: obj.Status.Resolved}, nil
}

// Created returns no status.live.
func (Default) Created() *v1alpha1.Live { return nil }

// Found keeps the pins.
func (Default) Found(obj Object) (map[string]string, *v1alpha1.Live) { return obj.Status.Resolved, nil }

// FoundDeleting finds nothing.
func (Default) FoundDeleting(*stack.Stack) (map[string]string, *v1alpha1.Live) { return nil, nil }

// BlocksRepair blocks none.
func (Default) BlocksRepair(Object, *v1alpha1.ObjectStatus) string { return "" }

// Sync keeps status.live.
func (Default) Sync(_ context.Context, obj Object, _ bool) (*v1alpha1.Live, error) {
	return obj.Status.Live, nil
}

// Serve keeps status.live.
func (Default) Serve(_ context.Context, obj Served) Report { return Report{Live: obj.Status.Live} }

// Forget has nothing to drop.
func (Default) Forget(object.Key) {}
