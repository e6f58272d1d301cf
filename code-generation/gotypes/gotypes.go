// Package gotypes writes the Go types of kinds, with their deep copies, so that no other tool has to run.
package gotypes

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/aws-operator/aws-operator/internal/model"
)

// sharedPackage holds the built-in kinds and the types that all kinds share.
const sharedPackage = "github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"

// Package returns, by file name, a package of the models' types for a module of the user's own.
func Package(models []*model.Model) (map[string][]byte, error) {
	files, err := kindFiles(models, "operator.")
	if err != nil {
		return nil, err
	}
	files["register.go"], err = registerSource()
	return files, err
}

// Builtin returns, by file name, the models' types as part of the package that holds the shared types.
func Builtin(models []*model.Model) (map[string][]byte, error) { return kindFiles(models, "") }

// kindFile is what a kind's file is made from.
type kindFile struct {
	*model.Model
	Shared    string
	Structs   []*structType
	Constants []constant
	// StandardImports are the packages that the deep copies use.
	StandardImports []string
}

type constant struct{ Name, Value, Doc string }

func kindFiles(models []*model.Model, shared string) (map[string][]byte, error) {
	taken := names{"AddToScheme": true, "SchemeGroupVersion": true}
	for _, m := range models {
		for _, name := range []string{m.Kind, m.Kind + "List", m.Kind + "Spec"} {
			if taken.claim(name) != name {
				return nil, fmt.Errorf("the kind %s needs the Go name %s, which is taken; generate it into a folder of its own", m.Kind, name)
			}
		}
	}
	files := map[string][]byte{}
	for _, m := range models {
		b := builder{kind: m.Kind, shared: shared, taken: taken}
		b.spec(m)
		file := kindFile{
			Model: m, Shared: shared, Structs: b.structs, StandardImports: standardImports(b.structs),
		}
		for _, output := range m.DeclaredOutputs {
			name := taken.claim(m.Kind + "Output" + exportedName(strings.Map(identifierRune, output.Name)))
			file.Constants = append(file.Constants, constant{name, output.Name, output.Description})
		}
		text, err := file.source()
		if err != nil {
			return nil, fmt.Errorf("the Go types of %s: %w", m.Kind, err)
		}
		files[strings.ToLower(m.Kind)+"_types.go"] = text
	}
	return files, nil
}

func identifierRune(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return r
	}
	return -1
}

func standardImports(structs []*structType) (imports []string) {
	var copies strings.Builder
	for _, s := range structs {
		for _, m := range s.Members {
			copies.WriteString(m.Copy())
		}
	}
	for _, name := range []string{"maps", "slices"} {
		if strings.Contains(copies.String(), " "+name+".Clone(") {
			imports = append(imports, name)
		}
	}
	return imports
}

// comment wraps text into comment lines. A line never starts with +, which code generators read as a marker.
func comment(text string) string {
	const width = 110
	var out strings.Builder
	length := 0
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		if length > 0 && length+len(word) > width && word[0] != '+' {
			out.WriteString("\n")
			length = 0
		}
		if length == 0 {
			out.WriteString("//")
			if word[0] == '+' {
				out.WriteString(" …")
			}
		}
		out.WriteString(" " + word)
		length += len(word) + 1
	}
	if length > 0 {
		out.WriteString("\n")
	}
	return out.String()
}
