package cfn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// decode reads a JSON or YAML body into maps, lists and strings.
func decode(body string) (any, error) {
	if strings.HasPrefix(strings.TrimSpace(body), "{") {
		return decodeJSON(body)
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(body), &doc); err != nil {
		return nil, formatError("YAML not well-formed. (%s)", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(doc.Content) == 0 {
		return nil, formatError("unsupported structure.")
	}
	return fromYAML(doc.Content[0])
}

func decodeJSON(body string) (any, error) {
	dec := json.NewDecoder(strings.NewReader(body))
	dec.UseNumber()
	var v any
	err := dec.Decode(&v)
	offset := len(body)
	if err == nil {
		offset = int(dec.InputOffset())
		if strings.TrimSpace(body[offset:]) == "" {
			return Normalize(v), nil
		}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = int(syntax.Offset)
	}
	read := body[:offset]
	return nil, formatError("JSON not well-formed. (line %d, column %d)",
		strings.Count(read, "\n")+1, len(read)-strings.LastIndex(read, "\n")-1)
}

// Normalize turns every scalar of a decoded JSON value into a string, in place, as CloudFormation does.
func Normalize(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for k, item := range v {
			v[k] = Normalize(item)
		}
	case []any:
		for i, item := range v {
			v[i] = Normalize(item)
		}
	case json.Number:
		return v.String()
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(v)
	}
	return v
}

func fromYAML(n *yaml.Node) (any, error) {
	v, err := untagged(n)
	if err != nil || strings.HasPrefix(n.Tag, "!!") || !strings.HasPrefix(n.Tag, "!") {
		return v, err
	}
	name := n.Tag[1:]
	if name != "Ref" && name != "Condition" {
		name = "Fn::" + name
	}
	return map[string]any{name: v}, nil
}

func untagged(n *yaml.Node) (any, error) {
	switch n.Kind {
	case yaml.MappingNode:
		m := make(map[string]any, len(n.Content)/2)
		for i := 0; i < len(n.Content); i += 2 {
			v, err := fromYAML(n.Content[i+1])
			if err != nil {
				return nil, err
			}
			m[n.Content[i].Value] = v
		}
		return m, nil
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if list[i], err = fromYAML(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case yaml.ScalarNode:
		switch n.Tag {
		case "!!null":
			return nil, nil
		case "!!bool":
			return strings.ToLower(n.Value), nil
		}
		return n.Value, nil
	default:
		return nil, templateError("YAML aliases are not allowed in CloudFormation templates")
	}
}

// findNull returns the path of a null in v.
func findNull(v any) (string, bool) {
	switch v := v.(type) {
	case nil:
		return "", true
	case map[string]any:
		for k, item := range v {
			// A bare !GetAZs becomes a null when a tool turns YAML into JSON.
			if path, found := findNull(item); found && k != "Fn::GetAZs" {
				return "/" + k + path, true
			}
		}
	case []any:
		for i, item := range v {
			if path, found := findNull(item); found {
				return fmt.Sprintf("/%d%s", i, path), true
			}
		}
	}
	return "", false
}

// JSON prints a value compactly with sorted keys, so that equal values print alike.
func JSON(v any) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // maps, lists and strings always encode
	return string(bytes.TrimSuffix(b.Bytes(), []byte("\n")))
}

// Text is a string as it is, nothing for nil, and any other value as JSON.
func Text(v any) string {
	if s, ok := v.(string); ok || v == nil {
		return s
	}
	return JSON(v)
}

// errorf is for CloudFormation's own sentences, which do not follow Go's style for errors.
var errorf = fmt.Errorf

func formatError(format string, args ...any) error {
	return errorf("Template format error: "+format, args...)
}

func templateError(format string, args ...any) error {
	return errorf("Template error: "+format, args...)
}
