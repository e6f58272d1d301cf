package crd

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func propertyPaths(s props, prefix string) []string {
	paths := []string{prefix + " " + s.Type}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		paths = append(paths, propertyPaths(s.Properties[name], prefix+"."+name)...)
	}
	if s.Items != nil {
		paths = append(paths, propertyPaths(*s.Items.Schema, prefix+"[]")...)
	}
	return paths
}

func TestTheStackSchemaFollowsStackOptions(t *testing.T) {
	// One Go type serves both kinds of key.
	want := slices.DeleteFunc(propertyPaths(schemaOf(reflect.TypeFor[v1alpha1.StackOptions]()), ""), func(path string) bool {
		return path == ".valuesFrom[].configMapKeyRef.generate boolean"
	})
	if diff := cmp.Diff(want, propertyPaths(stackSchema(&model.Model{Passthrough: true}), "")); diff != "" {
		t.Error(diff)
	}
}
