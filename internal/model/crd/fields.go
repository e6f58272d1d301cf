package crd

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/regex"
	"github.com/aws-operator/aws-operator/internal/template"
)

// The API server refuses a CRD whose rules could cost over 10 million each or 100 million together, and compiles
// every one of them. The rules that keep CloudFormation's syntax out of users' values get a part of that; the rest is left to the model's own.
const (
	guardCostEach  = 2_000_000
	guardCostTotal = 30_000_000
	guardRules     = 60
	requestBytes   = 3 << 20 // the length that the API server assumes for an unbounded string
)

// schemaBuilder turns the field tree into OpenAPI.
type schemaBuilder struct {
	trusted bool // the kind's users may write CloudFormation
	full    bool // adds the rules that the compiler writes; Merge makes those checks in Go
	cost    float64
	rules   int
}

// objectSchema returns the root schema without its status.
func objectSchema(m *model.Model, full bool) props {
	b := &schemaBuilder{trusted: m.Passthrough, full: full}
	spec := b.field(m.Spec, 1)
	spec.Description = "What the " + m.Kind + " should be."
	maps.Copy(spec.Properties, reservedSchemas(m))
	spec.Default = rawJSON(specDefaults(m))
	root := props{Type: "object", Description: m.Description, Properties: map[string]props{}}
	root.XValidations = authorRules(m.Spec, model.ScopeObject)
	if full {
		spec.XValidations = append(spec.XValidations, specRules(m)...)
		root.XValidations = slices.Concat(root.XValidations, stepRules(m), requiredRules(m.Spec))
	}
	root.Properties["spec"] = spec
	return root
}

func specDefaults(m *model.Model) map[string]any {
	own, _ := m.Spec.EffectiveDefault.(map[string]any)
	defaults := maps.Clone(own)
	defaults[model.FieldStack] = stackDefaults(m)
	return defaults
}

// field returns a field's schema. copies is how often it can occur in one object.
func (b *schemaBuilder) field(f *model.Field, copies float64) props {
	var s props
	switch f.Type {
	case model.Object:
		s = b.object(f, copies)
	case model.List:
		s = listOf(b.field(f.Items, copies*bound(f.MaxItems)), "")
		s.MinItems, s.MaxItems = atLeastOne(f, f.MinItems), f.MaxItems
		if len(f.Key) > 0 {
			s.XListType, s.XListMapKeys = new("map"), f.Key
		} else if f.UniqueItems {
			s.XListType = new("set")
		}
	case model.StringList:
		s = b.stringList(f)
	case model.Map:
		s = b.entries(f, copies)
	case model.FreeObject:
		s = props{Type: "object", XPreserveUnknownFields: new(true), MinProperties: f.MinProperties, MaxProperties: f.MaxProperties}
	case model.Any:
		s = props{XPreserveUnknownFields: new(true)}
	case model.String:
		s = b.text(f, copies)
	default:
		s = props{
			Type: string(f.Type), Format: f.Format, Enum: enumOf(f.Enum...), Minimum: f.Minimum, Maximum: f.Maximum, MultipleOf: f.MultipleOf,
			ExclusiveMinimum: f.ExclusiveMinimum, ExclusiveMaximum: f.ExclusiveMaximum,
		}
	}
	s.Description = describe(f)
	if f.EffectiveDefault != nil {
		s.Default = rawJSON(f.EffectiveDefault)
	}
	s.XValidations = append(authorRules(f, model.ScopeField), s.XValidations...)
	return s
}

func bound(limit *int64) float64 { return float64(*cmp.Or(limit, new(int64(requestBytes)))) }

// atLeastOne keeps a required field from being given as empty, which means unset.
func atLeastOne(f *model.Field, least *int64) *int64 {
	if f.Required && !f.AllowEmpty && (least == nil || *least == 0) {
		return new(int64(1))
	}
	return least
}

// describe adds what kubectl explain cannot show by itself.
func describe(f *model.Field) string {
	var notes []string
	note := func(applies bool, word, text string) {
		if applies && !strings.Contains(strings.ToLower(f.Description), word) {
			notes = append(notes, text)
		}
	}
	note(f.Type == model.StringList, "comma", "A list of strings, or one comma-separated string.")
	note(f.Required && !f.Repeated(), "required", "Required.")
	note(f.Immutable, "immutable", "Immutable.")
	return strings.TrimSpace(f.Description + " " + strings.Join(notes, " "))
}

func (b *schemaBuilder) object(f *model.Field, copies float64) props {
	s := props{Type: "object", Properties: map[string]props{}}
	// In name order, so that the budget is spent alike however the file is ordered.
	for _, child := range f.SortedFields() {
		if !child.Inline() {
			continue
		}
		s.Properties[child.Name] = b.field(child, copies)
		// Elsewhere valuesFrom may supply the field, which only a rule at the root can tell.
		if child.Required && child.Repeated() {
			s.Required = append(s.Required, child.Name)
		}
	}
	if b.full && f.Name == "" && (f.Parent == nil || !f.Immutable && !f.UnderImmutable()) {
		s.XValidations = immutableRules(f, f)
	}
	return s
}

func (b *schemaBuilder) entries(f *model.Field, copies float64) props {
	s := mapOf(b.field(f.Values, copies*bound(f.MaxProperties)), "")
	s.MinProperties, s.MaxProperties = atLeastOne(f, f.MinProperties), f.MaxProperties
	if HiddenFromRules(f) {
		return s
	}
	keys := copies * float64(*cmp.Or(f.MaxProperties, new(int64(requestBytes/6))))
	if f.KeyPattern != "" && b.reserveCost(keys*float64(10+len(f.KeyPattern)/4)) {
		s.XValidations = append(s.XValidations, rule{Rule: "self.all(k, k.matches(" + strconv.Quote(f.KeyPattern) + "))", Message: "every key must match " + template.OneLine(f.KeyPattern)})
	}
	if !b.trusted && b.reserveCost(keys*15) {
		s.XValidations = append(s.XValidations, rule{
			Rule:    "self.all(k, k != 'Ref' && !k.startsWith('Fn::') && !k.contains('" + model.DynamicReference + "'))",
			Message: "a key may not be Ref, start with Fn:: or hold " + model.DynamicReference + ", which CloudFormation would evaluate",
		})
	}
	return s
}

func (b *schemaBuilder) reserveCost(cost float64) bool {
	if !b.full || cost > guardCostEach || b.cost+cost > guardCostTotal || b.rules == guardRules {
		return false
	}
	b.cost += cost
	b.rules++
	return true
}

func (b *schemaBuilder) text(f *model.Field, copies float64) props {
	s := props{Type: "string", Pattern: f.Pattern, Format: f.Format, Enum: enumOf(f.Enum...), MinLength: atLeastOne(f, f.MinLength), MaxLength: f.MaxLength}
	if emptyIsUnset := f.Name != "" && !f.Required && !f.AllowEmpty; emptyIsUnset {
		allowEmpty(&s, f)
	}
	if b.trusted || len(f.Enum) > 0 || !regex.MayContain(f.Pattern, '{') {
		return s
	}
	size := float64(requestBytes)
	if f.MaxLength != nil {
		size = 4 * float64(*f.MaxLength) // bytes, and the API server does not cap it
	}
	if b.reserveCost(copies * (size/10 + 5)) {
		s.XValidations = []rule{{Rule: "!self.contains('" + model.DynamicReference + "')", Message: model.DynamicReferenceAdvice}}
	} else {
		// This costs nothing, but its message says less.
		s.Not = &props{Pattern: regexp.QuoteMeta(model.DynamicReference)}
	}
	return s
}

// allowEmpty lets "" through a string's constraints.
func allowEmpty(s *props, f *model.Field) {
	if len(f.Enum) > 0 && !slices.Contains(f.Enum, any("")) {
		s.Enum = append(s.Enum, *rawJSON(""))
	}
	if f.Regexp != nil && !f.Regexp.MatchString("") {
		s.Pattern = "^$|" + f.Pattern
	}
	strict := props{Format: s.Format}
	if s.MinLength != nil && *s.MinLength > 1 {
		strict.MinLength = s.MinLength
	}
	if s.Format, s.MinLength = "", nil; strict.Format != "" || strict.MinLength != nil {
		s.AnyOf = []props{strict, {MaxLength: new(int64(0))}}
	}
}

// stringList has no type, so each keyword applies only to the form that it suits.
func (b *schemaBuilder) stringList(f *model.Field) props {
	items := (&schemaBuilder{trusted: b.trusted}).text(f.Items, 0)
	s := listOf(items, "")
	s.Type, s.XPreserveUnknownFields = "", new(true)
	s.MinItems, s.MaxItems, s.MinLength = atLeastOne(f, f.MinItems), f.MaxItems, atLeastOne(f, nil)
	// No list has these bounds, so "not" passes lists and clean strings, and refuses every other type.
	s.Not = &props{Pattern: regexp.QuoteMeta(model.DynamicReference), MinItems: new(int64(1)), MaxItems: new(int64(0))}

	member, anchored := regex.Unanchor(f.Items.Pattern)
	if len(f.Items.Enum) > 0 {
		var choices []string
		for _, choice := range f.Items.Enum {
			choices = append(choices, regexp.QuoteMeta(template.TextOf(choice)))
		}
		member, anchored = strings.Join(choices, "|"), true
	}
	if anchored {
		s.Pattern = `^[\s,]*((` + member + `)\s*(,[\s,]*|$))*$`
	}
	const mostRepeats = 1000 // RE2's
	least, most := *cmp.Or(s.MinItems, new(int64(0))), ""
	if f.MaxItems != nil && *f.MaxItems <= mostRepeats {
		most = template.TextOf(*f.MaxItems)
	}
	if (least > 0 || most != "") && least <= mostRepeats {
		s.AllOf = []props{{Pattern: fmt.Sprintf(`^$|^[\s,]*([^\s,][^,]*(,[\s,]*|$)){%d,%s}$`, least, most)}}
	}
	return s
}
