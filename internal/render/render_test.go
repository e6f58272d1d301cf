package render_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/render"
)

// configMaps answers for every name with one value under the key "value", and counts the reads.
type configMaps struct {
	render.Cluster
	value string
	reads int
}

func (c *configMaps) ConfigMap(context.Context, object.Key) (*corev1.ConfigMap, error) {
	c.reads++
	return &corev1.ConfigMap{Data: map[string]string{"value": c.value}}, nil
}

// queueSpec is an SQSQueue whose fields come from the ConfigMaps with those names.
func queueSpec(t *testing.T, fieldAndName ...string) *render.Spec {
	t.Helper()
	var entries []string
	for i := 0; i < len(fieldAndName); i += 2 {
		entries = append(entries, fmt.Sprintf(`{"targetPath": %q, "configMapKeyRef": {"name": %q, "key": "value"}}`, fieldAndName[i], fieldAndName[i+1]))
	}
	obj, err1 := object.Decode(fmt.Appendf(nil, `{"metadata": {"name": "orders"}, "spec": {"stack": {"valuesFrom": [%s]}}}`, strings.Join(entries, ",")))
	kinds, err2 := registry.New()
	m, err3 := kinds.Get("SQSQueue").Model()
	spec, err4 := render.Parse(obj, m.Model, "default")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestLiveAndPlaceholderInputsGiveOneTemplate(t *testing.T) {
	spec := queueSpec(t, "delaySeconds", "settings", "visibilityTimeout", "settings")
	build := func(source render.Source) *render.Output {
		resolved, err := render.Resolve(t.Context(), spec, source, "prod")
		if err != nil {
			t.Fatal(err)
		}
		output, err := resolved.Build(render.Filled{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return output
	}
	cluster, placeholders := &configMaps{value: "7"}, &render.Placeholders{}
	live := build(render.Live{Cluster: cluster})
	if live.Parameters["DelaySeconds"] != "7" || cluster.reads != 1 {
		t.Errorf("%d reads gave %v", cluster.reads, live.Parameters)
	}
	if build(placeholders).Body != live.Body || placeholders.Labels["delaySeconds"] != "<key value of ConfigMap/settings>" {
		t.Errorf("placeholders give another template, or the labels %v", placeholders.Labels)
	}
}

func TestFetchingStopsOnceTheInputsAreTooLarge(t *testing.T) {
	var fields []string
	for i := range 100 {
		fields = append(fields, "queueName", fmt.Sprint("large-", i))
	}
	cluster := &configMaps{value: strings.Repeat("x", 1<<20)}
	if _, err := render.Resolve(t.Context(), queueSpec(t, fields...), render.Live{Cluster: cluster}, "prod"); !errors.Is(err, limit.ErrSpec) || cluster.reads > 5 {
		t.Errorf("got %v after %d reads", err, cluster.reads)
	}
}
