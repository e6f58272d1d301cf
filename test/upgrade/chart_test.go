//go:build upgrade

package upgrade

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/test/world"
)

var valueFiles = []string{"testdata/least-values.yaml", "testdata/every-value.yaml", "testdata/other-values.yaml"}

// free matches the leaves that no value sets and a new chart may change: its version, the dashboard and the alerts.
var free = regexp.MustCompile(`\.labels\.(helm\.sh/chart|app\.kubernetes\.io/version)=|^ConfigMap/[^.]*\.data\.|^PrometheusRule/[^.]*\.spec\.`)

// render returns the leaves of each object that a version's chart makes, by Kind/name.
func render(t *testing.T, version tree, valueFiles ...string) map[string][]string {
	t.Helper()
	objects := map[string][]string{}
	text := helm(t, os.DevNull, "template", home, version.chart(), "--kube-version=1.33.0", "--values="+strings.Join(valueFiles, ","))
	for document := range strings.SplitSeq(text, "\n---\n") {
		var u unstructured.Unstructured
		must(t, yaml.Unmarshal([]byte(document), &u.Object))
		if u.Object != nil {
			key := u.GetKind() + "/" + u.GetName()
			objects[key] = slices.DeleteFunc(leaves(key, u.Object), free.MatchString)
		}
	}
	return objects
}

func TestTheReleasedChartValuesHaveTheSameEffect(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		defaults := render(t, release, valueFiles[0])
		for _, values := range valueFiles {
			released := render(t, release, values)
			// Users keep only their own values, or an edited copy of the whole values.yaml.
			for _, files := range [][]string{{values}, {release.chart() + "/values.yaml", values}} {
				current := render(t, checkout(t), files...)
				for key, want := range released {
					if current[key] == nil {
						t.Errorf("with %v the chart no longer makes %s", files, key)
					} else if lost := without(want, current[key]); len(lost) > 0 {
						t.Errorf("with %v the chart no longer gives:\n%s", files, strings.Join(lost, "\n"))
					}
				}
				for key := range current {
					if defaults[key] != nil && released[key] == nil {
						t.Errorf("with %v the chart makes %s, which those values turned off", files, key)
					}
				}
			}
		}
	})
}

// valueSchema is the part of values.schema.json that names the values.
type valueSchema struct {
	Properties map[string]valueSchema `json:"properties"`
}

// unset lists the values of the schema that none of the documents sets.
func (s valueSchema) unset(documents []map[string]any, path ...string) []string {
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		path := append(slices.Clip(path), name)
		if !slices.ContainsFunc(documents, func(document map[string]any) bool {
			_, found, _ := unstructured.NestedFieldNoCopy(document, path...)
			return found
		}) {
			missing = append(missing, strings.Join(path, "."))
		}
		missing = append(missing, s.Properties[name].unset(documents, path...)...)
	}
	return missing
}

func TestTheValueFilesSetEveryReleasedValue(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		var schema valueSchema
		must(t, yaml.Unmarshal([]byte(read(t, release.chart()+"/values.schema.json")), &schema))
		documents := make([]map[string]any, len(valueFiles))
		for i, path := range valueFiles {
			must(t, yaml.Unmarshal([]byte(read(t, path)), &documents[i]))
		}
		if missing := schema.unset(documents); len(missing) > 0 || len(schema.Properties) == 0 {
			t.Errorf("of the release's %d top-level values, testdata does not set %v", len(schema.Properties), missing)
		}
	})
}

// installChart is install with the release's chart.
func installChart(t *testing.T, release tree) *installation {
	t.Helper()
	in := emptyCluster(t)
	helm(t, in.Kubeconfig, "install", home, release.chart(), "--create-namespace", "--set=operator.clusterName="+world.ClusterName)
	in.released = in.runPod(release)
	in.waitForQueues(in.released, 1)
	return in
}

func TestHelmUpgradesTheReleasedChart(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		in := installChart(t, release)
		queue := in.Create("SQSQueue", "orders", "")
		queue.WaitReady()

		// The first gives the new templates the release's defaults and none of their own; the second is the documented way.
		for _, reuse := range []string{"--reuse-values", "--reset-then-reuse-values"} {
			helm(t, in.Kubeconfig, "upgrade", home, checkout(t).chart(), reuse, "--set=image.tag=new")
		}
		in.upgrade()
		in.reconcile(queue)
		in.wantNoMutations()
		queue.Patch(`spec: {delaySeconds: 2}`)
		in.waitForProperty(queue, "SQSQueue", "DelaySeconds", "2")
	})
}

func TestAnUpgradeThatSetsAGuardrailSaysHowToGetItsCRD(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		in := installChart(t, release)
		table := in.Create("DynamoDB", "orders", "{hashAttribute: {name: id}}")
		table.WaitReady()

		upgrade := []string{
			"upgrade", home, checkout(t).chart(), "--reset-then-reuse-values",
			"--set=guardrail.protectDeletion=Stateful,guardrail.minimumApproval=Destructive,approval.restricted=true",
		}
		if _, err := os.Stat(release.chart() + "/crds/guardrail.yaml"); err != nil {
			refusal, err := helmCommand(t, in.Kubeconfig, upgrade...).CombinedOutput()
			advice := regexp.MustCompile(`kubectl (create -f \S+)`).FindSubmatch(refusal)
			if err == nil || advice == nil {
				t.Fatalf("without the CRD, the upgrade gave %v:\n%s", err, refusal)
			}
			in.Kubectl(strings.Fields(string(advice[1]))...)
			in.Kubectl("wait", "--for=condition=Established", "--timeout=2m", "crd/guardrails.service-operator.aws")
		}
		helm(t, in.Kubeconfig, upgrade...)
		in.upgrade()
		table.Delete()
		table.WaitReason("AwaitingApproval")
		in.wantNoMutations()
	})
}
