package model

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

// The fields of the kind Stack.
const (
	passthroughTemplate     = "template"
	passthroughURL          = "templateURL"
	passthroughParameters   = "parameters"
	passthroughCapabilities = "capabilities"
	passthroughObserve      = "observe"
)

var wholeDynamicReference = regexp.MustCompile(`^\{\{resolve:[^{}]+\}\}$`)

// renderPassthrough sends an object's own template. Whoever may do that may also use dynamic references.
func (m *Model) renderPassthrough(in Input) (*Rendered, error) {
	v := in.Values
	r := &Rendered{URL: v.Text(passthroughURL), Parameters: map[string]string{}}
	for _, capability := range splitList(v.Text(passthroughCapabilities)) {
		r.Capabilities = append(r.Capabilities, template.TextOf(capability))
	}
	slices.Sort(r.Capabilities)
	inline, _ := lookUp(v.spec, []step{{key: passthroughParameters}}).(map[string]any)
	for name, value := range inline {
		r.set(name, template.TextOf(value), false)
	}
	for _, path := range slices.Sorted(maps.Keys(v.secrets)) {
		r.set(strings.TrimPrefix(path, passthroughParameters+"."), v.secrets[path], true)
	}

	var t *template.Template
	var err error
	switch text := v.Text(passthroughTemplate); {
	case len(slices.DeleteFunc([]string{text, r.URL, in.Override}, func(s string) bool { return s == "" })) != 1:
		return nil, &FieldError{Path: passthroughTemplate, Err: errors.New("give exactly one of spec.template, spec.templateURL and spec.cloudFormationTemplateName")}
	case r.URL != "":
		// Only AWS can read this template, so the caller must ask it whether SecretParameters are NoEcho, and
		// which of Previous it declares.
		for name := range in.Kept {
			r.keep(in, name, false)
		}
		return r, nil
	case text != "":
		if t, r.Body, err = parseRaw("spec.template", text); err != nil {
			err = &FieldError{Path: passthroughTemplate, Err: err}
		}
	default:
		t, r.Body, err = parseOverride(in)
	}
	if err != nil {
		return nil, err
	}
	for _, declared := range t.Parameters() {
		if err := r.keepDeclared(in, declared); err != nil {
			return nil, &FieldError{Path: passthroughTemplate, Err: err}
		}
	}
	if err := r.checkDeclared(t.Parameters()); err != nil {
		return nil, err
	}
	guarded := slices.DeleteFunc(slices.Clone(r.SecretParameters), func(name string) bool {
		return slices.Contains(v.exposable, JoinPath(passthroughParameters, name))
	})
	if err := checkExposure(t, guarded, "remove that use, or accept it with allowExposure: true in its entry of spec.stack.valuesFrom"); err != nil {
		return nil, err
	}
	if err := r.checkMissing(t.Parameters()); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Rendered) checkDeclared(declared []template.Parameter) error {
	var names []string
	for _, p := range declared {
		names = append(names, p.Name)
		value := r.Parameters[p.Name]
		path, secret := JoinPath(passthroughParameters, p.Name), slices.Contains(r.SecretParameters, p.Name)
		switch {
		case secret && !p.NoEcho:
			return invalid(path, "comes from a Secret, but anyone who can read the stack would see it; give the parameter NoEcho: true")
		case p.NoEcho && !secret && value != "" && !wholeDynamicReference.MatchString(value):
			return invalid(path, "is NoEcho in the template; fill it with a secretKeyRef in spec.stack.valuesFrom, or a dynamic reference")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Parameters)) {
		if !slices.Contains(names, name) {
			return invalid(JoinPath(passthroughParameters, name), "is not a parameter of the template; %s", template.Suggest(name, names))
		}
	}
	return nil
}

// MissingParametersError names parameters that have no value. A stack that exists may have them.
type MissingParametersError struct {
	Names   []string
	message string
}

func (e *MissingParametersError) Error() string { return e.message }

func (r *Rendered) checkMissing(declared []template.Parameter) error {
	var missing []string
	for _, p := range declared {
		_, given := r.Parameters[p.Name]
		if _, kept := r.Previous[p.Name]; !given && !kept && p.Default == nil {
			missing = append(missing, p.Name)
		}
	}
	if len(missing) > 0 {
		message := fmt.Sprintf("the template has no default for %s; set a value in spec.parameters", strings.Join(missing, ", "))
		return &FieldError{Path: passthroughParameters, Err: &MissingParametersError{missing, message}}
	}
	return nil
}
