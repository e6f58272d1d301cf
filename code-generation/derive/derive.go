// Package derive writes a model from something that already exists: a CloudFormation template, or the schema
// of a resource type. The model is a starting point that its owner goes on editing.
package derive

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// Draft is a model that compiles.
type Draft struct {
	// Source is the model's file.
	Source []byte
	Model  *model.Model
	// Policy is the IAM policy that the stack role needs, if that is known.
	Policy []byte
	// Warnings say what could not be carried over, and what may fail in AWS.
	Warnings []*template.Error
}

// warnings collects remarks about one input file.
type warnings struct {
	file string
	list []*template.Error
}

func (w *warnings) add(line int, hint, format string, args ...any) {
	w.list = append(w.list, &template.Error{File: w.file, Line: line, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// withHeader puts a checksum above a model, by which a later run knows whether replacing it would lose an edit.
func withHeader(body []byte) []byte {
	sum := sha256.Sum256(body)
	return append(fmt.Appendf(nil, "# Drafted by aws-operator generate (%x), and yours to edit.\n", sum[:6]), body...)
}

// Unedited reports whether a file is a Draft's Source or Policy, just as it was written.
func Unedited(source []byte) bool {
	_, body, _ := bytes.Cut(source, []byte("\n"))
	return bytes.Equal(source, withHeader(body)) || uneditedPolicy(source)
}
