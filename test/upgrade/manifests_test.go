//go:build upgrade

package upgrade

import (
	"fmt"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/test/world"
)

// The upgrade tests have the release create these objects. Here the new CRDs and operator meet them first.
func TestTheReleasedExamplesWorkOnANewInstall(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		w := world.New(t, world.EmptyCluster(), world.Args("--aws-rate=500"))
		if result := w.CLI("validate", "-f", release.path("examples")); result.ExitCode != 0 {
			t.Errorf("validate refuses them:\n%s%s", result.Stdout, result.Stderr)
		}
		var objects []*world.Object
		for _, path := range release.glob(t, "examples/*.yaml") {
			objects = append(objects, w.ApplyFile(path)...)
		}
		for _, object := range objects {
			if object.Get().GetAPIVersion() == world.APIVersion {
				object.WaitReady()
			}
		}
	})
}

func TestEveryReleasedKindKeepsItsNamesAndFields(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		var current []string
		for _, crd := range crdsOf(t, checkout(t)) {
			current = append(current, surfaceOf(crd)...)
		}
		for _, crd := range crdsOf(t, release) {
			for _, lost := range without(surfaceOf(crd), current) {
				t.Errorf("the CRDs no longer have: %s", lost)
			}
		}
	})
}

// surfaceOf lists what manifests and scripts use of a CRD. test/compat judges the limits on a model's values.
func surfaceOf(crd *apiextensionsv1.CustomResourceDefinition) []string {
	names := crd.Spec.Names
	var surface []string
	for _, name := range slices.Concat([]string{names.Kind, names.Singular}, names.ShortNames, names.Categories) {
		surface = append(surface, fmt.Sprintf("%s (%s) as %s", crd.Name, crd.Spec.Scope, name))
	}
	for _, version := range crd.Spec.Versions {
		surface = append(surface, fieldsOf(names.Kind+"/"+version.Name, version.Schema.OpenAPIV3Schema)...)
	}
	return surface
}

func fieldsOf(path string, schema *apiextensionsv1.JSONSchemaProps) []string {
	field := fmt.Sprintf("%s of type %q", path, schema.Type)
	if schema.Default != nil {
		field += fmt.Sprintf(" with the default %s", schema.Default.Raw)
	}
	fields := []string{field}
	for _, value := range schema.Enum {
		fields = append(fields, fmt.Sprintf("%s with the value %s", path, value.Raw))
	}
	for name, property := range schema.Properties {
		fields = append(fields, fieldsOf(path+"."+name, &property)...)
	}
	if schema.Items != nil {
		fields = append(fields, fieldsOf(path+"[]", schema.Items.Schema)...)
	}
	return fields
}
