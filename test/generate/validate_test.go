package generate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/cli/offline"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestValidateAgreesWithKubectlAndTheAPIServer(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.NoOperator())
	for _, tc := range []struct {
		name, kind, rest string
		valid            bool
	}{
		{"no spec", "SQSQueue", "", true},
		{"a null spec", "SQSQueue", "spec:", true},
		{"a null field", "SQSQueue", "spec: {delaySeconds: null}", true},
		{"a status left over from an export", "SQSQueue", "status: {stackID: old}", true},
		{"yes for true", "SQSQueue", "spec: {fifoQueue: yes}", true},
		{"an octal number within the bound", "SQSQueue", "spec: {delaySeconds: 01000}", true},
		{"a whole number with a point", "SQSQueue", "spec: {delaySeconds: 5.0}", true},
		{"a date for a string", "SQSQueue", "spec: {stack: {tags: {since: 2026-01-01}}}", true},
		{"anchors and merges", "DynamoDB", "spec: {hashAttribute: &key {name: a, type: B}, rangeAttribute: {<<: *key, name: b}}", true},
		{"a list as a string", "EKSNodeGroup", "spec: {networking: {subnets: 'subnet-1, subnet-2'}}", true},
		{"a required field from valuesFrom", "EKSNodeGroup",
			"spec: {stack: {valuesFrom: [{targetPath: networking.subnets, configMapKeyRef: {name: net, key: subnets}}]}}", true},
		{"N for a string", "DynamoDB", "spec: {hashAttribute: {name: id, type: N}}", false},
		{"a quoted number", "SQSQueue", "spec: {delaySeconds: '5'}", false},
		{"a number out of bounds", "SQSQueue", "spec: {delaySeconds: 1000}", false},
		{"an unknown field", "SQSQueue", "spec: {delay: 5}", false},
		{"an unknown field at the top", "SQSQueue", "specs: {}", false},
		{"a missing field", "EKSNodeGroup", "", false},
		{"a broken rule", "EKSNodeGroup", "spec: {networking: {subnets: [subnet-1]}, autoScalingGroup: {minSize: 9, maxSize: 2}}", false},
		{"a dynamic reference", "DynamoDB", "spec: {hashAttribute: {name: '{{resolve:ssm:a}}'}}", false},
		{"a reserved tag", "SQSQueue", "spec: {stack: {tags: {ClusterName: other}}}", false},
		{"an item twice", "Stack", "spec: {templateURL: 'https://example.com/t', capabilities: [CAPABILITY_IAM, CAPABILITY_IAM]}", false},
	} {
		manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: sample}\n%s\n", world.APIVersion, tc.kind, tc.rest)
		var report strings.Builder
		err := offline.Validate(offline.Options{
			Paths: []string{offline.Stdin}, Namespace: w.Namespace, ClusterName: world.ClusterName,
			Stdin: strings.NewReader(manifest), Stdout: &report, Stderr: &report,
		})
		server := w.TryKubectl(manifest, "create", "--dry-run=server", "-f", "-")
		if (err == nil) != tc.valid || (server.ExitCode == 0) != tc.valid {
			t.Errorf("%s: want valid=%v\nvalidate: %skubectl: %s%s", tc.name, tc.valid, &report, server.Stdout, server.Stderr)
		}
	}
}
