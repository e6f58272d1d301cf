// Package bundle reads collections of CloudFormation resource schemas: the zip that AWS publishes for each region,
// which it downloads and caches, or a folder.
package bundle

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

// The limits are several times what AWS publishes. One schema may have template.MaxBytes.
const (
	MaxZipBytes      = 32 << 20
	maxUnpackedBytes = 128 << 20
	maxFiles         = 20_000
)

// Bundle holds schemas by the name of their type.
type Bundle struct {
	// Name is the path or URL, for messages.
	Name    string
	schemas map[string][]Schema
	bytes   int
}

// Schema is one file of a bundle.
type Schema struct {
	File string
	Data []byte
}

// Types returns the names of the types, in order.
func (b *Bundle) Types() []string { return slices.Sorted(maps.Keys(b.schemas)) }

// Schema returns the one schema of a type.
func (b *Bundle) Schema(typeName string) (Schema, error) {
	switch found := b.schemas[typeName]; len(found) {
	case 0:
		return Schema{}, fmt.Errorf("%s has no schema of %s", b.Name, typeName)
	case 1:
		return found[0], nil
	default:
		return Schema{}, fmt.Errorf("%s and %s are different schemas of %s; remove one, or give one with --schema", found[0].File, found[1].File, typeName)
	}
}

// IsZip reports whether a file is meant to be a zip, by its name or its first bytes.
func IsZip(name string, data []byte) bool {
	return strings.EqualFold(path.Ext(name), ".zip") || bytes.HasPrefix(data, []byte("PK"))
}

// FromZip reads every schema in a zip, so that damage anywhere in it is found.
func FromZip(name string, data []byte) (*Bundle, error) {
	b := &Bundle{Name: name, schemas: map[string][]Schema{}}
	return b.checked(b.addZip(data))
}

// FromFolder reads the JSON files of a folder, to any depth.
func FromFolder(dir string) (*Bundle, error) {
	b := &Bundle{Name: dir, schemas: map[string][]Schema{}}
	return b.checked(b.addFolder(os.DirFS(dir)))
}

func (b *Bundle) checked(err error) (*Bundle, error) {
	if err == nil && len(b.schemas) == 0 {
		err = errors.New("it has no JSON file with a typeName")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable schema bundle: %w", b.Name, err)
	}
	return b, nil
}

var errTooManyFiles = fmt.Errorf("it has more than the limit of %d files", maxFiles)

func (b *Bundle) addZip(data []byte) error {
	if len(data) > MaxZipBytes {
		return fmt.Errorf("it is larger than the limit of %d MiB", MaxZipBytes>>20)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err != nil:
		return errors.New(whyNotZip(data))
	case len(archive.File) > maxFiles:
		return errTooManyFiles
	}
	for _, file := range archive.File {
		if isJSON(file.Name) {
			if err := b.add(file.Name, file.Open); err != nil {
				return err
			}
		}
	}
	return nil
}

func whyNotZip(data []byte) string {
	switch {
	case len(data) == 0:
		return "it is empty"
	case bytes.HasPrefix(data, []byte("PK")):
		return "the zip is cut short or damaged"
	case strings.HasPrefix(http.DetectContentType(data), "text/html"):
		return "it is a web page, such as a proxy's, and not a zip"
	}
	return "it is not a zip"
}

func (b *Bundle) addFolder(folder fs.FS) error {
	files := 0
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || !isJSON(name):
			return nil
		}
		if files++; files > maxFiles {
			return errTooManyFiles
		}
		return b.add(name, func() (io.ReadCloser, error) { return folder.Open(name) })
	})
}

// isJSON leaves out hidden files, such as those that macOS adds to a zip.
func isJSON(name string) bool {
	return strings.EqualFold(path.Ext(name), ".json") && !strings.HasPrefix(path.Base(name), ".")
}

// add counts the bytes that it reads, since the sizes that a zip declares may be false.
func (b *Bundle) add(name string, open func() (io.ReadCloser, error)) error {
	file, err := open()
	if err != nil {
		return fmt.Errorf("%q cannot be read: %w", name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, template.MaxBytes+1))
	b.bytes += len(data)
	switch {
	case err != nil:
		return fmt.Errorf("%q cannot be read: %w", name, err)
	case len(data) > template.MaxBytes:
		return fmt.Errorf("%q is larger than the limit of %d MiB for one schema", name, template.MaxBytes>>20)
	case b.bytes > maxUnpackedBytes:
		return fmt.Errorf("its files are larger than the limit of %d MiB in all", maxUnpackedBytes>>20)
	}
	text, err := template.Text(name, data)
	if err != nil {
		return err
	}
	typeName, err := typeNameOf(text)
	if err != nil {
		return fmt.Errorf("%q is not valid JSON: %w", name, err)
	}
	known := slices.ContainsFunc(b.schemas[typeName], func(s Schema) bool { return bytes.Equal(s.Data, text) })
	if typeName != "" && !known {
		b.schemas[typeName] = append(b.schemas[typeName], Schema{File: strings.TrimSuffix(b.Name, "/") + "/" + name, Data: text})
	}
	return nil
}

// typeNameOf returns "" for JSON that is not a schema.
func typeNameOf(text []byte) (string, error) {
	// The AWS CLI prints a schema as a string, or inside an answer that has TypeName too.
	var quoted string
	if bytes.HasPrefix(text, []byte(`"{`)) && json.Unmarshal(text, &quoted) == nil {
		text = []byte(quoted)
	}
	var schema struct{ TypeName string }
	err := json.Unmarshal(text, &schema)
	if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); otherShape {
		return "", nil
	}
	return schema.TypeName, err
}
