//go:build upgrade

package upgrade

import (
	"fmt"
	"slices"
)

// leaves lists the scalars of a decoded document as "a.b[].c=value". A later version may add to a document, so
// the tests ask which leaves it lost; for the same reason a leaf does not say where in a list it is.
func leaves(path string, value any) []string {
	var all []string
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, item := range value {
			all = append(all, leaves(path+"."+key, item)...)
		}
	case []any:
		for _, item := range value {
			all = append(all, leaves(path+"[]", item)...)
		}
	default:
		all = append(all, fmt.Sprintf("%s=%v", path, value))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// without returns the items of a that b lacks.
func without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return slices.Contains(b, item) })
}
