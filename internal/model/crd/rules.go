package crd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// HiddenFromRules reports whether the API server leaves a field out of CEL's types, as it does one with no fixed type.
// Through dyn(), rules can still test it for presence and equality.
func HiddenFromRules(f *model.Field) bool {
	return f.Type == model.StringList || f.Type == model.Any || f.Element() != nil && HiddenFromRules(f.Element())
}

// below returns the fields on the way from base down to f.
func below(base, f *model.Field) []*model.Field { return f.Ancestry()[len(base.Ancestry()):] }

// selectOptional returns CEL for a field as an optional, where variable holds base.
func selectOptional(variable string, base, f *model.Field) string {
	if HiddenFromRules(f) {
		variable = "dyn(" + variable + ")"
	}
	for _, step := range below(base, f) {
		name, _ := apiservercel.Escape(step.Name) // letters and digits can always be escaped
		variable += ".?" + name
	}
	return variable
}

// isMissing returns CEL that holds when a required field should be in the spec, but is not.
func isMissing(variable string, base, f *model.Field) string {
	var terms []string
	for above := f.Parent; above != base; above = above.Parent {
		if !above.Required {
			terms = append(terms, selectOptional(variable, base, above)+".hasValue()")
			break
		}
	}
	if f.Inline() {
		terms = append(terms, "!"+selectOptional(variable, base, f)+".hasValue()")
	}
	return strings.Join(terms, " && ")
}

// quotedPaths returns CEL literals for the paths of a field and of the objects above it.
func quotedPaths(f *model.Field) (paths []string) {
	for _, step := range f.Ancestry() {
		paths = append(paths, "'"+step.Path+"'")
	}
	return paths
}

// isTargeted returns CEL that holds when valuesFrom fills a field, a part of it, or an object above it.
func isTargeted(spec string, f *model.Field) string {
	test := "v.targetPath in [" + strings.Join(quotedPaths(f), ", ") + "]"
	if f.Items != nil {
		test += " || v.targetPath.startsWith('" + f.Path + "[')"
	} else if !f.Type.IsScalar() {
		test += " || v.targetPath.startsWith('" + f.Path + ".')"
	}
	return fmt.Sprintf("has(%[1]s.stack) && has(%[1]s.stack.valuesFrom) && %[1]s.stack.valuesFrom.exists(v, %[2]s)", spec, test)
}

// requiredRules stand at the root: on spec, they would refuse its own default.
func requiredRules(spec *model.Field) []rule {
	var rules []rule
	var visit func(*model.Field)
	visit = func(parent *model.Field) {
		for _, f := range parent.SortedFields() {
			visit(f)
			if !f.Required || slices.ContainsFunc(f.Fields, func(child *model.Field) bool { return child.Required }) {
				continue
			}
			r := rule{Rule: "!has(self.spec) || ", Message: f.RequiredMessage(f.Path), FieldPath: ".spec", Reason: new(apiextensionsv1.FieldValueRequired)}
			if missing := isMissing("self.spec", spec, f); missing != "" {
				r.Rule += "!(" + missing + ") || "
			}
			if r.Rule += isTargeted("self.spec", f); f.Inline() {
				r.FieldPath += "." + f.Path
			}
			rules = append(rules, r)
		}
	}
	visit(spec)
	return rules
}

// immutableRules stand on the spec or list item above a field, so that they also see it, or its parent, come and go.
func immutableRules(base, parent *model.Field) []rule {
	var rules []rule
	for _, f := range parent.SortedFields() {
		if !f.Immutable {
			rules = append(rules, immutableRules(base, f)...)
			continue
		}
		if !f.Inline() {
			continue
		}
		now, before := selectOptional("self", base, f), selectOptional("oldSelf", base, f)
		empty := map[model.Type]string{model.String: "''", model.List: "[]", model.Map: "{}"}[f.Type]
		if empty != "" && !f.AllowEmpty && !HiddenFromRules(f) {
			now, before = now+".orValue("+empty+")", before+".orValue("+empty+")"
		}
		// In a list of one, the comparison's estimated cost does not grow with the size of the values.
		same := "[" + now + "] == [" + before + "]"
		if text, ok := f.Default.(string); ok && f.Type == model.String && !f.AllowEmpty {
			same += fmt.Sprintf(" || %[1]s in ['', %[3]s] && %[2]s in ['', %[3]s]", now, before, strconv.Quote(text))
		}
		path := strings.TrimPrefix(strings.TrimPrefix(f.Path, base.Path), ".")
		rules = append(rules, rule{Rule: same, Message: immutableMessage(path), FieldPath: "." + path})
	}
	return rules
}

func immutableMessage(path string) string {
	return path + " is immutable; to change, add or remove it, create a new object"
}

// specRules are the immutability rules that involve spec.stack.
func specRules(m *model.Model) []rule {
	var rules []rule
	for _, name := range []string{"name", "region"} {
		rules = append(rules, rule{
			Rule:    fmt.Sprintf("[self.?stack.?%[1]s.orValue('')] == [oldSelf.?stack.?%[1]s.orValue('')]", name),
			Message: immutableMessage("stack." + name), FieldPath: ".stack." + name,
		})
	}
	// valuesFrom replaces what is typed, so adding or removing an entry would change an immutable field too.
	var paths []string
	for _, f := range m.Spec.Find(func(f *model.Field) bool { return f.Immutable && !f.Repeated() && !f.UnderImmutable() }) {
		paths = append(paths, quotedPaths(f)...)
	}
	if len(paths) == 0 {
		return rules
	}
	slices.Sort(paths)
	kept := func(from, to string) string {
		return fmt.Sprintf("(!has(%[1]s.stack) || !has(%[1]s.stack.valuesFrom) || %[1]s.stack.valuesFrom.all(v, !(v.targetPath in [%[3]s]) || "+
			"has(%[2]s.stack) && has(%[2]s.stack.valuesFrom) && %[2]s.stack.valuesFrom.exists(w, w.targetPath == v.targetPath)))",
			from, to, strings.Join(slices.Compact(slices.Clone(paths)), ", "))
	}
	return append(rules, rule{
		Rule: kept("self", "oldSelf") + " && " + kept("oldSelf", "self"), FieldPath: ".stack.valuesFrom",
		Message: "an entry that fills an immutable field cannot be added or removed; create a new object",
	})
}

// authorRules returns the model's own rules on a field.
func authorRules(f *model.Field, scope model.Scope) []rule { return convertRules(f, f.Rules, scope) }

func convertRules(f *model.Field, given []model.Rule, scope model.Scope) []rule {
	var rules []rule
	for _, r := range given {
		if r.Scope != scope {
			continue
		}
		variable := "self"
		if scope == model.ScopeObject {
			variable = "self.spec"
		}
		converted := rule{Rule: r.Rule, Message: r.Message, MessageExpression: r.MessageExpression, FieldPath: r.FieldPath}
		guards := missingFieldTests(variable, f, r.Rule)
		if scope == model.ScopeObject {
			guards = append([]string{"!has(self.spec)"}, guards...)
		}
		if f.Type == model.String && f.Name != "" && !f.Required && !f.AllowEmpty && !strings.Contains(r.Rule, "oldSelf") {
			guards = append(guards, "self == ''")
		}
		if len(guards) > 0 {
			if strings.Contains(r.Rule, "//") {
				converted.Rule += "\n"
			}
			converted.Rule = strings.Join(guards, " || ") + " || (" + converted.Rule + ")"
		}
		if strings.Contains(converted.Rule, "\n") {
			converted.Message = cmp.Or(r.Message, "failed rule: "+template.OneLine(r.Rule))
		}
		rules = append(rules, converted)
	}
	return rules
}

var selection = regexp.MustCompile(`\bself(\.\w+)+`)

// missingFieldTests returns a test for each required field that a rule reads. While one is missing the rule is skipped:
// either valuesFrom will bring it, or the object is refused with a better message.
func missingFieldTests(variable string, base *model.Field, source string) []string {
	var tests []string
	for _, chain := range selection.FindAllString(source, -1) {
		path, ok := strings.CutPrefix(chain, variable+".")
		var deepest *model.Field
		for f, names := base, strings.Split(path, "."); ok && f != nil && len(names) > 0; names = names[1:] {
			if f = f.Child(strings.Trim(names[0], "_")); f != nil && f.Required && f.Inline() && !f.Repeated() {
				deepest = f
			}
		}
		if deepest != nil && !slices.Contains(tests, isMissing(variable, base, deepest)) {
			tests = append(tests, isMissing(variable, base, deepest))
		}
	}
	return tests
}
