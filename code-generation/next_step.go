package codegen

import (
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/aws-operator/aws-operator/code-generation/derive"
	"github.com/aws-operator/aws-operator/internal/cli/offline"
	"github.com/aws-operator/aws-operator/internal/cli/screen"
)

// nextStep returns the command that applies the drafts, and a warning for each that needs --server-side.
func nextStep(out string, drafts []*derive.Draft) (command string, warnings []error) {
	flags, path := "", ""
	for _, draft := range drafts {
		path = filepath.Join(out, modelFile(draft.Model.Kind))
		if offline.NeedsServerSide(draft.Source, "") {
			flags = "--server-side "
			warnings = append(warnings, fmt.Errorf(
				"%s is too large for the %d KiB annotation that kubectl apply records; apply it with --server-side", path, validation.TotalAnnotationSizeLimitB>>10))
		}
	}
	if len(drafts) > 1 {
		path = filepath.Dir(path)
	}
	return "kubectl apply " + flags + "-f " + screen.ShellQuote(path), warnings
}
