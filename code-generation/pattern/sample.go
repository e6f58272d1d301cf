package pattern

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxSample bounds the search, whatever length is asked for.
const maxSample = 4096

// Sample returns a short, non-empty string of minLength to maxLength characters that a Go expression matches.
// A maxLength of 0 means no limit.
func Sample(expr string, minLength, maxLength int) (string, bool) {
	matcher, err := regexp.Compile(expr)
	if err != nil || minLength > maxSample {
		return "", false
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return "", false
	}
	minLength = max(minLength, 1)
	const alternativesTried = 4
	for choice := range alternativesTried {
		shortest := (&sampler{choice: choice}).sample(tree)
		missing := max(minLength-utf8.RuneCountInString(shortest), 0)
		grown := (&sampler{choice: choice, missing: missing}).sample(tree)
		// The padding serves expressions that are not anchored at the end.
		for _, text := range []string{grown, shortest + strings.Repeat("a", missing)} {
			length := utf8.RuneCountInString(text)
			if length >= minLength && (maxLength == 0 || length <= maxLength) && matcher.MatchString(text) {
				return text, true
			}
		}
	}
	return "", false
}

type sampler struct {
	// choice is the branch taken at each alternation.
	choice int
	// missing is how many characters the optional repeats have yet to add.
	missing int
}

func (s *sampler) sample(tree *syntax.Regexp) string {
	switch tree.Op {
	case syntax.OpLiteral:
		return string(tree.Rune)
	case syntax.OpCharClass:
		return string(plainMember(tree.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpAlternate:
		return s.sample(tree.Sub[s.choice%len(tree.Sub)])
	case syntax.OpStar:
		return s.repeat(tree.Sub[0], 0, maxSample)
	case syntax.OpPlus:
		return s.repeat(tree.Sub[0], 1, maxSample)
	case syntax.OpQuest:
		return s.repeat(tree.Sub[0], 0, 1)
	case syntax.OpRepeat:
		if tree.Max < 0 {
			return s.repeat(tree.Sub[0], tree.Min, maxSample)
		}
		return s.repeat(tree.Sub[0], tree.Min, tree.Max)
	default:
		var text strings.Builder
		for _, sub := range tree.Sub {
			text.WriteString(s.sample(sub))
		}
		return text.String()
	}
}

func (s *sampler) repeat(tree *syntax.Regexp, least, most int) string {
	var text strings.Builder
	for range least {
		text.WriteString(s.sample(tree))
	}
	for count := least; count < most && s.missing > 0; count++ {
		more := (&sampler{choice: s.choice}).sample(tree)
		if more == "" {
			more = s.sample(tree)
		} else {
			s.missing -= utf8.RuneCountInString(more)
		}
		if more == "" {
			break
		}
		text.WriteString(more)
	}
	return text.String()
}

// plainMember picks the most ordinary character of a class, which is a list of inclusive ranges.
func plainMember(ranges []rune) rune {
	for _, wanted := range "a1A" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= wanted && wanted <= ranges[i+1] {
				return wanted
			}
		}
	}
	for i := 0; i < len(ranges); i += 2 {
		if first := max(ranges[i], ' '); first <= ranges[i+1] && unicode.IsPrint(first) {
			return first
		}
	}
	if len(ranges) == 0 {
		return 'a'
	}
	return ranges[0]
}
