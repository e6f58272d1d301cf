package model

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/aws-operator/aws-operator/internal/template"
)

// scalarOf returns a value as its type's one Go type.
func scalarOf(t Type, value any) (any, error) {
	n, _ := template.FromValue(value) // nil for what is not JSON, which then suits no type
	switch {
	case t == String && n.Is(template.String), t == Boolean && n.Is(template.Bool):
		return value, nil
	case t == Integer && n.Is(template.Number):
		if i, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
			return i, nil
		}
	case t == Number && n.Is(template.Number):
		if f, err := strconv.ParseFloat(n.Text, 64); err == nil {
			return f, nil
		}
	}
	return nil, errors.New("must be " + scalarNouns[t])
}

var scalarNouns = map[Type]string{String: "a string", Integer: "an integer", Number: "a number", Boolean: "true or false"}

func checkString(f *Field, text string) error {
	switch {
	case f.pattern != nil && !f.pattern.MatchString(text):
		return errors.New("must match " + f.Pattern)
	case f.Format != "" && strfmt.Default.ContainsName(f.Format) && !strfmt.Default.Validates(f.Format, text):
		return errors.New("must have the format " + f.Format)
	}
	return checkCount(utf8.RuneCountInString(text), f.MinLength, f.MaxLength, "characters")
}

func checkNumber(f *Field, v float64) error {
	switch {
	case f.Minimum != nil && f.ExclusiveMinimum && v <= *f.Minimum:
		return errors.New("must be above " + textOf(*f.Minimum))
	case f.Minimum != nil && v < *f.Minimum:
		return errors.New("must be at least " + textOf(*f.Minimum))
	case f.Maximum != nil && f.ExclusiveMaximum && v >= *f.Maximum:
		return errors.New("must be below " + textOf(*f.Maximum))
	case f.Maximum != nil && v > *f.Maximum:
		return errors.New("must be at most " + textOf(*f.Maximum))
	case f.MultipleOf != nil && math.Abs(math.Remainder(v / *f.MultipleOf, 1)) > 1e-6:
		return errors.New("must be a multiple of " + textOf(*f.MultipleOf))
	}
	return nil
}

func checkCount(n int, least, most *int64, unit string) error {
	switch {
	case least != nil && int64(n) < *least:
		return fmt.Errorf("must have at least %d %s", *least, unit)
	case most != nil && int64(n) > *most:
		return fmt.Errorf("must have at most %d %s", *most, unit)
	}
	return nil
}
