package parse

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/template"
)

var parameterType = regexp.MustCompile(`^(String|Number|CommaDelimitedList|List<[\w:]+>|AWS::[\w:<>]+)$`)

// checkField checks a field's keywords against each other and derives what follows from them, children first.
func checkField(p *problems, m *model.Model, f *model.Field) {
	checkKey(p, f)
	for _, child := range f.Fields {
		checkField(p, m, child)
	}
	if element := f.Element(); element != nil {
		checkField(p, m, element)
	}
	if f.Parent != nil {
		checkKeywords(p, m, f)
		checkPlacement(p, f)
		nameParameter(p, f)
	}
	if p.any() {
		return
	}
	for _, err := range f.ResolveDefaults(p.budget) {
		hint := `change it; a string such as "N" or "8.0" needs quotes`
		if p.budget.Err() != nil {
			hint = ""
		}
		p.add(f.Line, hint, "%v", err)
	}
}

func checkKey(p *problems, list *model.Field) {
	for _, name := range list.Key {
		key := list.Items.Child(name)
		if key == nil || !key.Type.IsScalar() || !key.Inline() {
			p.add(list.Line, template.Suggest(name, list.Items.InlineNames()), "the key %q of %s is not a scalar field of its items", name, list.Path)
			continue
		}
		key.Required = key.Required || key.Default == nil
	}
}

func checkKeywords(p *problems, m *model.Model, f *model.Field) {
	sources := 0
	for _, given := range []bool{f.Required, f.Default != nil, f.DefaultFrom != "", f.ParameterDefault != nil, f.From != nil, f.Driver == model.DriverFills} {
		if given {
			sources++
		}
	}
	switch {
	case sources > 1:
		p.add(f.Line, "keep one", "%s has more than one of required, default, defaultFrom, parameterDefault, from and driver: fills", f.Path)
	case !slices.Contains([]model.DriverUse{"", model.DriverFills, model.DriverReads, model.DriverOnly}, f.Driver):
		p.add(f.Line, "use fills, reads or only", "%s has the unknown driver use %q", f.Path, f.Driver)
	case f.Driver != "" && m.Driver == "":
		p.add(f.Line, "remove the keyword", "%s is for a driver, but the model has none", f.Path)
	case f.Secret && (f.Ref != nil || f.From != nil || f.DefaultFrom != "" || f.Driver != "" || len(f.Rules) > 0):
		p.add(f.Line, "only a Secret fills it, and CEL cannot see it", "the secret %s cannot have ref, from, defaultFrom, driver or rules", f.Path)
	case f.Ref != nil && (f.From != nil || f.DefaultFrom != ""):
		p.add(f.Line, "keep one", "%s has ref beside from or defaultFrom", f.Path)
	case f.UniqueItems && !f.Items.Type.IsScalar():
		p.add(f.Line, "use key for a list of objects", "uniqueItems of %s needs scalar items", f.Path)
	case f.Type == model.StringList && f.Items.Type != model.String:
		p.add(f.Line, "remove the items' type", "the items of the stringList %s are not strings", f.Path)
	case inverted(f.Minimum, f.Maximum), inverted(f.MinLength, f.MaxLength), inverted(f.MinItems, f.MaxItems), inverted(f.MinProperties, f.MaxProperties):
		p.add(f.Line, "swap them", "the lower bound of %s is above its upper bound", f.Path)
	case f.MultipleOf != nil && *f.MultipleOf <= 0:
		p.add(f.Line, "use a positive number", "multipleOf of %s is not above 0", f.Path)
	case crd.HiddenFromRules(f) && len(f.Rules) > 0:
		p.add(f.Line, "use a top-level rule with scope: render", "the API server's rules cannot see %s, whose type is not fixed", f.Path)
	}
}

func inverted[T cmp.Ordered](low, high *T) bool { return low != nil && high != nil && *low > *high }

// checkPlacement reports keywords that do not work where the field stands.
func checkPlacement(p *problems, f *model.Field) {
	switch {
	case f.Repeated() && (f.Secret || f.DefaultFrom != "" || f.Driver != "" || f.Parameter != "" || f.ParameterType != "" || f.ParameterDefault != nil):
		p.add(f.Line, "move it out, or read it with CEL", "%s is inside a list or map, so it cannot be a secret, a parameter or the driver's", f.Path)
	case f.Name == "" && (f.Default != nil || f.From != nil):
		p.add(f.Line, "put a default on the list or map itself", "%s cannot have default or from", f.Path)
	case f.Ref != nil && strings.Contains(f.Path, "{"):
		p.add(f.Line, "use a list with a key", "the reference %s is inside a map", f.Path)
	case f.From != nil && (f.Parent.Child(f.From.Field) == nil || f.Parent.Child(f.From.Field).Ref == nil):
		p.add(f.Line, "name a sibling that has ref", "%s takes its value from %q, which is not a reference", f.Path, f.From.Field)
	case f.Immutable && !f.UnderImmutable() && (f.Name == "" || slices.ContainsFunc(f.Parent.Ancestry(), isUnkeyedList)):
		p.add(f.Line, "give the list a key, or make the whole of it immutable", "%s cannot be immutable: old and new items cannot be matched", f.Path)
	}
	for _, sibling := range f.Parent.Fields {
		if sibling == f {
			break
		}
		if sibling.As == f.As {
			p.add(f.Line, "respell one with as", "%s and %s are both spelt %s in CloudFormation", sibling.Path, f.Path, f.As)
		}
	}
}

func isUnkeyedList(f *model.Field) bool { return f.Items != nil && len(f.Key) == 0 }

func nameParameter(p *problems, f *model.Field) {
	asked := f.Parameter != "" || f.ParameterType != "" || f.ParameterDefault != nil || f.Secret || f.Driver == model.DriverFills
	possible := f.Type.IsScalar() || f.Items != nil && f.Items.Type.IsScalar()
	switch {
	case f.Repeated():
	case asked && !possible:
		p.add(f.Line, "read it with CEL", "%s cannot be a parameter: it is neither a scalar nor a list of scalars", f.Path)
	case f.ParameterType != "" && !parameterType.MatchString(f.ParameterType):
		p.add(f.Line, "use one such as String or AWS::EC2::VPC::Id", "%q is not a CloudFormation parameter type", f.ParameterType)
	case asked || f.Type.IsScalar() || f.Type == model.StringList:
		f.Parameter = baseName(f)
	}
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// baseName is the name of the field's parameter, and what follows Has and Is in its conditions.
func baseName(f *model.Field) string {
	if f.Parameter != "" {
		return f.Parameter
	}
	var b strings.Builder
	for _, step := range f.Ancestry() {
		b.WriteString(notAlphanumeric.ReplaceAllString(step.As, ""))
	}
	return b.String()
}
