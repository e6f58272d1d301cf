package generate

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

// step is a block of commands, and the block of output that may follow it.
var step = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

func TestTheTutorialWorksAsWritten(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.OwnCluster())
	dir, bin := t.TempDir(), t.TempDir()
	for name, path := range map[string]string{"aws-operator": must(world.Binary())(t), "kubectl": must(world.Tool("kubectl"))(t)} {
		if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	env := append(w.AWS.Env(), "PATH="+bin+":"+os.Getenv("PATH"), "KUBECONFIG="+w.Kubeconfig, "HOME="+t.TempDir())
	steps := step.FindAllStringSubmatch(string(read(t, w.Path("docs/your-own-kind.md"))), -1)
	if len(steps) < 5 {
		t.Fatalf("found only %d blocks of commands", len(steps))
	}
	for _, s := range steps {
		commands, shown := s[1], s[2]
		try := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), world.Patience)
			defer cancel()
			cmd := exec.CommandContext(ctx, "bash", "-euc", commands)
			cmd.Dir, cmd.Env = dir, env
			output, err := cmd.CombinedOutput()
			if refusal := strings.Contains(shown, "is invalid"); (err != nil) != refusal || !showsAs(string(output), shown) {
				return fmt.Errorf("%sended with %v and printed\n%s\nbut the page shows\n%s", commands, err, output, shown) //nolint:errorlint // It may be nil.
			}
			return nil
		}
		// The API server publishes a new schema in the background, sooner than a person can type.
		if strings.HasPrefix(commands, "kubectl explain") {
			w.Until("kubectl explain knows the kind", try)
		} else if err := try(); err != nil {
			t.Fatal(err)
		}
	}
	w.Eventually("the clean-up has removed the model", func() bool {
		return !strings.Contains(w.Kubectl("get", "modeldefinitions", "-o", "name"), "workqueues")
	})
}

// showsAs reports whether the output has the shown lines, in order. An ellipsis stands for any text.
func showsAs(output, shown string) bool {
	var expr strings.Builder
	for line := range strings.Lines(shown) {
		expr.WriteString("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), "…", ".*") + `$(?s:.*)`)
	}
	return regexp.MustCompile("(?m)" + expr.String()).MatchString(output)
}
