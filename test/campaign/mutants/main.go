// Command mutants shows that the fault campaign can fail. It removes one rule of the protocol at a time, runs the
// campaign, and prints what caught each removal. Run it from the repository's root; arguments name the removals to try.
//
// The work tree stays as it is. Patched copies reach the compiler through an overlay, and hold every removal
// behind a switch, so that one build serves all.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const switchFile = `package %s

import "os"

var removal = os.Getenv("REMOVAL")

func removed(id string) bool { return removal == id }
`

// trial is one way to run the campaign.
type trial struct {
	name string
	args []string
}

// trials go from harm that a user would notice to a mere breach of form.
var trials = []trial{
	{"corners", []string{"-test.run=Corners", "-outcomes-only"}},
	{"random", []string{"-test.run=Random", "-outcomes-only"}},
	{"every point", []string{"-test.run=EveryPoint", "-outcomes-only"}},
	{"form", []string{"-test.run=Corners|EveryPoint"}},
}

func main() {
	buildOnly := flag.Bool("build-only", false, "only check that every removal still fits the code and compiles")
	flag.Parse()
	if err := run(flag.Args(), *buildOnly); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func run(only []string, buildOnly bool) error {
	dir, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary, err := build(dir)
	if err != nil || buildOnly {
		return err
	}
	if caught, err := try(binary, ""); err != nil || caught != "" {
		return errors.Join(err, fmt.Errorf("the campaign must pass with nothing removed: %s", caught))
	}
	var surprises []error
	for _, r := range removals {
		if len(only) > 0 && !slices.Contains(only, r.id) {
			continue
		}
		caught, err := try(binary, r.id)
		if err != nil {
			return err
		}
		if (caught == "") != (r.escapes != "") {
			surprises = append(surprises, fmt.Errorf("removal %s did not end as removals.go says", r.id))
		}
		if caught == "" {
			caught = "NOT CAUGHT: " + r.escapes
		}
		fmt.Printf("%-3s %-58s %s\n", r.id, r.rule, caught)
	}
	return errors.Join(surprises...)
}

// patched returns the text of each file that the overlay replaces or adds.
func patched(root string, removals []removal) (map[string]string, error) {
	files := map[string]string{}
	for _, r := range removals {
		for _, p := range r.patches {
			path := filepath.Join(root, "internal", p.file)
			if files[path] == "" {
				source, err := os.ReadFile(path)
				if err != nil {
					return nil, err
				}
				files[path] = string(source)
			}
			if n := strings.Count(files[path], p.old); n != 1 {
				return nil, fmt.Errorf("removal %s expects %q once in internal/%s, not %d times; update removals.go", r.id, p.old, p.file, n)
			}
			text := strings.NewReplacer("GONE", fmt.Sprintf("removed(%q)", r.id), "$0", p.old).Replace(p.new)
			files[path] = strings.Replace(files[path], p.old, text, 1)
			files[filepath.Join(filepath.Dir(path), "removed.go")] = fmt.Sprintf(switchFile, filepath.Base(filepath.Dir(path)))
		}
	}
	return files, nil
}

func build(dir string) (binary string, err error) {
	files, err := patched(".", removals)
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for path, text := range files {
		replace[path] = filepath.Join(dir, strings.ReplaceAll(filepath.ToSlash(path), "/", "-"))
		if err := os.WriteFile(replace[path], []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	binary, overlayPath := filepath.Join(dir, "campaign.test"), filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(overlayPath, overlay, 0o600); err != nil {
		return "", err
	}
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", overlayPath, "-o", binary, "./test/campaign").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the patched copies: %w\n%s", err, out)
	}
	return binary, nil
}

var broken = regexp.MustCompile(`broken: ([^:]+):`)

// try returns the trial that failed and the promise that was broken; nothing if all passed.
func try(binary, id string) (string, error) {
	for _, t := range trials {
		cmd := exec.Command(binary, append(t.args, "-test.failfast", "-rapid.shrinktime=0")...)
		cmd.Env = append(os.Environ(), "REMOVAL="+id)
		out, err := cmd.CombinedOutput()
		if match := broken.FindSubmatch(out); match != nil {
			return fmt.Sprintf("%s: %s", t.name, match[1]), nil
		}
		if err != nil {
			// A patch that merely crashes the program proves nothing about the checks.
			return "", fmt.Errorf("removal %q failed without breaking a promise: %w\n%s", id, err, out)
		}
	}
	return "", nil
}
