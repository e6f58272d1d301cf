package render

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// ProtectingFields returns the fields with protectsDeletion, and reads no input but their own. An error is one that
// another try may cure; the field is Unknown meanwhile.
func ProtectingFields(ctx context.Context, obj *object.Object, m *model.Model, source Source) (all []stack.ProtectingField, transient error) {
	fields, _ := obj.Fields()
	for _, f := range m.Spec.Find(func(f *model.Field) bool { return f.ProtectsDeletion }) {
		p := stack.ProtectingField{Path: f.Path, Parameter: f.Parameter}
		p.On = typedFlag(fields, f)
		if slices.ContainsFunc(obj.Options.ValuesFrom, func(from v1alpha1.ValueFrom) bool { return strings.HasPrefix(f.Path+".", from.TargetPath+".") }) {
			var err error
			p.On, err = fetchFlag(ctx, obj, m, source, f.Path)
			if p.Unknown = err != nil; p.Unknown && !errors.As(err, new(*stack.Problem)) {
				transient = err
			}
		}
		all = append(all, p)
	}
	return all, transient
}

// typedFlag also applies the defaults inside an object that is left out, which the API server does not.
func typedFlag(fields map[string]any, f *model.Field) bool {
	var value any = fields
	for _, step := range f.Ancestry() {
		holder, present := value.(map[string]any)
		if value = holder[step.Name]; present && value == nil {
			value = step.EffectiveDefault
		}
	}
	on, _ := value.(bool)
	return on
}

func fetchFlag(ctx context.Context, obj *object.Object, m *model.Model, source Source, path string) (bool, error) {
	spec, err := Parse(obj, m, "")
	if err != nil {
		return false, err
	}
	spec.Templates, spec.Inputs = nil, slices.DeleteFunc(spec.Inputs, func(in Input) bool { return in.Path != path })
	fetched, err := source.Fetch(ctx, spec)
	if err != nil {
		return false, err
	}
	for _, value := range fetched.Inputs {
		if on, err := strconv.ParseBool(strings.TrimSpace(value.Text)); err == nil {
			return on, nil
		}
	}
	return false, stack.Invalid(errors.New(path + " has no input of its own that is true or false"))
}
