package model

import (
	"fmt"
	"slices"
)

// OverrideNamespaces returns where an object's CloudFormationTemplate may be, best first. given is the spec's
// cloudFormationTemplateNamespace, own the object's namespace, and shared the operator's --default-namespace.
func OverrideNamespaces(given, own, shared string) ([]string, error) {
	switch given {
	case "":
		return slices.Compact([]string{shared, own}), nil
	case own, shared:
		return []string{given}, nil
	}
	return nil, fmt.Errorf("%s is %q, but must be the object's own, %q, or the operator's default, %q", fieldTemplateNamespace, given, own, shared)
}
