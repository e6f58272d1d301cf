package offline

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/template"
)

// decode returns what kubectl would send. It reads YAML 1.1, in which N is false and 010 is 8.
func (d Document) decode() (map[string]any, error) {
	plain, err := d.plain(d.Node)
	if err != nil {
		return nil, err
	}
	var object map[string]any
	text, err := yaml.Marshal(plain)
	if err == nil {
		text, err = kubeyaml.YAMLToJSON(text)
	}
	if err == nil {
		err = json.Unmarshal(text, &object)
	}
	if err != nil {
		return nil, d.Errorf("", "use only what JSON can hold", "kubectl cannot read this: %v", err)
	}
	return object, nil
}

// plain copies a tree without comments, aliases or block scalars, so that it prints faithfully by itself.
func (d Document) plain(n *yaml.Node) (*yaml.Node, error) {
	n = resolve(n)
	if len(n.Tag) > 1 && n.Tag[0] == '!' && n.Tag[1] != '!' {
		return nil, &template.Error{
			File: d.File, Line: n.Line, Message: "kubectl would silently drop the tag " + n.Tag,
			Hint: "write a template as a string, after a |",
		}
	}
	copied := &yaml.Node{Kind: n.Kind, Value: n.Value}
	switch {
	case n.Style&yaml.TaggedStyle != 0:
		copied.Tag, copied.Style = n.Tag, yaml.TaggedStyle|yaml.DoubleQuotedStyle
	case n.Kind == yaml.ScalarNode && (n.Style != 0 || strings.ContainsAny(n.Value, " \n")):
		copied.Style = yaml.DoubleQuotedStyle
	case n.ShortTag() == "!!null":
		copied.Value = "null"
	}
	lines := map[string]int{}
	for i, item := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && item.ShortTag() != "!!merge" {
			if first, taken := lines[item.Value]; taken {
				return nil, &template.Error{
					File: d.File, Line: item.Line, Message: fmt.Sprintf("the key %q is also on line %d", item.Value, first),
					Hint: "remove one, or put --- between two objects",
				}
			}
			lines[item.Value] = item.Line
		}
		inner, err := d.plain(item)
		if err != nil {
			return nil, err
		}
		copied.Content = append(copied.Content, inner)
	}
	return copied, nil
}

// subject names an object as kubectl does.
func (d Document) subject() string {
	return strings.TrimSuffix(d.Text("kind")+"/"+d.Text("metadata", "name"), "/")
}

var (
	inBody    = regexp.MustCompile(`\S+ in body `)
	forbidden = regexp.MustCompile(`^"(.*)" must not validate the schema \(not\)`)
)

// explain places one of the API server's errors, and says more where its words are known to puzzle.
func (d Document) explain(e *field.Error) *template.Error {
	if match := forbidden.FindStringSubmatch(e.Detail); match != nil {
		if _, n := locate(d.Node, match[1]); n != nil && n.Kind != yaml.MappingNode && (n.ShortTag() == "!!str" || n.Kind == yaml.SequenceNode) {
			return d.Errorf(match[1], "use a secret field or valuesFrom", "%s: may not hold {{resolve:", match[1])
		}
		return d.Errorf(match[1], "", "%s: must be a list of strings, or one comma-joined string", match[1])
	}
	text := inBody.ReplaceAllString(e.ErrorBody(), "")
	_, n := locate(d.Node, e.Field)
	_, omitted := e.BadValue.(field.OmitValueType)
	// The value would be a whole object, the name of a type, or too long to help.
	noValue := omitted || n == nil || n.Kind != yaml.ScalarNode || e.Type == field.ErrorTypeTypeInvalid || len(n.Value) > 80
	if noValue && e.Detail != "" {
		text = inBody.ReplaceAllString(e.Detail, "")
	}
	hint := ""
	switch {
	case n == nil || n.Kind != yaml.ScalarNode || e.Type != field.ErrorTypeTypeInvalid:
	case strings.Contains(text, "must be of type string"):
		hint = "put quotes around " + n.Value
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && !strings.Contains(text, "type array") && !strings.Contains(text, "type object"):
		hint = "write it without quotes"
	}
	if e.Field == "<nil>" || e.Field == "" || strings.HasPrefix(text, e.Field) {
		return d.Errorf(e.Field, hint, "%s", text)
	}
	return d.Errorf(e.Field, hint, "%s: %s", e.Field, text)
}

// inside places an error in the template that the string at a path holds.
func (d Document) inside(path string, err error) *template.Error {
	mistake, ok := errors.AsType[*template.Error](err)
	if !ok {
		return d.Errorf(path, "", "%s: %v", path, err)
	}
	_, n := locate(d.Node, path)
	if n == nil || n.Style&yaml.LiteralStyle == 0 {
		return d.Errorf(path, mistake.Hint, "%s, line %d: %s", path, max(mistake.Line, 1), mistake.Message)
	}
	return &template.Error{File: d.File, Line: n.Line + mistake.Line, Message: path + ": " + mistake.Message, Hint: mistake.Hint}
}
