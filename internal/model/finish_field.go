package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

var parameterType = regexp.MustCompile(`^(String|Number|CommaDelimitedList|List<[\w:]+>|AWS::[\w:<>]+)$`)

// finishField checks a field's keywords against each other and derives what follows from them, children first.
func finishField(p *problems, m *Model, f *Field) {
	finishKey(p, f)
	for _, child := range f.Fields {
		finishField(p, m, child)
	}
	if element := f.element(); element != nil {
		finishField(p, m, element)
	}
	if f.parent != nil {
		checkKeywords(p, m, f)
		checkPlacement(p, f)
		nameParameter(p, f)
	}
	if !p.any() {
		finishValues(p, f)
	}
}

func finishKey(p *problems, list *Field) {
	for _, name := range list.Key {
		key := list.Items.Child(name)
		if key == nil || !key.Type.IsScalar() || !key.Inline() {
			p.add(list.Line, template.Suggest(name, list.Items.inlineNames()), "the key %q of %s is not a scalar field of its items", name, list.Path)
			continue
		}
		key.Required = key.Required || key.Default == nil
	}
}

func (f *Field) inlineNames() []string {
	var names []string
	for _, child := range f.Fields {
		if child.Inline() {
			names = append(names, child.Name)
		}
	}
	return names
}

func checkKeywords(p *problems, m *Model, f *Field) {
	sources := 0
	for _, given := range []bool{f.Required, f.Default != nil, f.DefaultFrom != "", f.ParameterDefault != nil, f.From != nil, f.Driver == DriverFills} {
		if given {
			sources++
		}
	}
	switch {
	case sources > 1:
		p.add(f.Line, "keep one", "%s has more than one of required, default, defaultFrom, parameterDefault, from and driver: fills", f.Path)
	case !slices.Contains([]DriverUse{"", DriverFills, DriverReads, DriverOnly}, f.Driver):
		p.add(f.Line, "use fills, reads or only", "%s has the unknown driver use %q", f.Path, f.Driver)
	case f.Driver != "" && m.Driver == "":
		p.add(f.Line, "remove the keyword", "%s is for a driver, but the model has none", f.Path)
	case f.Secret && (f.Ref != nil || f.From != nil || f.DefaultFrom != "" || f.Driver != "" || len(f.Rules) > 0):
		p.add(f.Line, "only a Secret fills it, and CEL cannot see it", "the secret %s cannot have ref, from, defaultFrom, driver or rules", f.Path)
	case f.Ref != nil && (f.From != nil || f.DefaultFrom != ""):
		p.add(f.Line, "keep one", "%s has ref beside from or defaultFrom", f.Path)
	case f.UniqueItems && !f.Items.Type.IsScalar():
		p.add(f.Line, "use key for a list of objects", "uniqueItems of %s needs scalar items", f.Path)
	case f.Type == StringList && f.Items.Type != String:
		p.add(f.Line, "remove the items' type", "the items of the stringList %s are not strings", f.Path)
	case inverted(f.Minimum, f.Maximum), inverted(f.MinLength, f.MaxLength), inverted(f.MinItems, f.MaxItems), inverted(f.MinProperties, f.MaxProperties):
		p.add(f.Line, "swap them", "the lower bound of %s is above its upper bound", f.Path)
	case f.MultipleOf != nil && *f.MultipleOf <= 0:
		p.add(f.Line, "use a positive number", "multipleOf of %s is not above 0", f.Path)
	case hiddenFromRules(f) && len(f.Rules) > 0:
		p.add(f.Line, "use a top-level rule with scope: render", "the API server's rules cannot see %s, whose type is not fixed", f.Path)
	}
}

func inverted[T cmp.Ordered](low, high *T) bool { return low != nil && high != nil && *low > *high }

// checkPlacement reports keywords that do not work where the field stands.
func checkPlacement(p *problems, f *Field) {
	switch {
	case f.repeated() && (f.Secret || f.DefaultFrom != "" || f.Driver != "" || f.Parameter != "" || f.ParameterType != "" || f.ParameterDefault != nil):
		p.add(f.Line, "move it out, or read it with CEL", "%s is inside a list or map, so it cannot be a secret, a parameter or the driver's", f.Path)
	case f.Name == "" && (f.Default != nil || f.From != nil):
		p.add(f.Line, "put a default on the list or map itself", "%s cannot have default or from", f.Path)
	case f.Ref != nil && strings.Contains(f.Path, "{"):
		p.add(f.Line, "use a list with a key", "the reference %s is inside a map", f.Path)
	case f.From != nil && (f.parent.Child(f.From.Field) == nil || f.parent.Child(f.From.Field).Ref == nil):
		p.add(f.Line, "name a sibling that has ref", "%s takes its value from %q, which is not a reference", f.Path, f.From.Field)
	case f.Immutable && !f.underImmutable() && (f.Name == "" || slices.ContainsFunc(f.parent.lineage(), isUnkeyedList)):
		p.add(f.Line, "give the list a key, or make the whole of it immutable", "%s cannot be immutable: old and new items cannot be matched", f.Path)
	}
	for _, sibling := range f.parent.Fields {
		if sibling == f {
			break
		}
		if sibling.As == f.As {
			p.add(f.Line, "respell one with as", "%s and %s are both spelt %s in CloudFormation", sibling.Path, f.Path, f.As)
		}
	}
}

func isUnkeyedList(f *Field) bool { return f.Items != nil && len(f.Key) == 0 }

func (f *Field) underImmutable() bool {
	return slices.ContainsFunc(f.parent.lineage(), func(above *Field) bool { return above.Immutable })
}

func nameParameter(p *problems, f *Field) {
	asked := f.Parameter != "" || f.ParameterType != "" || f.ParameterDefault != nil || f.Secret || f.Driver == DriverFills
	possible := f.Type.IsScalar() || f.Items != nil && f.Items.Type.IsScalar()
	switch {
	case f.repeated():
	case asked && !possible:
		p.add(f.Line, "read it with CEL", "%s cannot be a parameter: it is neither a scalar nor a list of scalars", f.Path)
	case f.ParameterType != "" && !parameterType.MatchString(f.ParameterType):
		p.add(f.Line, "use one such as String or AWS::EC2::VPC::Id", "%q is not a CloudFormation parameter type", f.ParameterType)
	case asked || f.Type.IsScalar() || f.Type == StringList:
		f.Parameter = f.stem()
	}
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// stem is the name of the field's parameter, and what follows Has and Is in its conditions.
func (f *Field) stem() string {
	if f.Parameter != "" {
		return f.Parameter
	}
	var b strings.Builder
	for _, step := range f.lineage() {
		b.WriteString(notAlphanumeric.ReplaceAllString(step.As, ""))
	}
	return b.String()
}

// finishValues checks the enum, default and example like typed input, and works out the implied value.
func finishValues(p *problems, f *Field) {
	report := func(keyword string, err error) {
		p.add(f.Line, `change it; a string such as "N" or "8.0" needs quotes`, "the %s is invalid: %v", keyword, err)
	}
	author := normalizer{trusted: true}
	for i, member := range f.Enum {
		value, err := scalarOf(f.Type, member)
		if err != nil {
			report("enum", invalid(f.Path, "%v", err))
			return
		}
		f.Enum[i] = value
	}
	var err error
	if f.Example != nil {
		if _, err = author.normalize(f, f.Example, f.Path); err != nil {
			report("example", err)
		}
	}
	if f.Default == nil {
		f.implied = impliedObject(f)
		return
	}
	if f.Default, err = author.normalize(f, f.Default, f.Path); err != nil {
		report("default", err)
	}
	if !f.Secret {
		f.implied = f.Default
	}
}

// impliedObject returns the defaults of an object that is left out, or nil if it then stays absent.
func impliedObject(f *Field) any {
	if f.Type != Object || f.Name == "" && f.parent != nil {
		return nil
	}
	needsInput := slices.ContainsFunc(f.Fields, func(child *Field) bool { return child.Required })
	if f.parent != nil && needsInput && (!f.Required || f.repeated()) {
		return nil
	}
	defaults := map[string]any{}
	for _, child := range f.Fields {
		if child.implied != nil {
			defaults[child.Name] = child.implied
		}
	}
	if len(defaults) == 0 && f.parent != nil {
		return nil
	}
	return defaults
}
