package parse

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// NodeGroup describes the driver of self-managed node groups.
var NodeGroup = model.DriverSpec{
	Name:   "nodeGroup",
	Fields: map[string]model.Type{"autoScalingGroup.desiredCapacity": model.Integer},
	Columns: []apiextensionsv1.CustomResourceColumnDefinition{
		{Name: "Desired", Type: "integer", JSONPath: ".status.live.desiredCapacity"},
		{Name: "InService", Type: "integer", JSONPath: ".status.live.inService"},
	},
	Scale: &apiextensionsv1.CustomResourceSubresourceScale{
		SpecReplicasPath: ".spec.autoScalingGroup.desiredCapacity", StatusReplicasPath: ".status.live.inService",
	},
}

// drivers has a row for each driver that a model may name.
var drivers = map[string]model.DriverSpec{
	NodeGroup.Name: NodeGroup,
}

func findDriver(p *problems, m *model.Model, line int) model.DriverSpec {
	driver, known := drivers[m.Driver]
	if !known {
		p.add(line, template.Suggest(m.Driver, slices.Sorted(maps.Keys(drivers))), "there is no driver %q", m.Driver)
	}
	for _, path := range slices.Sorted(maps.Keys(driver.Fields)) {
		if f := m.Field(path); f == nil || f.Type != driver.Fields[path] {
			p.add(line, "add the field, or remove the driver", "the driver needs the %s field %s", driver.Fields[path], path)
		}
	}
	return driver
}
