package parse

import (
	"maps"
	"slices"

	"github.com/aws-operator/aws-operator/internal/driver/drivers"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

func findDriver(p *problems, m *model.Model, line int) model.DriverSpec {
	driver, known := drivers.ByName[m.Driver]
	if !known {
		p.add(line, template.Suggest(m.Driver, slices.Sorted(maps.Keys(drivers.ByName))), "there is no driver %q", m.Driver)
	}
	for _, path := range slices.Sorted(maps.Keys(driver.Fields)) {
		if f := m.Field(path); f == nil || f.Type != driver.Fields[path] {
			p.add(line, "add the field, or remove the driver", "the driver needs the %s field %s", driver.Fields[path], path)
		}
	}
	return driver.DriverSpec
}
