// Package modeltest holds what the tests of internal/model and its subpackages share.
package modeltest

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/models"
)

// WidgetSource is a model that uses every keyword.
//
//go:embed testdata/widgets.yaml
var WidgetSource string

var widget = sync.OnceValues(func() (*model.Model, error) { return parse.Load("m.yaml", []byte(WidgetSource)) })

// Widget returns WidgetSource compiled.
func Widget(t testing.TB) *model.Model {
	t.Helper()
	m, err := widget()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// StackKind returns the model of the built-in kind Stack.
func StackKind(t testing.TB) *model.Model {
	t.Helper()
	all, err := models.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	return all[slices.IndexFunc(all, func(m *model.Model) bool { return m.Passthrough })]
}

// MustLoad compiles a model as the file m.yaml.
func MustLoad(t testing.TB, text string) *model.Model {
	t.Helper()
	m, err := parse.Load("m.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// Small returns a model with fields on line 6, the properties of its one resource on line 11, and more from line 12.
func Small(fields, properties string, more ...string) string {
	return `apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata: {name: things}
spec:
  kind: Thing
  fields: {` + fields + `}
  template: |
    Resources:
      R:
        Type: Test::Thing::R
        Properties: {` + properties + "}\n" + strings.Join(more, "\n")
}

// Tree parses YAML or JSON.
func Tree(t testing.TB, text string) *template.Node {
	t.Helper()
	docs, err := template.Read("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	n, err := template.Convert("test", docs[0])
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// Object parses the inside of a flow mapping.
func Object(t testing.TB, text string) map[string]any {
	t.Helper()
	value, _ := Tree(t, "{"+text+"}").Value().(map[string]any)
	return value
}

// WidgetSpec returns the minimal spec of a Widget with more fields set.
func WidgetSpec(t testing.TB, more string) map[string]any {
	t.Helper()
	spec := Object(t, "network: {subnets: subnet-a, port: 80}, image: ami-1")
	maps.Copy(spec, Object(t, more))
	return spec
}

// RenderSpec merges and renders the object shop/demo.
func RenderSpec(m *model.Model, spec map[string]any, override string, values ...model.Value) (*model.Rendered, error) {
	v, err := m.Merge(spec, values)
	if err != nil {
		return nil, err
	}
	return m.Render(model.Input{Name: "demo", Namespace: "shop", ClusterName: "prod", Values: v, Override: override})
}

// MustRender is RenderSpec for a spec that must be valid.
func MustRender(t testing.TB, m *model.Model, spec map[string]any, values ...model.Value) *model.Rendered {
	t.Helper()
	r, err := RenderSpec(m, spec, "", values...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// WantError checks that err holds want, or is nil if want is empty.
func WantError(t testing.TB, what string, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("%s:\n got: %v\nwant: %s", what, err, want)
	}
}

// WantTree compares a node with YAML.
func WantTree(t testing.TB, what string, got *template.Node, want string) {
	t.Helper()
	if wanted := Tree(t, want).JSON(); got.JSON() != wanted {
		t.Errorf("%s:\n got: %s\nwant: %s", what, got.JSON(), wanted)
	}
}
