//go:build upgrade

package upgrade

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestMain(m *testing.M) { os.Exit(world.Main(m)) }

// tree is the source of one version of the project, with its operator built.
type tree struct{ dir, binary string }

func (v tree) path(name string) string { return filepath.Join(v.dir, name) }

func (v tree) chart() string { return v.path("charts/aws-operator") }

// glob returns the files that match a pattern, of which there must be some.
func (v tree) glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(v.path(pattern))
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", v.path(pattern))
	}
	return paths
}

// checkout is the version under test.
func checkout(t *testing.T) tree {
	t.Helper()
	dir, err := world.Root()
	must(t, err)
	binary, err := world.Binary()
	must(t, err)
	return tree{dir, binary}
}

// forEachRelease runs a test, in parallel with the others, once for each commit in releases.txt.
func forEachRelease(t *testing.T, test func(t *testing.T, release tree)) {
	t.Parallel()
	var commits []string
	for line := range strings.Lines(read(t, "releases.txt")) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			commits = append(commits, line)
		}
	}
	if len(commits) == 0 {
		t.Fatal("releases.txt lists no commit")
	}
	for _, commit := range commits {
		t.Run(commit[:min(7, len(commit))], func(t *testing.T) {
			t.Parallel()
			dir := checkout(t).path(".tools/released/" + commit)
			if _, err := os.Stat(dir); err != nil {
				t.Fatalf("the release is not built; run `make test-upgrade`: %v", err)
			}
			test(t, tree{dir, filepath.Join(dir, "bin", "aws-operator")})
		})
	}
}

// output runs a program that must succeed, and returns what it printed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := world.Tool(name)
	must(t, err)
	return exec.CommandContext(t.Context(), path, args...)
}

// helm runs the real Helm with none of the user's settings.
func helm(t *testing.T, kubeconfig string, args ...string) string {
	t.Helper()
	return output(t, helmCommand(t, kubeconfig, args...))
}

func helmCommand(t *testing.T, kubeconfig string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := tool(t, "helm", append(args, "--namespace="+home)...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig}
	return cmd
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
