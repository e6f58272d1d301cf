package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const queueYAML = `Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub "${AWS::StackName}/é"
      Policy: |
        a
        b
`

const queueBody = `{"Resources":{"Queue":{"Properties":{"Policy":"a\nb\n","QueueName":{"Fn::Sub":"${AWS::StackName}/é"}},"Type":"AWS::SQS::Queue"}}}`

func toUTF16(text string, bigEndian bool) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

func TestEveryEncodingGivesTheSameBody(t *testing.T) {
	for name, text := range map[string]string{
		"YAML":                 queueYAML,
		"a byte order mark":    "\ufeff" + queueYAML,
		"CRLF":                 strings.ReplaceAll(queueYAML, "\n", "\r\n"),
		"UTF-16LE":             toUTF16("\ufeff"+queueYAML, false),
		"UTF-16BE":             toUTF16("\ufeff"+queueYAML, true),
		"UTF-16 with no mark":  toUTF16(queueYAML, false),
		"empty documents":      "---\n# nothing\n---\n" + queueYAML + "---\n",
		"JSON":                 queueBody,
		"JSON with tabs":       "\t" + strings.ReplaceAll(queueBody, "{\"", "{\n\t\""),
		"JSON with own escape": strings.NewReplacer("/", `\/`, "é", `\u00e9`).Replace(queueBody),
	} {
		parsed, err := Parse("t", []byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if parsed.Body() != queueBody {
			t.Errorf("%s: body %s", name, parsed.Body())
		}
	}
}

func convertText(t interface{ Fatalf(string, ...any) }, text string) *Node {
	docs, err := Read("t", []byte(text))
	if err != nil || len(docs) != 1 {
		t.Fatalf("reading %q: %d documents, %v", text, len(docs), err)
	}
	n, err := Convert("t", docs[0])
	if err != nil {
		t.Fatalf("converting %q: %v", text, err)
	}
	return n
}

func TestValuesKeepTheirCharacters(t *testing.T) {
	for source, want := range map[string]string{
		"012345678901":                          `"012345678901"`,
		"1.30":                                  `1.30`,
		"2012-10-17":                            `"2012-10-17"`,
		"N":                                     `"N"`,
		"yes":                                   `"yes"`,
		"1209600":                               `1209600`,
		"123456789012345678901234":              `123456789012345678901234`,
		"0x1F":                                  `"0x1F"`,
		"True":                                  `true`,
		`"5"`:                                   `"5"`,
		"!GetAtt A.Endpoint.Port":               `{"Fn::GetAtt":["A","Endpoint.Port"]}`,
		"!GetAZs":                               `{"Fn::GetAZs":""}`,
		"!Not [!Condition A]":                   `{"Fn::Not":[{"Condition":"A"}]}`,
		"!Base64 {Ref: A}":                      `{"Fn::Base64":{"Ref":"A"}}`,
		"[&a {x: 1, y: 2}, {<<: *a, y: 3}]":     `[{"x":1,"y":2},{"x":1,"y":3}]`,
		"{10: a, true: b, 012: c, empty: null}": `{"012":"c","10":"a","empty":null,"true":"b"}`,
	} {
		n := convertText(t, "v: "+source)
		if got := n.Get("v").JSON(); got != want {
			t.Errorf("%s gives %s, want %s", source, got, want)
		}
		printed, err := n.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if got := convertText(t, string(printed)).Get("v").JSON(); got != want {
			t.Errorf("%s prints as %s", source, printed)
		}
	}
}

func TestYAMLQuotesWhatOlderParsersMisread(t *testing.T) {
	printed, err := convertText(t, "[N, off, 012, 2012-10-17, 1_000, 12:30, plain]").YAML()
	if want := `- "N" - "off" - "012" - "2012-10-17" - "1_000" - "12:30" - plain`; err != nil || strings.Join(strings.Fields(string(printed)), " ") != want {
		t.Errorf("printed %s, %v", printed, err)
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func TestBadInputIsRefusedWithItsPlace(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "t: the template is empty"},
		{"just words", "t:1: this is a string"},
		{"\xff\xfe\xfd", "not UTF-8"},
		{"a: [1,\nb: }", "not valid YAML or JSON"},
		{queueYAML + "---\n" + queueYAML, "t:9: a second document"},
		{queueYAML + "Output: {}", `t:9: a CloudFormation template has no section "Output"; did you mean Outputs?`},
		{queueYAML + "Resources: {}", `t:9: the key "Resources" appears twice`},
		{queueYAML + "Outputs: [a]", "t:9: Outputs is a list"},
		{queueYAML + "Description: !Reff a", "t:9: CloudFormation has no tag !Reff; did you mean Ref?"},
		{queueYAML + "Parameters: {A: {}}", "t:9: the parameter A has no Type"},
		{"{\n\"Resources\": {\n\"A\": {}}}", "t:3: the resource A has no Type"},
		{"Description: x", "no resources"},
		{"a: &a [*a]", "contains itself"},
		{aliasBomb(), "aliases expanded"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 9) + "]", "aliases expanded"},
		{strings.Repeat("[", 100_000), "deeper than the limit"},
		{"a: " + strings.Repeat("[", 100_000), "deeper than the limit"},
		{"a: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "deeper than the limit"},
		{"a: [" + strings.Repeat("1,", MaxNodes), "limit of 200000 nodes"},
		{strings.Repeat("#", MaxBytes+1), "larger than the limit of 2 MiB"},
	} {
		_, err := Parse("t", []byte(c.text))
		if located := (*Error)(nil); !errors.As(err, &located) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestCapabilitiesFollowFromTheResources(t *testing.T) {
	for text, want := range map[string]string{
		"Resources: {A: {Type: AWS::SQS::Queue}}":                           "",
		"Resources: {A: {Type: AWS::IAM::Role}}":                            "IAM",
		"Resources: {A: {Type: AWS::IAM::Role, Properties: {RoleName: a}}}": "IAM NAMED_IAM",
		"Resources: {A: {Type: AWS::CloudFormation::Stack}}":                "AUTO_EXPAND IAM NAMED_IAM",
		"{Transform: AWS::Serverless-2016-10-31, Globals: {}}":              "AUTO_EXPAND IAM NAMED_IAM",
	} {
		parsed, err := Parse("t", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.ReplaceAll(strings.Join(parsed.Capabilities(), " "), "CAPABILITY_", ""); got != want {
			t.Errorf("%s needs %q, want %q", text, got, want)
		}
	}
}

func TestSplitSub(t *testing.T) {
	want := []Piece{{Text: "a${!b}"}, {Text: "${C}", Name: "C"}, {Text: "${ D.E.F }", Name: "D", Attribute: "E.F"}, {Text: "${}${open"}}
	if diff := cmp.Diff(want, SplitSub("a${!b}${C}${ D.E.F }${}${open")); diff != "" {
		t.Error(diff)
	}
}

func TestAnyStringSurvivesPrinting(t *testing.T) {
	awkward := rapid.StringOf(rapid.RuneFrom([]rune(" \t\n\r\"'\\:#-|>!&*[]{},?%@`~y01.e<=\u0085\u2028\ufeff\x00\x7fé😀")))
	for seed := range 2000 {
		text := awkward.Example(seed)
		n := &Node{Kind: Map}
		n.Add("plain", NewString(text))
		n.Add("tagged", NewCall("Fn::Sub", NewString(text)))
		n.Add("flow", NewCall("Fn::Join", NewList(NewString(text), NewList(NewString(text)))))
		var decoded struct{ Plain string }
		if err := json.Unmarshal([]byte(n.JSON()), &decoded); err != nil || decoded.Plain != text {
			t.Fatalf("%q prints as the JSON %s: %v", text, n.JSON(), err)
		}
		printed, err := n.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if got := convertText(t, string(printed)).JSON(); got != n.JSON() {
			t.Fatalf("%q prints as the YAML\n%s\nwhich reads as %s", text, printed, got)
		}
	}
}

func TestCorpusSurvivesPrinting(t *testing.T) {
	if os.Getenv("CORPUS_DIR") == "" {
		t.Skip("CORPUS_DIR names no folder of real templates")
	}
	files, _ := filepath.Glob(filepath.Join(os.Getenv("CORPUS_DIR"), "*"))
	files = slices.DeleteFunc(files, func(f string) bool { return filepath.Ext(f) != ".json" && filepath.Ext(f) != ".yaml" })
	if len(files) == 0 {
		t.Fatal("CORPUS_DIR holds no templates")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := Parse(file, data)
		if err != nil {
			t.Error(err)
			continue
		}
		printed, err := parsed.Root.YAML()
		if err != nil || convertText(t, string(printed)).JSON() != parsed.Body() {
			t.Errorf("%s changes when printed: %v", file, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{queueYAML, queueBody, toUTF16(queueYAML, true), aliasBomb(), "a: &a [*a]", "{<<: [1]}", `{"Transform":[]} {}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := Parse("t", data)
		if err != nil {
			if located := (*Error)(nil); !errors.As(err, &located) {
				t.Fatalf("%v has no place", err)
			}
			return
		}
		if body := parsed.Body(); len(body) <= MaxBytes {
			if again, err := Read("t", []byte(body)); err == nil && convertText(t, body).JSON() != body || !json.Valid([]byte(body)) {
				t.Fatalf("the body %s is not canonical JSON (%d documents)", body, len(again))
			}
		}
	})
}
