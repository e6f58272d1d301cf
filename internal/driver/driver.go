// Package driver is the interface to Go code that a kind needs beyond its stack. A model names its driver.
package driver

import (
	"context"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/render"
	"github.com/aws-operator/aws-operator/internal/schedule"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Driver is called only for an object whose inputs are resolved. It returns what status is to hold, and changes
// no argument. Embed Default, and write the methods that the kind needs.
type Driver interface {
	// Fill looks up what the spec leaves out, unless pins (status.resolved) has it already.
	Fill(ctx context.Context, obj Object, pins map[string]string) (render.Filled, error)
	// Created returns status.live for a stack that is about to be created.
	Created() *v1alpha1.Live
	// Found returns the pins and status.live for a stack that was found, not created, and has these parameters.
	Found(obj Object, parameters, pins map[string]string) (map[string]string, *v1alpha1.Live)
	// BlocksRepair says why drift must not be repaired now, or returns "".
	BlocksRepair(obj Object, live *v1alpha1.Live) string
	// Sync does what needs no stack update, and returns status.live, also with an error. It is not called
	// while the object is suspended or deleting, or its stack is another's.
	Sync(ctx context.Context, obj Object, status *v1alpha1.ObjectStatus, stackChanged bool) (*v1alpha1.Live, error)
	// Forget drops what is kept in memory of an object that is gone.
	Forget(object.Key)
}

// Object is what a driver is told of an object.
type Object struct {
	Key object.Key
	*render.Resolved
	// AWS reads the stack's account and region.
	AWS cloud.Reader
	// Writer is the only way to change anything there; ask for it just before each write. It fails unless fresh
	// reads show that the stack is the object's, and that the object has not changed.
	Writer func(context.Context) (*cloud.Client, error)
}

// Definition is a row of the table of drivers.
type Definition struct {
	model.DriverSpec
	// New makes the driver. wake asks for a reconcile of an object.
	New func(s *schedule.Scheduler, syncPeriod time.Duration, wake func(object.Key)) Driver
}

// Default does nothing.
type Default struct{}

// Fill keeps the pins.
func (Default) Fill(_ context.Context, _ Object, pins map[string]string) (render.Filled, error) {
	return render.Filled{Pins: pins}, nil
}

// Created returns no status.live.
func (Default) Created() *v1alpha1.Live { return nil }

// Found keeps the pins.
func (Default) Found(_ Object, _, pins map[string]string) (map[string]string, *v1alpha1.Live) {
	return pins, nil
}

// BlocksRepair blocks none.
func (Default) BlocksRepair(Object, *v1alpha1.Live) string { return "" }

// Sync keeps status.live.
func (Default) Sync(_ context.Context, _ Object, status *v1alpha1.ObjectStatus, _ bool) (*v1alpha1.Live, error) {
	return status.Live, nil
}

// Forget has nothing to drop.
func (Default) Forget(object.Key) {}
