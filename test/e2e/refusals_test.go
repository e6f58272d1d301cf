package e2e

import (
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestAnInvalidSpecIsRefusedAtApplyTime(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	for _, row := range []struct {
		name, kind, spec string
		want             []string
	}{
		{"minSize above maxSize", "EKSNodeGroup", "{autoScalingGroup: {minSize: 5, maxSize: 2}, " + leastNodeGroup + "}", []string{"minSize", "maxSize"}},
		{"minSize above the default maxSize", "EKSNodeGroup", "{autoScalingGroup: {minSize: 50}, " + leastNodeGroup + "}", []string{"minSize", "maxSize"}},
		{"no subnets", "EKSNodeGroup", "{}", []string{"subnets"}},
		{"a null spec where a field is required", "EKSNodeGroup", "null", []string{"subnets"}},
		{"an unknown field", "SQSQueue", "{delaySecs: 3}", []string{"unknown field", "delaySecs"}},
		{"an unknown field under stack", "SQSQueue", "{stack: {retain: true}}", []string{"unknown field", "retain"}},
		{"the wrong type", "SQSQueue", "{delaySeconds: soon}", []string{"delaySeconds", "integer"}},
		{"a number out of range", "SQSQueue", "{delaySeconds: 901}", []string{"delaySeconds", "900"}},
		{"an unknown deletion policy", "SQSQueue", "{stack: {deletionPolicy: Keep}}", []string{"deletionPolicy", "Retain"}},
	} {
		t.Run(row.name, func(t *testing.T) {
			manifest := "{apiVersion: " + world.APIVersion + ", kind: " + row.kind + ", metadata: {name: bad}, spec: " + row.spec + "}"
			result := w.For(t).TryKubectl("---\n"+manifest, "apply", "--dry-run=server", "-f", "-")
			if result.ExitCode == 0 {
				t.Fatalf("kubectl accepted %s", manifest)
			}
			wantPhrases(t, "the refusal", result.Stderr, row.want...)
		})
	}
}

func TestAnEditCannotMoveAnObjectToAnotherStack(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	named := w.Create("SQSQueue", "named", `stack: {name: orders, region: eu-west-1}`)
	plain := w.Create("SQSQueue", "plain", "")
	for _, row := range []struct {
		object *world.Object
		patch  string
	}{
		{named, `spec: {stack: {name: other}}`},
		{named, `spec: {stack: {region: us-west-2}}`},
		{named, `spec: {stack: {name: null}}`},
		{named, `spec: {stack: null}`},
		{named, `spec: null`},
		{plain, `spec: {stack: {name: other}}`},
	} {
		if err := row.object.TryPatch(row.patch); err == nil {
			t.Errorf("%s accepted %s", row.object, row.patch)
		}
	}
	named.Patch(`spec: {stack: {deletionPolicy: Retain}}`)
}
