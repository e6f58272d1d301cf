package codegen

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/code-generation/derive"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/registry"
)

var typePattern = regexp.MustCompile(`^[A-Za-z0-9*]+(::[A-Za-z0-9*]+){0,3}$`)

func isPattern(typeName string) bool { return strings.Contains(typeName, "*") }

func checkTypeOrPattern(name string) error {
	switch {
	case !isPattern(name):
		return derive.CheckTypeName(name)
	case !typePattern.MatchString(name):
		return fmt.Errorf("%q is not a pattern of resource types; give one such as 'AWS::Logs::*'", name)
	}
	return nil
}

// matches takes patterns that checkTypeOrPattern has passed.
func matches(typeName string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, typeName)
		return ok
	})
}

// distinctKinds names the kinds of several types. Each has its default kind, unless that clashes with another's or
// with an earlier model: then it takes more parts of its type's name. A type with an earlier model keeps its kind.
func distinctKinds(typeNames []string, earlier func(kind string) *earlierModel) (map[string]string, error) {
	// choices has the kinds that each type may still take. It holds the first.
	choices := map[string][]string{}
	for _, typeName := range typeNames {
		kinds := possibleKinds(typeName)
		if i := slices.IndexFunc(kinds, func(kind string) bool { return earlier(kind).makes(typeName) }); i >= 0 {
			kinds = kinds[i : i+1]
		}
		for len(kinds) > 1 && earlier(kinds[0]) != nil {
			kinds = kinds[1:]
		}
		choices[typeName] = kinds
	}
	for {
		clashes := clashingTypes(typeNames, choices)
		if len(clashes) == 0 {
			break
		}
		moved := map[string]bool{}
		for _, clash := range clashes {
			movers := clash[:]
			slices.SortStableFunc(movers, func(a, b string) int { return len(choices[b][0]) - len(choices[a][0]) })
			// With the same prefix on both, Prefix and PrefixList would still clash, so the longer moves alone.
			if longer := choices[movers[0]]; len(longer) > 1 && len(longer[0]) > len(choices[movers[1]][0]) {
				movers = movers[:1]
			}
			for _, typeName := range movers {
				if !moved[typeName] && len(choices[typeName]) > 1 {
					choices[typeName], moved[typeName] = choices[typeName][1:], true
				}
			}
		}
		if len(moved) == 0 {
			return nil, fmt.Errorf("the kinds of %s and %s would have clashing names; leave one out with --exclude, and generate it alone with --kind",
				clashes[0][0], clashes[0][1])
		}
	}
	kinds := map[string]string{}
	for typeName, left := range choices {
		kinds[typeName] = left[0]
	}
	return kinds, nil
}

// possibleKinds returns a type's default kind, and then the longer ones.
func possibleKinds(typeName string) []string {
	kinds, kind := []string{DefaultKind(typeName)}, ""
	for _, part := range slices.Backward(strings.Split(typeName, "::")) {
		if kind = model.Capitalize(part) + kind; len(kind) > len(kinds[0]) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func clashingTypes(typeNames []string, choices map[string][]string) (clashes [][2]string) {
	names := make([]registry.Names, len(typeNames))
	for i, typeName := range typeNames {
		kind := choices[typeName][0]
		names[i] = registry.Names{Name: kind, Plural: derive.Plural(kind)}
		for j, other := range names[:i] {
			if names[i].Overlaps(other) {
				clashes = append(clashes, [2]string{typeNames[j], typeName})
			}
		}
	}
	return clashes
}
