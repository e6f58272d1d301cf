package docs_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestMain(m *testing.M) { os.Exit(world.Main(m)) }

// commands returns the lines of a page's shell blocks, and its inline code.
func commands(text string) []string {
	var lines []string
	for _, block := range fenced.FindAllStringSubmatch(text, -1) {
		if slices.Contains([]string{"sh", "bash", "console"}, block[1]) {
			lines = append(lines, strings.Split(strings.ReplaceAll(block[2], "\\\n", " "), "\n")...)
		}
	}
	lines = append(lines, inlineCode.FindAllString(fenced.ReplaceAllString(text, ""), -1)...)
	for i, line := range lines {
		line, _, _ = strings.Cut(line, " #")
		lines[i] = strings.TrimPrefix(strings.Trim(line, "` "), "$ ")
	}
	return lines
}

func operator(t *testing.T, stdin string, args ...string) (string, error) {
	t.Helper()
	binary, err := world.Binary()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestEveryCommandHasItsSubcommandAndFlags(t *testing.T) {
	invocation := regexp.MustCompile(`^(?:bin/)?aws-operator ([a-z]+)([^|;&]*)`)
	helps := map[string]string{}
	for _, page := range pages(t) {
		for _, line := range commands(read(t, page)) {
			match := invocation.FindStringSubmatch(line)
			if match == nil {
				continue
			}
			if _, asked := helps[match[1]]; !asked {
				var err error
				if helps[match[1]], err = operator(t, "", match[1], "--help"); err != nil {
					t.Errorf("%s: %s: %s", page, line, helps[match[1]])
				}
			}
			for _, flag := range captures(`[ \[](--?[a-z][a-z0-9-]*)`, match[2]) {
				if !regexp.MustCompile(` ` + flag + `[ ,\n]`).MatchString(helps[match[1]]) {
					t.Errorf("%s: %s: there is no flag %s", page, line, flag)
				}
			}
		}
	}
	if len(helps) < 5 {
		t.Errorf("found only %d subcommands in the manual", len(helps))
	}
}

func TestEveryMakeTargetAndFileExists(t *testing.T) {
	targets := captures(`(?m)^([a-z][a-z0-9-]*):`, read(t, "Makefile"))
	for _, page := range pages(t) {
		for _, line := range commands(read(t, page)) {
			for _, target := range captures(`^make ([a-z][a-z0-9-]*)`, line) {
				if !slices.Contains(targets, target) {
					t.Errorf("%s: there is no target for `make %s`", page, target)
				}
			}
			for _, file := range captures(`(?:^|[ =])(?:\./|file://)?((?:examples|charts|configs|internal|hack|test|pkg|cmd)/[\w./-]*\w)`, line) {
				if _, err := os.Stat(root + file); err != nil {
					t.Errorf("%s: %s does not exist", page, file)
				}
			}
		}
	}
}

func TestEveryManifestIsValid(t *testing.T) {
	checked := 0
	for _, page := range pages(t) {
		// The tutorial's manifests need the model that its commands make; its own test runs them.
		if page == "docs/your-own-kind.md" {
			continue
		}
		for _, block := range fenced.FindAllStringSubmatch(read(t, page), -1) {
			if block[1] == "yaml" && strings.Contains(block[2], "apiVersion: service-operator.aws/") {
				checked++
				if out, err := operator(t, block[2], "validate", "-f", "-"); err != nil {
					t.Errorf("%s: %s", page, out)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no manifest in the manual")
	}
}
