package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The real removals are tried by `make check-mutants`, so that a rename in the operator does not fail `make test`.
func TestAPatchMustFitExactlyOnce(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "internal", "a", "b", "c.go")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("if checked { twice(); twice() }"), 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := patched(root, []removal{{id: "1", patches: in("a/b/c.go", "checked", "$0 || GONE")}})
	if want := `if checked || removed("1") {`; err != nil || !strings.HasPrefix(files[path], want) {
		t.Errorf("got %q, %v; want it to start with %q", files[path], err, want)
	}
	if got := files[filepath.Join(filepath.Dir(path), "removed.go")]; !strings.HasPrefix(got, "package b\n") {
		t.Errorf("the switch is declared in %q", got)
	}
	for _, old := range []string{"renamed", "twice()"} {
		if _, err := patched(root, []removal{{id: "2", patches: in("a/b/c.go", old, "")}}); err == nil || !strings.Contains(err.Error(), "removal 2") {
			t.Errorf("a patch of %q gives %v, want an error that names its removal", old, err)
		}
	}
}
