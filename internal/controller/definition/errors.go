package definition

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/aws-operator/aws-operator/internal/template"
)

// byPath restates a model's compile errors by field path. Their lines are those of a text that the operator
// made from the object, and which its author has never seen.
func byPath(source []byte, err error) error {
	var document yaml.Node
	if yaml.Unmarshal(source, &document) != nil || len(document.Content) == 0 {
		return err
	}
	mistakes := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		mistakes = joined.Unwrap()
	}
	restated := make([]error, len(mistakes))
	for i, mistake := range mistakes {
		restated[i] = mistake
		if e, ok := errors.AsType[*template.Error](mistake); ok && e.Line > 0 {
			restated[i] = &template.Error{File: pathAt(document.Content[0], e.Line), Message: e.Message, Hint: e.Hint}
		}
	}
	return errors.Join(restated...)
}

func pathAt(node *yaml.Node, line int) string {
	var steps []string
	for node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Line <= line {
		i := 0
		for i+2 < len(node.Content) && node.Content[i+2].Line <= line {
			i += 2
		}
		steps, node = append(steps, node.Content[i].Value), node.Content[i+1]
	}
	path := strings.Join(steps, ".")
	if node.Style == yaml.LiteralStyle && line > node.Line {
		return fmt.Sprintf("%s, line %d", path, line-node.Line)
	}
	return path
}
