//go:build upgrade

package upgrade

import (
	"path/filepath"
	"strings"
	"testing"
)

// exportAPI writes what a version's pkg/ exports to a file, and returns its path.
func exportAPI(t *testing.T, version tree) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "api")
	cmd := tool(t, "apidiff", "-m", "-w", path, "./pkg")
	cmd.Dir = version.dir
	output(t, cmd)
	return path
}

func TestProgramsWrittenForTheReleasedGoAPIStillCompile(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release tree) {
		report := output(t, tool(t, "apidiff", "-m", "-incompatible", exportAPI(t, release), exportAPI(t, checkout(t))))
		for change := range strings.Lines(report) {
			// As in client-go, each new kind adds a method to the generated interfaces, which only the generator implements.
			if !strings.HasPrefix(change, "- ./pkg/client/") || !strings.HasSuffix(change, ": added\n") {
				t.Errorf("incompatible: %s", strings.Trim(change, "- \n"))
			}
		}
	})
}
