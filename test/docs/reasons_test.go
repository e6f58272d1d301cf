// Package docs_test keeps the manual true: its tables complete, its links alive and its commands real.
package docs_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const root = "../../"

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(root + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// captures returns the first group of every match, sorted.
func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}

func TestTroubleshootingHasARowForEachReason(t *testing.T) {
	declared := captures(`(?m)^\tReason\w+ += "(\w+)"`, read(t, "pkg/apis/serviceoperator/v1alpha1/reasons.go"))
	documented := captures("(?m)^\\| `(\\w+)` \\| [^|]+ \\|", read(t, "docs/troubleshooting.md"))
	if diff := cmp.Diff(declared, slices.Compact(documented)); diff != "" || len(declared) == 0 {
		t.Errorf("of %d reasons, - lack a row and + do not exist:\n%s", len(declared), diff)
	}
}
