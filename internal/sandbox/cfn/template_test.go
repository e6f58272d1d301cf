package cfn_test

import (
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

type world struct{}

func (world) StackOutput(o cfn.StackOutput) (string, error) { return o.Stack + "." + o.Output, nil }

func (world) Import(name string) (string, error) { return "imported-" + name, nil }

func (world) Attribute(id, name string) (any, error) {
	if id == "Later" {
		return cfn.Unknown, nil
	}
	return id + "/" + name, nil
}

// run evaluates the resource R of a template.
func run(body string, given map[string]string) (string, error) {
	t, err := cfn.Parse(body)
	if err != nil {
		return "", err
	}
	values, err := t.Values(given)
	if err != nil {
		return "", err
	}
	in, err := t.Bind(values, cfn.Stack{Region: "eu-west-1"})
	if err != nil {
		return "", err
	}
	d, err := in.Resource("R", world{})
	if err == nil {
		_, err = in.Outputs(world{})
	}
	return cfn.JSON(d.Properties["V"]), err
}

const frame = `
Transform: AWS::LanguageExtensions
Parameters:
  List: {Type: CommaDelimitedList, Default: "a, b"}
  Text: {Type: String, Default: "${List}"}
Mappings: {M: {a: {b: [1, true]}}}
Conditions:
  Yes: !Or [!Equals [1, "1"], !Condition No]
  No: !And [!Equals [a, a], !Not [!Equals [True, "true"]]]
Resources:
  Other: {Type: A::B::C}
  Later: {Type: A::B::C}
  Off: {Type: A::B::C, Condition: No}
  R:
    Type: A::B::C
    Properties:
      V: `

func TestFunctions(t *testing.T) {
	for expression, want := range map[string]string{
		`!Ref List`: `["a","b"]`,
		`!Sub "${Text} ${!Text} ${Other} ${Other.A.B} ${AWS::Region}"`: `"${List} ${Text} Other/ Other/A.B eu-west-1"`,
		`!Sub ["${X}", {X: !GetAtt [Other, Arn]}]`:                     `"Other/Arn"`,
		`!Join ["-", !Split [",", "a,,b"]]`:                            `"a--b"`,
		`!Select [1, !GetAZs ""]`:                                      `"eu-west-1b"`,
		`!FindInMap [M, a, b]`:                                         `["1","true"]`,
		`!FindInMap [M, a, c, {DefaultValue: d}]`:                      `"d"`,
		`[!If [No, !Ref Off, !Ref "AWS::NoValue"], !If [Yes, y, n]]`:   `["y"]`,
		`!Base64 hi`:                `"aGk="`,
		`!Cidr [10.0.0.0/16, 2, 8]`: `["10.0.0.0/24","10.0.1.0/24"]`,
		`!ImportValue x`:            `"imported-x"`,
		`{Fn::Length: !Ref List}`:   `"2"`,
		`{"Fn::ForEach::L": [X, !Ref List, {"K${X}": !Ref X}]}`: `{"Ka":"a","Kb":"b"}`,
		`!Select [3, !Split [":", !Ref Later]]`:                 `"` + cfn.Unknown + `"`,
	} {
		if got, err := run(frame+expression, nil); err != nil || got != want {
			t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestBadTemplates(t *testing.T) {
	for body, want := range map[string]string{
		`{"Resources": {`:                     "JSON not well-formed. (line 1, column 15)",
		"a: [":                                "YAML not well-formed",
		"text":                                "unsupported structure",
		"Resources: {}":                       "At least one Resources member",
		"Resources: {a-b: {Type: A::B::C}}":   "non alphanumeric",
		"Resources: {R: {Type: Queue}}":       "Unrecognized resource types: [Queue]",
		"Resources: {R: &a {Type: x}, S: *a}": "aliases are not allowed",
		frame + "null":                        "[/Resources/R/Properties/V] 'null' values",
		frame + "!Ref Nope":                   "Unresolved resource dependencies [Nope] in the Resources block",
		frame + "!Sub ${Off}":                 "Unresolved resource dependencies [Off] in the Resources block",
		frame + "!GetAtt Nope.Arn":            "references undefined resource Nope",
		frame + "!If [Nope, a, b]":            "Unresolved condition dependency Nope",
		frame + "!Ref R":                      "Circular dependency between resources: [R]",
		frame + "!Select [2, !Ref List]":      "nonexistent value at index 2",
		frame + "!Sub ${List}":                "does not resolve to a string",
		frame + "!Join [a]":                   "requires a list argument with 2 elements",
		frame + "!Nope x":                     "unsupported function: Fn::Nope",

		frame + "x\nOutputs: {O: {Value: !Ref List}}":                            "must evaluate to a String",
		strings.Replace(frame, "LanguageExtensions", "Serverless-2016", 1) + "x": "does not implement the transform",
	} {
		if _, err := run(body, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestParameterConstraints(t *testing.T) {
	for _, tc := range []struct{ declaration, value, want string }{
		{"Type: String, MinLength: 2", "a", "must contain at least 2 characters"},
		{"Type: String, AllowedPattern: a|b", "ab", "must match pattern a|b"},
		{"Type: Number, MaxValue: 3", "4", "must be a number not greater than 3"},
		{"Type: CommaDelimitedList, AllowedValues: [a, b]", "a, c", "must be one of AllowedValues"},
		{"Type: List<Number>, ConstraintDescription: digits", "1,x", "failed to satisfy constraint: digits"},
		{"Type: String", strings.Repeat("x", 4097), "4096 bytes"},
		{"Type: String}, Q: {Type: String", "", "Parameters: [Q] must have values"},
	} {
		_, err := run("Parameters: {P: {"+tc.declaration+"}}\nResources: {R: {Type: A::B::C}}", map[string]string{"P": tc.value})
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.declaration, err, tc.want)
		}
	}
}
