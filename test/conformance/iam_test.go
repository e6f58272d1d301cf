//go:build conformance

package conformance

import (
	"os"
	"testing"
)

func TestCfnLintPassesTheIAMTemplateInThreePartitions(t *testing.T) {
	t.Parallel()
	body, err := os.ReadFile("../../configs/iam.yaml")
	if err != nil {
		t.Fatal(err)
	}
	lint(t, map[string]string{"iam": string(body)}, "--regions", "us-east-1", "cn-north-1", "us-gov-west-1")
}
