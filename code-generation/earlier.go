package codegen

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/cli/offline"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/parse"
)

func modelFile(kind string) string { return "models/" + strings.ToLower(kind) + ".yaml" }

// earlierModel is a model in the output folder, which a new draft would replace.
type earlierModel struct {
	*model.Model
	path  string
	types []string
}

// earlier returns the kind's model in the output folder, or nil. Files.Write protects a file that does not load.
func (r Request) earlier(kind string) *earlierModel {
	path := filepath.Join(r.Out, modelFile(kind))
	data, err := offline.ReadFile(path, nil)
	if err != nil {
		return nil
	}
	m, err := parse.LoadTrusted(path, data)
	if err != nil {
		return nil
	}
	e := &earlierModel{Model: m, path: path}
	if t, err := m.Template(); err == nil && t != nil {
		for _, resource := range t.Root.Get("Resources").Entries() {
			e.types = append(e.types, resource.Value.Get("Type").Scalar())
		}
	}
	return e
}

func (e *earlierModel) makes(typeName string) bool {
	return e != nil && slices.Contains(e.types, typeName)
}

func (e *earlierModel) outputIDs() (ids []string) {
	for _, output := range e.DeclaredOutputs {
		ids = append(ids, output.LogicalID)
	}
	return ids
}
