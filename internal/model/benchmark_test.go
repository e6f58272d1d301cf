package model_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/template"
)

func loadBuiltin(b *testing.B) []*model.Model {
	b.Helper()
	files, _ := filepath.Glob("../../models/*.yaml")
	var all []*model.Model
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		m, err := parse.LoadTrusted(file, source)
		if err != nil {
			b.Fatal(err)
		}
		all = append(all, m)
	}
	return all
}

// exampleValues merges a model's example, with placeholders for its references and lookups.
func exampleValues(b *testing.B, m *model.Model, spec map[string]any) *model.Values {
	b.Helper()
	references, err := m.References(spec)
	if err != nil {
		b.Fatal(err)
	}
	var values []model.Value
	for _, r := range references {
		values = append(values, model.Value{Path: r.TargetPath, Text: "arn:aws:" + r.OutputRef.Name, Ref: true})
	}
	v, err := m.Merge(spec, values)
	if err != nil {
		b.Fatal(err)
	}
	filled := map[string]string{}
	for _, f := range m.Spec.Find(func(f *model.Field) bool { return f.Driver == model.DriverFills }) {
		filled[f.Path] = template.TextOf(f.Sample())
	}
	if v, err = v.With(filled); err != nil {
		b.Fatal(err)
	}
	return v
}

func renderMinimal(b *testing.B, m *model.Model, spec map[string]any) {
	b.Helper()
	v := exampleValues(b, m, spec)
	if _, err := m.Render(model.Input{Name: "demo", Namespace: "shop", ClusterName: "prod", Values: v}); err != nil {
		b.Fatal(err)
	}
	v.Fingerprint()
}

// BenchmarkLoad compiles all built-in models, and reports the heap that they keep once each has rendered.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		loadBuiltin(b)
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	before, all := heap(), loadBuiltin(b)
	for _, m := range all {
		renderMinimal(b, m, m.ExampleSpec())
	}
	b.ReportMetric(heap()-before, "MiB-kept")
	runtime.KeepAlive(all)
}

// BenchmarkRender does what one reconcile asks of the compiler, for each built-in kind.
func BenchmarkRender(b *testing.B) {
	for _, m := range loadBuiltin(b) {
		spec := m.ExampleSpec()
		b.Run(m.Kind, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				renderMinimal(b, m, spec)
			}
		})
	}
}
