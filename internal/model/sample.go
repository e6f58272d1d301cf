package model

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/model/regex"
	"github.com/aws-operator/aws-operator/internal/template"
)

// maxSampleItems bounds what a careless minItems or minProperties can make a sample hold.
const maxSampleItems = 20

// ExampleSpec returns a spec with the required fields and every field that has an example, but for those that the driver fills.
// Of examples that the model's rules forbid together, the earlier is kept.
func (m *Model) ExampleSpec() map[string]any {
	examples := m.Spec.Find(func(f *Field) bool { return f.Example != nil && f.Inline() && f.Driver != DriverFills })
	all := m.specWith(examples)
	if m.passesRules(all) {
		return all
	}
	var kept []*Field
	for _, f := range examples {
		if m.passesRules(m.specWith(append(kept, f))) {
			kept = append(kept, f)
		}
	}
	if spec := m.specWith(kept); m.passesRules(spec) {
		return spec
	}
	return all
}

// specWith returns a sample of the required fields, of these, and of their parents.
// Required secrets come from stack.valuesFrom.
func (m *Model) specWith(fields []*Field) map[string]any {
	shown := newSampler(&limit.Budget{})
	for _, f := range fields {
		for ; f != nil; f = f.Parent {
			shown.optional[f] = true
		}
	}
	spec := shown.object(m.Spec, 0)
	var valuesFrom []any
	m.Spec.Walk(func(f *Field) {
		if f.Secret && f.Required && (f.Parent.AlwaysSet() || lookUp(spec, f.Parent.steps()) != nil) {
			valuesFrom = append(valuesFrom, map[string]any{"targetPath": f.Path, "secretKeyRef": map[string]any{"name": "example", "key": f.Name}})
		}
	})
	if valuesFrom != nil {
		spec[FieldStack] = map[string]any{"valuesFrom": valuesFrom}
	}
	return spec
}

func (m *Model) passesRules(spec map[string]any) bool {
	budget := &limit.Budget{}
	typed, err := m.normalizer(budget).normalize(m.Spec, spec, "")
	return err == nil && m.checkRules(ScopeField, "", &Values{typed: typed}, budget) == nil
}

// Sample returns the field's example or default, or else a value made to fit its constraints.
func (f *Field) Sample() any { return newSampler(&limit.Budget{}).value(f, 0) }

// sampler makes up values. They are nil from where the budget ends.
type sampler struct {
	optional map[*Field]bool // the fields to include besides the required ones
	budget   *limit.Budget
}

func newSampler(budget *limit.Budget) sampler { return sampler{map[*Field]bool{}, budget} }

func (s sampler) object(f *Field, n int) map[string]any {
	result := map[string]any{}
	for _, child := range f.Fields {
		if child.Inline() && (child.Required || s.optional[child]) {
			result[child.Name] = s.value(child, n)
		}
	}
	return result
}

// value returns the nth of a series of samples that differ where they can.
func (s sampler) value(f *Field, n int) any {
	given := f.Example
	if given == nil {
		given = f.Default
	}
	switch {
	case s.budget.Spend(10+len(f.Fields)/8, 2*limit.BytesPerNode) != nil:
		return nil
	case given != nil && n == 0:
		if s.budget.Spend(0, 32*len(template.JSONOf(given))) != nil {
			return nil
		}
		return runtime.DeepCopyJSONValue(given)
	case len(f.Enum) > 0:
		return f.Enum[n%len(f.Enum)]
	}
	switch f.Type {
	case String:
		return s.text(f, n)
	case Integer:
		return int64(sampleNumber(f, n))
	case Number:
		return sampleNumber(f, n)
	case Boolean:
		return n%2 == 1
	case Object:
		return s.object(f, n)
	case List, StringList:
		items := []any{}
		for i := range sampleCount(f.MinItems, f) {
			items = append(items, s.value(f.Items, i))
		}
		return items
	case Map, FreeObject:
		entries := map[string]any{}
		for i := range sampleCount(f.MinProperties, f) {
			key := s.text(&Field{Pattern: f.KeyPattern, Regexp: f.KeyRegexp}, i)
			entries[key] = s.value(cmp.Or(f.Values, &Field{Type: String}), i)
		}
		return entries
	default:
		return map[string]any{}
	}
}

func sampleCount(least *int64, f *Field) int {
	// Nested minimums multiply.
	if least == nil || *least < 1 || strings.Count(f.Path, "[")+strings.Count(f.Path, "{") > 2 {
		return 1
	}
	return int(min(*least, maxSampleItems))
}

var formatSamples = map[string]string{
	"date": "2030-01-01", "date-time": "2030-01-01T00:00:00Z", "duration": "1h", "email": "team@example.com",
	"uri": "https://example.com", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "cidr": "192.0.2.0/24",
	"uuid": "00000000-0000-4000-8000-000000000000", "byte": "ZXhhbXBsZQ==",
}

func (s sampler) text(f *Field, n int) string {
	word := "example"
	if n > 0 {
		word += template.TextOf(n + 1)
	}
	candidates := []string{cmp.Or(formatSamples[f.Format], word)}
	if f.MinLength != nil {
		candidates = append(candidates, word+strings.Repeat("a", max(int(min(*f.MinLength, maxParameterBytes))-len(word), 0)))
	}
	if f.MaxLength != nil && int(*f.MaxLength) < len(word) {
		candidates = append(candidates, word[len(word)-int(*f.MaxLength):])
	}
	fits := func(candidate string) bool {
		return candidate != "" && s.budget.Spend(0, len(candidate)) == nil && checkString(f, candidate, s.budget) == nil
	}
	if i := slices.IndexFunc(candidates, fits); i >= 0 {
		return candidates[i]
	}
	for _, repeats := range []int{3, 1, 8, 12, 20, 40, 100, 0} {
		if s.budget.Spend(10*len(f.Pattern), 0) != nil {
			break
		}
		if candidate := regex.Sample(f.Pattern, repeats+n, maxParameterBytes); fits(candidate) {
			return candidate
		}
	}
	return word
}

func sampleNumber(f *Field, n int) float64 {
	value, stride := 1.0, *cmp.Or(f.MultipleOf, new(1.0))
	if f.Minimum != nil {
		value = math.Max(value, *f.Minimum)
	}
	value = (math.Ceil(value/stride) + float64(n)) * stride
	candidates := []float64{value, value + stride}
	if f.Maximum != nil {
		top := math.Floor(*f.Maximum/stride) * stride
		candidates = append(candidates, top, top-stride, (*f.Maximum+*cmp.Or(f.Minimum, f.Maximum))/2)
	}
	for _, candidate := range candidates {
		if checkNumber(f, candidate) == nil {
			return candidate
		}
	}
	return value
}
