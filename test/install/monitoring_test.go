package install

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

const monitored = named + "metrics: {serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}, dashboard: {enabled: true}}\n"

// queries returns the expressions of the rendered alerts and dashboard.
func queries(t *testing.T) []string {
	t.Helper()
	objects := render(t, monitored)
	var found []string
	var rules struct {
		Spec struct {
			Groups []struct {
				Rules []struct{ Alert, Expr string }
			}
		}
	}
	text, err := json.Marshal(objects["PrometheusRule/aws-operator"])
	must(t, err)
	must(t, json.Unmarshal(text, &rules))
	for _, rule := range rules.Spec.Groups[0].Rules {
		wantDocumented(t, "operations.md", rule.Alert)
		found = append(found, rule.Expr)
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(typed[corev1.ConfigMap](t, objects, "ConfigMap/aws-operator-dashboard").Data["aws-operator.json"]), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			found = append(found, target.Expr)
		}
	}
	return found
}

func TestAlertsAndDashboardAskOnlyForWhatARunningOperatorExposes(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.Args("--leader-elect", "--log-format=json"))
	w.Operator.WaitLog("Reading stack events")
	w.AWS.FailCalls(sandbox.CallFault{Action: "DescribeStacks", Effect: sandbox.Throttle, Times: 1})
	table := w.Create("DynamoDB", "private-name", "{hashAttribute: {name: id}}")
	table.WaitReady()
	table.Patch("spec: {tableName: another}")
	table.WaitReason("AwaitingApproval")
	w.Eventually("the plan to be counted as the alert expects", func() bool {
		return w.Operator.Metric("aws_operator_objects", `condition="Ready"`, `reason="AwaitingApproval"`) == 1
	})

	// The cluster is shared, so the Guardrail matches no namespace.
	w.Kubectl("apply", "--server-side", "-f", "charts/aws-operator/crds/guardrail.yaml")
	w.Until("the Guardrail to be accepted", func() error {
		_, err := w.TryApply("{kind: Guardrail, metadata: {name: unused}, spec: {namespaceSelector: {matchLabels: {matches: nothing}}}}")
		return err
	})
	w.Eventually("the Guardrail to have series", func() bool { return strings.Contains(w.Operator.Metrics(), `guardrail="unused"`) })

	exposed := w.Operator.Metrics()
	metricName := regexp.MustCompile(`\b(aws_operator|leader_election|process)_\w+`)
	labelNames := regexp.MustCompile(`by \(([^)]*)\)|(\w+)(?:=|!=|=~)"`)
	for _, query := range queries(t) {
		series := "namespace= job=" // Prometheus adds these.
		for _, name := range metricName.FindAllString(query, -1) {
			line := regexp.MustCompile(`(?m)^` + name + `[{ ].*`).FindString(exposed)
			if series += line; line == "" {
				t.Errorf("the operator does not expose %s, which this asks for: %s", name, query)
			}
		}
		for _, match := range labelNames.FindAllStringSubmatch(query, -1) {
			for label := range strings.SplitSeq(match[1]+match[2], ", ") {
				if !strings.Contains(series, label+"=") {
					t.Errorf("no series has the label %s, which this asks for: %s", label, query)
				}
			}
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (aws_operator_\w+)`).FindAllStringSubmatch(exposed, -1) {
		wantDocumented(t, "operations.md", match[1])
	}
	if strings.Contains(exposed, table.Name) {
		t.Error("a metric names an object")
	}
	for line := range strings.Lines(w.Operator.Log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("this line of the log is not JSON: %s", line)
		}
	}
}

func TestTheServiceMonitorReachesEachShardThroughAServiceOfItsOwn(t *testing.T) {
	t.Parallel()
	objects := render(t, monitored+"shards: [blue]")
	monitor, _, err := unstructured.NestedStringMap(objects["ServiceMonitor/aws-operator"].Object, "spec", "selector", "matchLabels")
	must(t, err)
	pod := labels.Set(deploymentOf(t, objects).Spec.Template.Labels)
	for name, selectsPod := range map[string]bool{"aws-operator": true, "aws-operator-blue": false} {
		service := typed[corev1.Service](t, objects, "Service/"+name)
		if len(monitor) == 0 || !labels.SelectorFromSet(monitor).Matches(labels.Set(service.Labels)) {
			t.Errorf("the monitor's selector %v misses the Service %s", monitor, name)
		}
		if got := labels.SelectorFromSet(service.Spec.Selector).Matches(pod); got != selectsPod {
			t.Errorf("the Service %s selects the unsharded pod: %t", name, got)
		}
	}
}
