package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

const maxConfigSize = 1 << 20

// LoadConfig fills the flags that the command line left unset from the config file, whose keys are flag names.
func (o *Options) LoadConfig(flags *pflag.FlagSet) error {
	path := o.Config
	if path == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil
		}
		path = filepath.Join(home, ".aws-operator.yaml")
	}
	info, err := os.Stat(path)
	switch {
	case o.Config == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)):
		return nil
	case err != nil:
		return fmt.Errorf("read --config: %w", err)
	case info.Size() > maxConfigSize:
		return fmt.Errorf("%s is larger than 1 MiB, so it is no config file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("read --config: %w", err)
	}
	// Nodes keep a scalar's characters, so an unquoted account ID keeps its leading zero.
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return fmt.Errorf("%s:%d: expected lines such as \"cluster-name: prod\"", path, root.Line)
	}
	for i := 0; i < len(root.Content); i += 2 {
		if err := apply(flags, root.Content[i].Value, root.Content[i+1]); err != nil {
			return fmt.Errorf("%s:%d: %w", path, root.Content[i].Line, err)
		}
	}
	return nil
}

func apply(flags *pflag.FlagSet, key string, value *yaml.Node) error {
	// aws-service-operator read its keys in any letter case, and people wrote them with and without hyphens.
	plain := strings.NewReplacer("-", "", "_", "")
	var flag *pflag.Flag
	flags.VisitAll(func(f *pflag.Flag) {
		if strings.EqualFold(plain.Replace(f.Name), plain.Replace(key)) && f.Name != "config" && f.Name != "help" {
			flag = f
		}
	})
	if flag == nil {
		return fmt.Errorf("unknown key %q; the keys are the flags of `aws-operator server --help`, without their dashes", key)
	}
	if flag.Changed || value.Tag == "!!null" || value.Kind == yaml.ScalarNode && value.Value == "" {
		return nil
	}
	var texts []string
	switch kind := flag.Value.Type(); {
	case value.Kind == yaml.ScalarNode:
		texts = []string{value.Value}
	case value.Kind == yaml.SequenceNode && (kind == "stringSlice" || kind == "stringToString"):
		for _, item := range value.Content {
			texts = append(texts, item.Value)
		}
	case value.Kind == yaml.MappingNode && kind == "stringToString":
		for i := 0; i < len(value.Content); i += 2 {
			texts = append(texts, value.Content[i].Value+"="+value.Content[i+1].Value)
		}
	default:
		return fmt.Errorf("%s takes a single value", key)
	}
	for _, text := range texts {
		if err := flags.Set(flag.Name, text); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}
