package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// FieldError is a mistake in one field of a spec. Find it with errors.As; its text already names the field.
type FieldError struct {
	Path string // under spec, as in buckets[0].name; empty for the spec as a whole
	// InValuesFrom says that the mistake is in the entry of spec.stack.valuesFrom whose targetPath is Path.
	InValuesFrom bool
	Err          error

	others []string // the paths of further rules that are broken
}

func (e *FieldError) Error() string { return e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// Concerns reports whether the value at path is, holds or is part of a field at fault.
func (e *FieldError) Concerns(path string) bool {
	overlaps := func(own string) bool { return own == "" || within(path, own) || within(own, path) }
	return overlaps(e.Path) || slices.ContainsFunc(e.others, overlaps)
}

// invalid returns a FieldError whose text starts with the field's path.
func invalid(path, format string, args ...any) error {
	return &FieldError{Path: path, Err: fmt.Errorf("%s %s", JoinPath("spec", path), fmt.Sprintf(format, args...))}
}

// brokenRules returns one FieldError for the rules that fail once valuesFrom is filled in.
func brokenRules(broken field.ErrorList) error {
	var messages, paths []string
	for _, e := range broken {
		at := strings.TrimPrefix(e.Field, "<nil>") // a rule on the whole object has no field
		messages = append(messages, strings.TrimPrefix(at+": ", ": ")+e.Detail)
		paths = append(paths, strings.TrimPrefix(strings.TrimPrefix(at, "spec"), "."))
	}
	slices.Sort(messages)
	slices.Sort(paths)
	return &FieldError{Path: paths[0], others: paths[1:], Err: errors.New("with the values from valuesFrom, " + strings.Join(messages, "; "))}
}

// overLimit returns the error of a limit that was passed at a field.
func overLimit(path string, err error) error {
	return &FieldError{Path: path, Err: fmt.Errorf("at %.200s, %w", JoinPath("spec", path), err)}
}
