// Package compat holds the built-in models as they were last released, and fails when one of today's breaks them.
// `make freeze-models` refreshes the copy at a release; nothing else should change it.
package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/compat"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/models"
)

// breakage says how the current models fail the users of a released one.
func breakage(path string, released []byte, current []*model.Model) error {
	old, err := parse.LoadTrusted(path, released)
	if err != nil {
		return fmt.Errorf("the compiler no longer reads a released model: %w", err)
	}
	i := slices.IndexFunc(current, func(m *model.Model) bool { return m.Plural == old.Plural })
	if i < 0 {
		return fmt.Errorf("the released kind %s is gone", old.Kind)
	}
	// kmsKeyID also took bare words, which now name a KMSKey. No key has such an ID.
	for _, f := range old.Spec.Find(func(f *model.Field) bool { return f.Name == "kmsKeyID" && f.Inline() }) {
		f.Ref = current[i].Field(f.Path).Ref
	}
	return compat.Check(old, current[i])
}

func builtin(t *testing.T) []*model.Model {
	t.Helper()
	current, err := models.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	return current
}

func TestBuiltinModelsKeepWhatWasReleased(t *testing.T) {
	paths, _ := filepath.Glob("released/*.yaml")
	if len(paths) == 0 {
		t.Fatal("released/ holds no models; restore it from the last release")
	}
	for _, path := range paths {
		released, err := os.ReadFile(path)
		if err == nil {
			err = breakage(path, released, builtin(t))
		}
		if err != nil {
			t.Errorf("%s: %v", filepath.Base(path), err)
		}
	}
}

func TestTheGuardNoticesABreak(t *testing.T) {
	source, err := models.Source("sqsqueues")
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ today, released, want string }{
		{"name: sqsqueues", "name: oldqueues", "is gone"},
		{"MyDeadLetterQueue", "OldDeadLetterQueue", "OldDeadLetterQueue"},
		{"default: 345600", "default: 86400", "default of spec.messageRetentionPeriod"},
	} {
		err := breakage("sqsqueues.yaml", []byte(strings.ReplaceAll(string(source), tc.today, tc.released)), builtin(t))
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("had the release said %q: got %v, want an error with %q", tc.released, err, tc.want)
		}
	}
}
