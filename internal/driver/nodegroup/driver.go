// Package nodegroup is what EKSNodeGroup needs beyond its stack: looking up what the user left out, and owning
// the group's size, which must stay out of the template.
package nodegroup

import (
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/schedule"
)

// Definition is the driver's row in the table.
var Definition = driver.Definition{New: newDriver, DriverSpec: model.DriverSpec{
	Name:   "nodeGroup",
	Fields: map[string]model.Type{pathDesired: model.Integer},
	Columns: []apiextensionsv1.CustomResourceColumnDefinition{
		{Name: "Desired", Type: "integer", JSONPath: ".status.live.desiredCapacity"},
		{Name: "InService", Type: "integer", JSONPath: ".status.live.inService"},
	},
	Scale: &apiextensionsv1.CustomResourceSubresourceScale{SpecReplicasPath: ".spec." + pathDesired, StatusReplicasPath: ".status.live.inService"},
}}

type nodeGroups struct{ *monitor }

func newDriver(s *schedule.Scheduler, syncPeriod time.Duration, wake func(object.Key)) driver.Driver {
	m := &monitor{changed: wake, period: min(s.TimeScale.Of(time.Minute), syncPeriod), groups: map[object.Key]*tracked{}}
	// Each account reads on its own, so that one's outage holds up no other.
	m.readers = schedule.NewQueue(s, schedule.Options[cloud.Reader]{Run: m.read})
	return nodeGroups{m}
}
