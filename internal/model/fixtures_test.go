package model

import (
	"maps"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/aws-operator/aws-operator/internal/template"
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustLoad(t testing.TB, text string) *Model {
	t.Helper()
	m, err := Load("m.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var loaded sync.Map

func loadFile(t testing.TB, path string) *Model {
	t.Helper()
	cached, _ := loaded.Load(path)
	m, ok := cached.(*Model)
	if !ok {
		m = mustLoad(t, readFile(t, path))
		loaded.Store(path, m)
	}
	return m
}

func widget(t testing.TB) *Model { return loadFile(t, "testdata/widgets.yaml") }

func stackKind(t testing.TB) *Model { return loadFile(t, "../../models/stacks.yaml") }

// small returns a model with fields on line 6, the properties of its one resource on line 11, and more from line 12.
func small(fields, properties string, more ...string) string {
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

func tree(t testing.TB, text string) *template.Node {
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

// object parses the inside of a flow mapping.
func object(t testing.TB, text string) map[string]any {
	t.Helper()
	value, _ := tree(t, "{"+text+"}").Value().(map[string]any)
	return value
}

// widgetSpec returns the least spec of a Widget with more fields set.
func widgetSpec(t testing.TB, more string) map[string]any {
	t.Helper()
	spec := object(t, "network: {subnets: subnet-a, port: 80}, image: ami-1")
	maps.Copy(spec, object(t, more))
	return spec
}

func renderSpec(m *Model, spec map[string]any, override string, values ...Value) (*Rendered, error) {
	v, err := m.Merge(spec, values)
	if err != nil {
		return nil, err
	}
	return m.Render(Input{Name: "demo", Namespace: "shop", ClusterName: "prod", Values: v, Override: override})
}

func mustRender(t testing.TB, m *Model, spec map[string]any, values ...Value) *Rendered {
	t.Helper()
	r, err := renderSpec(m, spec, "", values...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// wantError checks that err holds want, or is nil if want is empty.
func wantError(t testing.TB, what string, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("%s:\n got: %v\nwant: %s", what, err, want)
	}
}

func wantTree(t testing.TB, what string, got *template.Node, want string) {
	t.Helper()
	if wanted := tree(t, want).JSON(); got.JSON() != wanted {
		t.Errorf("%s:\n got: %s\nwant: %s", what, got.JSON(), wanted)
	}
}
