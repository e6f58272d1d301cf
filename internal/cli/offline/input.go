package offline

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/aws-operator/aws-operator/internal/template"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Document is one YAML or JSON document, or one item of a List.
type Document struct {
	File string
	Node *yaml.Node
	// InFolder says that the file was found in a folder, rather than named.
	InFolder bool
}

// DisplayName returns how messages name a path.
func DisplayName(path string) string {
	if path == Stdin {
		return "<stdin>"
	}
	return path
}

// ReadFile reads a file or standard input. It stops just past the size limit, for the parser to refuse.
func ReadFile(path string, stdin io.Reader) ([]byte, error) {
	source := stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, unreadable(path, err)
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, template.MaxBytes+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	return data, nil
}

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return &template.Error{File: DisplayName(path), Message: "cannot be read: " + err.Error(), Hint: "check the path"}
}

// Read returns the documents of files, folders and standard input, in order, and an error for each file that
// cannot be parsed. Folders are searched to any depth for YAML and JSON files that are not hidden.
func Read(paths []string, stdin io.Reader) (docs []Document, errs []error) {
	seen := map[string]bool{}
	read := func(path string, inFolder bool) {
		if seen[filepath.Clean(path)] {
			return
		}
		seen[filepath.Clean(path)] = true
		found, err := readDocuments(path, stdin, inFolder)
		if docs = append(docs, found...); err != nil {
			errs = append(errs, err)
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path == Stdin || err != nil || !info.IsDir() {
			read(path, false)
			continue
		}
		files, err := filesIn(path)
		if err != nil {
			errs = append(errs, err)
		}
		for _, file := range files {
			read(file, true)
		}
	}
	return docs, errs
}

func filesIn(folder string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			return unreadable(path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = &template.Error{File: folder, Message: "the folder has no .yaml, .yml or .json file", Hint: "check the path"}
	}
	return files, err
}

func readDocuments(path string, stdin io.Reader, inFolder bool) (docs []Document, err error) {
	data, err := ReadFile(path, stdin)
	if err != nil {
		return nil, err
	}
	nodes, err := template.Read(DisplayName(path), data)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 && !inFolder {
		return nil, &template.Error{File: DisplayName(path), Message: "there is no document in it", Hint: "check what produced it"}
	}
	var add func(*yaml.Node)
	add = func(n *yaml.Node) {
		doc := Document{File: DisplayName(path), Node: resolve(n), InFolder: inFolder}
		_, items := child(doc.Node, "items")
		if !strings.HasSuffix(doc.Text("kind"), "List") || items == nil || items.Kind != yaml.SequenceNode {
			docs = append(docs, doc)
			return
		}
		for _, item := range items.Content {
			add(item)
		}
	}
	for _, n := range nodes {
		add(n.Content[0])
	}
	return docs, nil
}

// Text returns the scalar that the keys lead to, or "".
func (d Document) Text(keys ...string) string {
	n := d.Node
	for _, key := range keys {
		if _, n = child(n, key); n == nil {
			return ""
		}
	}
	if n.ShortTag() == "!!null" {
		return ""
	}
	return n.Value
}

// Errorf returns a mistake at the field with that path, such as spec.subnets[1].
func (d Document) Errorf(path, hint, format string, args ...any) *template.Error {
	line, _ := locate(d.Node, path)
	return &template.Error{File: d.File, Line: line, Message: fmt.Sprintf(format, args...), Hint: hint}
}
