// Package models embeds the built-in kinds. Each is one file here, named after its plural.
package models

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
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
	sources, err := Sources()
	if err != nil {
		return nil, fmt.Errorf("read the built-in models: %w", err)
	}
	var all []*model.Model
	for _, plural := range slices.Sorted(maps.Keys(sources)) {
		m, err := parse.LoadTrusted("models/"+plural+".yaml", []byte(sources[plural]))
		if err != nil {
			return nil, err
		}
		all = append(all, m)
	}
	return all, nil
})

// Sources returns the file of each built-in model by its plural.
func Sources() (map[string]string, error) {
	entries, err := files.ReadDir(".")
	sources := map[string]string{}
	for _, entry := range entries {
		data, readErr := files.ReadFile(entry.Name())
		sources[strings.TrimSuffix(entry.Name(), ".yaml")], err = string(data), errors.Join(err, readErr)
	}
	return sources, err
}

// firstRelease has the plurals that no user's kind can have. Never add one.
var firstRelease = []string{
	"dynamodbs", "ecrrepositories", "eksmanagednodegroups", "eksnodegroups", "elasticaches", "loadbalancers", "podidentities",
	"rdsinstances", "s3buckets", "snssubscriptions", "snstopics", "sqsqueues", "stacks",
}

// IsLater reports whether a built-in kind with that plural came after the first release. A user's kind may have had
// its names by then, so it yields them.
func IsLater(plural string) bool {
	_, err := fs.Stat(files, plural+".yaml")
	return err == nil && !slices.Contains(firstRelease, plural)
}

// Source returns the file of the built-in model with that plural.
func Source(plural string) ([]byte, error) {
	data, err := files.ReadFile(plural + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("no built-in model has the plural %q: %w", plural, err)
	}
	return data, nil
}
