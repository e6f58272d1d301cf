// Package models embeds the built-in kinds. Each is one file here, named after its plural.
package models

import (
	"embed"
	"fmt"
	"slices"
	"sync"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/parse"
)

//go:embed *.yaml
var files embed.FS

// Builtin returns the built-in models, sorted by plural. They are compiled once.
func Builtin() ([]*model.Model, error) {
	all, err := compiled()
	return slices.Clone(all), err
}

var compiled = sync.OnceValues(func() ([]*model.Model, error) {
	entries, err := files.ReadDir(".")
	if err != nil {
		return nil, fmt.Errorf("listing the built-in models: %w", err)
	}
	all := make([]*model.Model, 0, len(entries))
	for _, entry := range entries {
		data, err := files.ReadFile(entry.Name())
		if err != nil {
			return nil, fmt.Errorf("reading a built-in model: %w", err)
		}
		m, err := parse.LoadTrusted("models/"+entry.Name(), data)
		if err != nil {
			return nil, err
		}
		all = append(all, m)
	}
	return all, nil
})

// Source returns the file of the built-in model with that plural.
func Source(plural string) ([]byte, error) {
	data, err := files.ReadFile(plural + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("no built-in model has the plural %q: %w", plural, err)
	}
	return data, nil
}
