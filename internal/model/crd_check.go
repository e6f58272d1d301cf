package model

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// checkCRD runs the API server's validation of the CRD, and traces each error back to a line of the model.
func (m *Model) checkCRD(p *problems) {
	crd := m.CRD()
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		p.adopt(err)
		return
	}
	errs := crdvalidation.ValidateCustomResourceDefinition(context.Background(), &internal)
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field+a.Detail, b.Field+b.Detail) })
	// A rule that does not compile also fails on each default, and one that costs too much also breaks the total.
	for _, cause := range []string{"compilation failed", "rule cost exceeds", "Expression cost exceeds"} {
		isCause := func(e *field.Error) bool {
			return strings.Contains(e.Detail, cause) && !strings.Contains(e.Field, ".default")
		}
		if slices.ContainsFunc(errs, isCause) {
			errs = slices.DeleteFunc(errs, func(e *field.Error) bool { return !isCause(e) })
		}
	}
	for _, e := range errs {
		f, line := m.trace(e.Field)
		detail, _, _ := strings.Cut(e.Detail, "\n")
		hint := ""
		switch {
		case strings.Contains(detail, "cost"):
			detail, _, _ = strings.Cut(detail, " (try ")
			hint = "give the lists, maps and strings involved maxItems, maxProperties and maxLength, and write has(self.x) rather than self.?x, whose size has no bound"
		case strings.Contains(detail, "undefined field"):
			hint = "check the spelling; rules cannot see secrets, nor stringLists except with scope: render"
		case strings.Contains(e.Field, ".default"):
			hint = "make the rule pass for the defaults, or move it to the top level"
		}
		p.add(line, hint, "an API server would refuse the CRD at %s: %s", joinPath("spec", f.Path), detail)
	}
}

var schemaStep = regexp.MustCompile(`properties\[(\w+)\]|\.items|\.additionalProperties|x-kubernetes-validations\[(\d+)\]`)

// trace returns the field and line that a path into the CRD's schema came from.
func (m *Model) trace(path string) (f *Field, line int) {
	f, scope := m.Spec, ScopeObject
	for _, match := range schemaStep.FindAllStringSubmatch(path, -1) {
		switch {
		case match[2] != "":
			rules := slices.DeleteFunc(slices.Clone(f.Rules), func(r Rule) bool { return r.Scope != scope })
			if i, _ := strconv.Atoi(match[2]); i < len(rules) {
				return f, rules[i].Line
			}
		case scope == ScopeObject:
			scope = ScopeField
		case f.Child(match[1]) != nil:
			f = f.Child(match[1])
		case f.element() != nil:
			f = f.element()
		}
	}
	return f, f.Line
}
