package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

// What the messages of the limits hold.
const (
	costLimit     = "cost limit of 5000000 steps"
	memoryLimit   = "memory limit of 32 MiB"
	valueLimit    = "limit of 200000 nodes or 4 MiB"
	specLimit     = "limit of 50000 nodes or 4 MiB"
	depthLimit    = "limit of 100 levels"
	templateLimit = "limit of 1 MB"
)

// blowUp is input that would take gigabytes or hours without a limit.
type blowUp struct {
	name, want string
	run        func(testing.TB) error
}

// numbered joins n copies of a format, whose argument counts from 0.
func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func listOf(n int, item func(i int) any) []any {
	items := make([]any, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func names(n int) []any { return listOf(n, func(i int) any { return fmt.Sprint("name-", i) }) }

// aliases returns a YAML list of ten to the power of levels copies of leaf.
func aliases(levels int, leaf string) string {
	text := "&a0 " + leaf
	for i := range levels {
		text = fmt.Sprintf("&a%d [%s%s]", i+1, text, strings.Repeat(fmt.Sprintf(", *a%d", i), 9))
	}
	return text
}

// doubled applies step to start 40 times, as the variable a.
func doubled(start, step string) string {
	return "[" + start + "]" + strings.Repeat(".map(a, "+step+")", 40)
}

// served compiles a model as the operator does one that it has accepted before: with no trial render.
func served(t testing.TB, source string) *model.Model {
	t.Helper()
	m, err := parse.LoadTrusted("m.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func loading(source string) func(testing.TB) error {
	return func(testing.TB) error {
		_, err := parse.Load("m.yaml", []byte(source))
		return err
	}
}

func rendering(source string, spec map[string]any, values ...model.Value) func(testing.TB) error {
	return func(t testing.TB) error {
		_, err := modeltest.RenderSpec(served(t, source), spec, "", values...)
		return err
	}
}

const openFields = `s: {type: string, default: a, unused: true}, l: {items: {type: string}, unused: true}, free: {type: any, unused: true}`

func withCEL(source string) string {
	return modeltest.Small(openFields, "P: !CEL "+template.Quote(source))
}

func withRule(rule string) string {
	return modeltest.Small(openFields, "", "  rules: [{rule: "+template.Quote(rule)+"}]")
}

func celBlowUps() []blowUp {
	long := strings.Repeat("a", 100_000)
	spec := map[string]any{"s": long, "l": names(10_000)}
	var cases []blowUp
	for name, c := range map[string]struct{ source, want string }{
		"replace":                {"spec.s.replace('', spec.s).size()", valueLimit},
		"replace behind ||":      {"spec.s.replace('', spec.s) == '' || true", valueLimit},
		"replace through dyn":    {"dyn(spec.s).replace(dyn('a'), dyn(spec.s), -1).size()", valueLimit},
		"join":                   {"spec.l.join(spec.s).size()", valueLimit},
		"split":                  {"(spec.s + spec.s + spec.s).split('').size()", valueLimit},
		"format":                 {"'%s'.format([spec.l.map(x, spec.s)]).size()", costLimit},
		"long numbers":           {"json(spec.l.map(x, [1e308, 1e308])).size()", valueLimit},
		"string doubled":         {doubled("spec.s", "a + a") + ".size()", valueLimit},
		"string quoted":          {doubled(`'\\'`, "quoteYAML(a)") + ".size()", valueLimit},
		"list doubled":           {doubled("[1]", "a + a") + " == []", valueLimit},
		"list shared":            {doubled("1", "[a, a]") + " == " + doubled("1", "[a, a]"), valueLimit},
		"map shared":             {doubled("1", "{'x': a, 'y': a}") + ".distinct().size()", valueLimit},
		"optional shared":        {doubled("dyn(1)", "dyn([optional.of(a), optional.of(a)])"), valueLimit},
		"list that holds itself": {"cel.bind(a, [], [dyn(a) + [a], a])", depthLimit},
		"range":                  {"lists.range(1000000).size()", valueLimit},
		"many strings":           {"spec.l.map(x, spec.s + x).size()", memoryLimit},
		"many maps":              {"spec.l.map(x, spec.l.map(y, {y: 1}).size())", memoryLimit},
		"nested loops":           {"spec.l.all(x, spec.l.all(y, spec.l.all(z, true)))", costLimit},
		"comparisons in a loop":  {"spec.l.all(x, spec.l == spec.l)", costLimit},
		"in":                     {"spec.l.all(x, x in spec.l)", costLimit},
		"size of a string":       {"spec.l.all(x, size(spec.s) > 0)", costLimit},
		"long key":               {"spec.l.all(x, {'a': true}[spec.s] || true)", costLimit},
		"distinct":               {"spec.l.distinct().size()", costLimit},
		"sets":                   {"sets.equivalent(spec.l, spec.l)", costLimit},
		"indexOf":                {"(spec.s + spec.s).indexOf(spec.s + 'b')", costLimit},
		"match":                  {"spec.s.matches('(a?){1000}(a?){1000}b')", costLimit},
		"match in a loop":        {"spec.l.all(x, !spec.s.matches('(a?){100}b'))", costLimit},
		"match as a condition":   {"spec.l.map(x, spec.s.matches('(a?){100}b') ? 1 : 2).size()", costLimit},
		"pattern from a value":   {`'a'.matches(spec.l.map(x, '\\pL{999}').join())`, costLimit},
		"time zones":             {"spec.l.all(x, [1, 2].all(y, timestamp(0).getHours('Nowhere/' + x) > 0 || true))", costLimit},
	} {
		cases = append(cases, blowUp{"CEL/" + name, c.want, rendering(withCEL(c.source), spec)})
	}

	const replace = "spec.s.replace('', spec.s)"
	fromOutside := []model.Value{{Path: "s", Text: long}, {Path: "l", Text: template.TextOf(names(20_000))}}
	return append(cases,
		blowUp{"defaultFrom", valueLimit, rendering(modeltest.Small(openFields+`, d: {type: string, unused: true, defaultFrom: "`+replace+`"}`, ""), spec)},
		blowUp{"computed parameter", valueLimit, rendering(modeltest.Small(openFields, "P: !Ref C", `  parameters: {C: "`+replace+`"}`), spec)},
		blowUp{"render rule", valueLimit, rendering(modeltest.Small(openFields, "", `  rules: [{scope: render, rule: "`+replace+` != ''"}]`), spec)},
		blowUp{"conditions of references", costLimit, func(t testing.TB) error {
			m := served(t, modeltest.Small(`l: {unused: true, items: {type: string, ref: {kind: K, output: o, when: "spec.l.all(x, x == '')  || spec.l.exists(x, x == '')"}}}`, ""))
			_, err := m.References(map[string]any{"l": names(10_000), "stack": modeltest.Object(t, "valuesFrom: [{targetPath: x}]")})
			return err
		}},
		blowUp{"published value", valueLimit, func(t testing.TB) error {
			m := served(t, modeltest.Small("", "", `  publish: {configMap: {}, values: {v: "outputs.o.replace('', outputs.o)"}}`))
			_, err := m.Publications("demo", "us-east-1", map[string]string{"o": long}, nil)
			return err
		}},
		blowUp{"published keys", "limit of 1 MiB", func(t testing.TB) error {
			keys := map[string]string{}
			for i := range 200 {
				keys[fmt.Sprint("k", i)] = "v"
			}
			m := served(t, modeltest.Small("", "", `  publish: {values: {v: outputs.o}}`))
			_, err := m.Publications("demo", "us-east-1", map[string]string{"o": long}, &v1alpha1.Publish{ConfigMap: &v1alpha1.PublishData{Keys: keys}})
			return err
		}},
		blowUp{"rule/replace", valueLimit, rendering(withRule("self.s.replace('', self.s).size() > 0"), nil, fromOutside...)},
		blowUp{"rule/format", valueLimit, rendering(withRule("self.s.format([1.0]).size() > 0"), nil, model.Value{Path: "s", Text: "%.999999999f"})},
		blowUp{"rule/quantity", costLimit, rendering(withRule("isQuantity(self.s)"), nil, model.Value{Path: "s", Text: "1e-999999999"})},
		blowUp{"rule/findAll", costLimit, rendering(withRule("self.s.findAll('a*b|a').size() > 0"), nil, fromOutside...)},
		blowUp{"rule/long loop", costLimit, rendering(withRule("self.l.all(x, x != '')"), nil, fromOutside...)},
		blowUp{"rule/wide object", costLimit, rendering(modeltest.Small(openFields+numbered(", f%d: {type: string, unused: true}", 4000), "",
			`  rules: [{rule: "lists.range(1000).all(x, self.s != '')"}]`), nil, fromOutside[0])},
		blowUp{"rule/on a field", valueLimit, rendering(modeltest.Small(`s: {type: string, unused: true, rules: [{rule: "self.replace('', self) != ''"}]}`, ""), nil, fromOutside[0])},
		blowUp{"rule/on the object", valueLimit, rendering(modeltest.Small(openFields, "",
			`  rules: [{scope: object, rule: "self.spec.s.replace('', self.spec.s + self.metadata.name) != ''"}]`), nil, fromOutside[0])},
		blowUp{"rule/message", valueLimit, rendering(modeltest.Small(openFields, "",
			`  rules: [{rule: "self.s == 'a'", messageExpression: "self.s.replace('', self.s)"}]`), nil, fromOutside[0])},
	)
}

func definitionBlowUps() []blowUp {
	const shortText = "s: {type: string, required: true, maxLength: 10, unused: true}"
	shared := doubled("1", "[a, a]")
	nested := func(levels int, inner string, wrap func(inner string) string) string {
		for range levels {
			inner = wrap(inner)
		}
		return inner
	}
	var loops string
	for i := range 40 {
		loops += fmt.Sprintf("[{Fn::Each: 'a%d in [{a%[2]d: a%[2]d}]', P: ", i+1, i)
	}
	field := func(definition string) func(testing.TB) error {
		return loading(modeltest.Small("f: "+definition, `P: !CEL "spec.?f"`))
	}
	return []blowUp{
		{"list shared", valueLimit, loading(withCEL(shared + " == " + shared))},
		{"rule on the defaults", valueLimit, loading(withRule(shared + " == " + shared))},
		{"rule on a field's default", valueLimit, field(`{type: integer, default: 1, rules: [{rule: "[` + shared + `] == [` + shared + `]"}]}`)},
		{"type doubled", costLimit, loading(withCEL(doubled("1", "{a: a}")))},
		{"type doubled in a rule", costLimit, loading(withRule(doubled("1", "{a: a}") + ".size() > 0"))},
		{"type doubled by loops", costLimit, loading(modeltest.Small("", "P: [{Fn::Each: 'a0 in [1]', P: "+loops+"1"+strings.Repeat("}]", 41)))},
		{"long expression", costLimit, loading(withCEL("[" + strings.Repeat("1 == 1, ", 10_000) + "]"))},
		{"many loops", memoryLimit, loading(modeltest.Small(openFields, "P: ["+strings.Repeat("{Fn::Each: x in spec.l}, ", 20_000)+"]"))},
		{"nested defaults", specLimit, field(nested(12, "{type: integer, default: 1}", func(inner string) string {
			return "{default: [{}, {}, {}, {}, {}, {}, {}, {}, {}, {}], items: {fields: {f: " + inner + "}}}"
		}))},
		{"nested minItems", memoryLimit, field("{required: true, minItems: 20, items: {minItems: 20, items: {minItems: 20, items: {fields: {" +
			numbered("f%d: {type: string, required: true, minLength: 4000}, ", 100) + "}}}}}")},
		{"examples", memoryLimit, field("{required: true, minItems: 20, items: {minItems: 20, items: {minItems: 20, items: {fields: {l: {required: true, " +
			"items: {type: string, example: " + strings.Repeat("a", 500_000) + "}}}}}}}")},
		{"large pattern", costLimit, field(`{type: string, pattern: '` + strings.Repeat(`\pL`, 20_000) + `'}`)},
		{"repeated pattern", costLimit, field(`{type: string, pattern: '` + strings.Repeat(`a{1000}`, 3000) + `'}`)},
		{"one pattern in many fields", costLimit, loading(modeltest.Small(numbered(`f%d: {type: string, unused: true, pattern: '^[\p{L}\p{N}]{1,450}$'}, `, 1000), ""))},
		{"patterns in rules", memoryLimit, loading(modeltest.Small(shortText, "", "  rules: ["+strings.Repeat(`{rule: "self.s.matches(r'^\\pL{900}$')"}, `, 60)+"]"))},
		{"converted patterns in rules", memoryLimit, loading(modeltest.Small(shortText, "", "  rules: ["+strings.Repeat(`{rule: "self.s.find(string(br'^\\pL{900}$')) != ''"}, `, 60)+"]"))},
		{"key patterns", memoryLimit, loading(modeltest.Small(numbered(`m%d: {unused: true, maxProperties: 1, keyPattern: '^\pL{900}$', values: {type: integer}}, `, 60), ""))},
		{"long paths", memoryLimit, field(nested(40, "{fields: {"+numbered("f%d: {type: string, required: true}, ", 4000)+"}}", func(inner string) string {
			return "{fields: {" + strings.Repeat("n", 250) + ": " + inner + "}}"
		}))},
		{"short names", costLimit, loading(modeltest.Small("", "", "  shortNames: ["+numbered("n%d, ", 100_000)+"]"))},
		{"outputs", costLimit, loading(modeltest.Small("", "", "    Outputs: {"+numbered("O%d: {Value: a}, ", 30_000)+"}"))},
		{"conditions", costLimit, loading(modeltest.Small("a: {type: string}", "P: ["+strings.Repeat("!Ref A, ", 50_000)+"]",
			"        Condition: C", "    Conditions: {C: !And [!Condition C, !Condition C]}"))},
	}
}

func templateBlowUps() []blowUp {
	spec, long := map[string]any{"l": names(400)}, strings.Repeat("k", 1000)
	twoLoops := func(body string) string {
		return modeltest.Small(openFields, "P: [{Fn::Each: x in spec.l, P: [{Fn::Each: y in spec.l, "+body+"}]}]")
	}
	stack := func(text string) func(testing.TB) error {
		return func(t testing.TB) error {
			_, err := modeltest.RenderSpec(modeltest.StackKind(t), map[string]any{"template": "Resources: {R: {Type: T}}\nMetadata: " + text}, "")
			return err
		}
	}
	override := func(text string) func(testing.TB) error {
		return func(t testing.TB) error {
			_, err := modeltest.RenderSpec(modeltest.Widget(t), modeltest.WidgetSpec(t, "cloudFormationTemplateName: mine"), declaring("", "Metadata: "+text))
			return err
		}
	}
	subs := "x"
	for range 20 {
		subs = `!Sub ["` + strings.Repeat("${v}", 10) + `", {v: ` + subs + `}]`
	}
	return []blowUp{
		{"nested Fn::Each", memoryLimit, rendering(twoLoops("P: [{Fn::Each: z in spec.l, Fn::CEL: 'null'}]"), spec)},
		{"long key in a loop", templateLimit, rendering(twoLoops(long+": 1"), spec)},
		{"long variable in a loop", templateLimit, rendering(twoLoops("Fn::Sub: [a, {"+long+": !CEL '1'}]"), spec)},
		{"long key from CEL", templateLimit, rendering(twoLoops(`Fn::CEL: "{'`+long+`': 1}"`), spec)},
		{"DependsOn", templateLimit, rendering(modeltest.Small(openFields, "", "        DependsOn: ["+strings.Repeat("S, ", 50_000)+"]", "      S: {Type: T, Fn::Each: x in spec.l}"), spec)},
		{"repeated resources", "500 resources", rendering(modeltest.Small(openFields, "", numbered("      S%d: {Type: T, Fn::Each: x in spec.l}\n", 100)), spec)},
		{"aliases", valueLimit, stack(aliases(9, "x"))},
		{"aliases of a string", valueLimit, stack(aliases(4, long))},
		{"aliases of escapes", templateLimit, stack(aliases(3, `"`+strings.Repeat(`\a`, 4000)+`"`))},
		{"tiny items", valueLimit, stack("\n" + strings.Repeat("-\n", 700_000))},
		{"tiny keys", valueLimit, stack("{" + strings.Repeat("a,", 450_000) + "}")},
		{"most nodes that are parsed", valueLimit, stack("{" + strings.Repeat("a,", 199_000) + "}")},
		{"brackets", valueLimit, stack("[" + strings.Repeat("[[[[[[[[[]]]]]]]]],", 70_000) + "]")},
		{"comments", valueLimit, stack("a\n" + strings.Repeat("#\n\n", 450_000))},
		{"aliases in an override", valueLimit, override(aliases(9, "x"))},
		{"nested Fn::Sub", costLimit, override(subs)},
	}
}

func valueBlowUps() []blowUp {
	open := modeltest.Small(openFields, "")
	var many []model.Value
	for i := range 100 {
		many = append(many, model.Value{Path: fmt.Sprint("free.k", i), Text: "[" + aliases(4, "x") + "]"})
	}
	var deep any = "x"
	for range 5000 {
		deep = []any{deep}
	}
	empty := listOf(10_000, func(int) any { return map[string]any{} })
	return []blowUp{
		{"aliases", valueLimit, rendering(open, nil, model.Value{Path: "free", Text: "[" + aliases(9, "x") + "]"})},
		{"many values", specLimit, rendering(open, nil, many...)},
		{"comma-joined list", specLimit, rendering(open, nil, model.Value{Path: "l", Text: strings.Repeat("a,", 500_000)})},
		{"deep value", depthLimit, rendering(open, nil, model.Value{Path: "free", Text: strings.Repeat("[", 5000)})},
		{"deep spec", depthLimit, rendering(open, map[string]any{"free": deep})},
		{"long key", memoryLimit, rendering(open, map[string]any{"free": map[string]any{strings.Repeat("k", 500_000): names(40_000)}})},
		{"large default in each item", specLimit, rendering(modeltest.Small("l: {unused: true, items: {fields: {d: {type: string, default: "+strings.Repeat("a", 500_000)+"}}}}", ""), map[string]any{"l": empty})},
		{"many fields in each item", costLimit, rendering(modeltest.Small("l: {unused: true, items: {fields: {"+numbered("f%d: {type: string}, ", 4000)+"}}}", ""), map[string]any{"l": empty})},
		{"pattern", costLimit, rendering(modeltest.Small("s: {type: string, unused: true, pattern: '(a?){1000}b'}", ""), map[string]any{"s": strings.Repeat("a", 1_000_000)})},
		{"references", "limit of 1000 references", func(t testing.TB) error {
			_, err := served(t, modeltest.Small("l: {unused: true, items: {type: string, ref: {kind: K, output: o}}}", "")).References(map[string]any{"l": names(40_000)})
			return err
		}},
	}
}

func eachBlowUp(visit func(name string, c blowUp)) {
	for group, cases := range map[string][]blowUp{
		"expression": celBlowUps(), "definition": definitionBlowUps(), "template": templateBlowUps(), "value": valueBlowUps(),
	} {
		for _, c := range cases {
			visit(group+"/"+c.name, c)
		}
	}
}

func TestWhatWouldBlowUpIsRefusedAndTheLimitNamed(t *testing.T) {
	eachBlowUp(func(name string, c blowUp) {
		t.Run(name, func(t *testing.T) {
			if err := c.run(t); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %.600v, want %s", err, c.want)
			}
		})
	})
}

// BenchmarkRefusal shows how long each refusal takes, and how much it allocates in all.
func BenchmarkRefusal(b *testing.B) {
	eachBlowUp(func(name string, c blowUp) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if c.run(b) == nil {
					b.Fatal("it was accepted")
				}
			}
		})
	})
}

func TestWhatCloudFormationTakesIsWithinTheLimits(t *testing.T) {
	items := listOf(499, func(i int) any {
		return map[string]any{"name": fmt.Sprint("name-", i), "tags": names(20), "text": strings.Repeat("word ", 300)}
	})
	m := modeltest.MustLoad(t, modeltest.Small(
		`l: {key: name, maxItems: 499, items: {fields: {name: {type: string, maxLength: 64, pattern: '^[\p{L}\p{N}-]{1,64}$'}, tags: {items: {type: string}}, text: {type: string}}}}`,
		`Unique: !CEL "spec.l.all(x, spec.l.exists_one(y, y.name == x.name))", Hash: !CEL "hash(spec.l.map(x, x.name).distinct().sort())"`,
		`      S: {Type: T, Fn::Each: x in spec.l, Properties: {Text: !Sub ["${t}", {t: !CEL "x.text.replace('word', 'WORD')"}], Tags: [{Fn::Each: y in x.tags, Key: !CEL y}]}}`,
		`  rules: [{rule: "!has(self.l) || self.l.all(x, x.name.matches('^name-[0-9]+$'))"}]`))
	r := modeltest.MustRender(t, m, nil, model.Value{Path: "l", Text: template.JSONOf(items)})
	if len(r.Body) < 850_000 {
		t.Errorf("the template has only %d bytes", len(r.Body))
	}

	// Short keys and values give a template the most nodes for its size.
	text := "Resources:\n" + numbered("  R%d:\n    Type: T\n    Properties:\n"+strings.ReplaceAll(numbered("      Key%d:\n        Ref: Name\n", 85), "%", "%%"), 500)
	r = modeltest.MustRender(t, modeltest.StackKind(t), map[string]any{"template": text})
	if len(r.Body) < 950_000 {
		t.Errorf("the Stack's template has only %d bytes", len(r.Body))
	}
}

func TestAPatternThatIsUsedAgainIsCountedOnce(t *testing.T) {
	// AWS's pattern for a tag compiles to megabytes.
	const tag = `^[\p{L}\p{Z}\p{N}_.:/=+\-@]{1,256}$`
	items := model.Value{Path: "l", Text: template.TextOf(names(2000))}
	for name, run := range map[string]func(testing.TB) error{
		"by fields":   loading(modeltest.Small(numbered("f%d: {type: string, unused: true, pattern: '"+tag+"'}, ", 50), "")),
		"by a loop":   rendering(withCEL("spec.l.all(x, x.matches(r'"+tag+"'))"), nil, items),
		"by a rule":   rendering(withRule("self.l.all(x, x.matches(r'"+tag+"'))"), nil, items),
		"by Fn::Each": rendering(modeltest.Small(openFields, "P: [{Fn::Each: x in spec.l, Q: !CEL "+template.Quote("x.matches(r'"+tag+"')")+"}]"), nil, items),
		"by the rule of each item": rendering(modeltest.Small(
			"l: {unused: true, items: {type: string, rules: [{rule: "+template.Quote("self.matches(r'"+tag+"')")+"}]}}", ""), nil, items),
		"by a rule on the most addresses that a WAF IP set takes": rendering(withRule(`self.l.all(x, x.matches('^([0-9]{1,3}[.]){3}[0-9]{1,3}/[0-9]{1,2}$'))`), nil,
			model.Value{Path: "l", Text: strings.Repeat("192.168.100.100/32,", 10_000)}),
	} {
		if err := run(t); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestASampleOfAPatternThatMatchesNothingEnds(t *testing.T) {
	pattern := strings.Repeat("(", 30) + `\b` + strings.Repeat(")*", 30) + "@"
	m := modeltest.MustLoad(t, modeltest.Small("s: {type: string, required: true, pattern: '"+pattern+"'}", "P: !Ref S"))
	if got := m.Field("s").Sample(); got != "@" {
		t.Errorf("the sample is %q", got)
	}
}

func TestAModelWithTheMostFieldsRulesAndExpressionsLoads(t *testing.T) {
	group := "o%d: {rules: [" + strings.Repeat(`{rule: "self.s != 'b' || self.n0 > %[1]d"}, `, 10) + "], fields: {" +
		"s: {type: string, default: a, maxLength: 64, pattern: '^[a-z][-a-z0-9]{0,20}$'}, " + numbered("n%d: {type: integer, default: 1}, ", 97) + "}}, "
	modeltest.MustLoad(t, modeltest.Small(numbered(group, 50),
		"All: !CEL properties, "+numbered(`P%[1]d: !CEL "spec.o0.n0 > %[1]d ? spec.o1.s + '-' + object.name : 'none'", `, 1999)))
}
