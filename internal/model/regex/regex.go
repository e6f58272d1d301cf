// Package regex answers questions about the regular expressions of a model.
package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// Unanchor returns the inside of a pattern of the form ^…$, or of several such joined by |.
func Unanchor(pattern string) (inner string, anchored bool) {
	if first, rest, found := strings.Cut(pattern, "$|^"); found {
		first, firstAnchored := Unanchor(first + "$")
		if rest, anchored = Unanchor("^" + rest); firstAnchored && anchored {
			return first + "|" + rest, true
		}
		return "", false
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || tree.Op != syntax.OpConcat || !strings.HasPrefix(pattern, "^") || !strings.HasSuffix(pattern, "$") {
		return "", false
	}
	last := len(tree.Sub) - 1
	isAnchor := func(r *syntax.Regexp) bool { return r.Op == syntax.OpBeginText || r.Op == syntax.OpEndText }
	if !isAnchor(tree.Sub[0]) || !isAnchor(tree.Sub[last]) || anyPart(tree.Sub[1:last], isAnchor) {
		return "", false
	}
	return pattern[1 : len(pattern)-1], true
}

func anyPart(parts []*syntax.Regexp, test func(*syntax.Regexp) bool) bool {
	return slices.ContainsFunc(parts, func(r *syntax.Regexp) bool { return test(r) || anyPart(r.Sub, test) })
}

// MayContain reports whether a string that matches the pattern could contain the character.
func MayContain(pattern string, c rune) bool {
	inner, anchored := Unanchor(pattern)
	tree, err := syntax.Parse(inner, syntax.Perl)
	return !anchored || err != nil || anyPart([]*syntax.Regexp{tree}, func(r *syntax.Regexp) bool {
		return r.Op == syntax.OpAnyChar || r.Op == syntax.OpAnyCharNotNL ||
			r.Op == syntax.OpLiteral && slices.Contains(r.Rune, c) || r.Op == syntax.OpCharClass && inClass(r.Rune, c)
	})
}

func inClass(ranges []rune, c rune) bool {
	for pair := range slices.Chunk(ranges, 2) {
		if pair[0] <= c && c <= pair[1] {
			return true
		}
	}
	return false
}

// Sample returns text that matches a pattern, with each open repetition taken up to repeats times.
// Repetitions end once the text is longer than maxBytes.
func Sample(pattern string, repeats, maxBytes int) string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	var b strings.Builder
	writeMatch(&b, tree, repeats, maxBytes)
	return b.String()
}

func writeMatch(b *strings.Builder, r *syntax.Regexp, repeats, maxBytes int) {
	parts, times := r.Sub, 1
	switch r.Op {
	case syntax.OpLiteral:
		b.WriteString(string(r.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		b.WriteByte('a')
	case syntax.OpCharClass:
		if i := strings.IndexFunc(readable, func(c rune) bool { return inClass(r.Rune, c) }); i >= 0 {
			b.WriteByte(readable[i])
		} else if len(r.Rune) > 0 {
			b.WriteRune(r.Rune[0])
		}
	case syntax.OpAlternate:
		// The first choice is often the empty string, which would read as unset.
		before := b.Len()
		for i := 0; i < len(parts) && b.Len() == before; i++ {
			writeMatch(b, parts[i], repeats, maxBytes)
		}
		return
	case syntax.OpStar:
		times = repeats
	case syntax.OpPlus:
		times = max(repeats, 1)
	case syntax.OpQuest:
		times = min(repeats/2, 1)
	case syntax.OpRepeat:
		if times = max(r.Min, repeats); r.Max >= 0 {
			times = min(times, r.Max)
		}
	default:
	}
	// A repetition that writes nothing ends too, or nested ones would take exponential time.
	for i, before := 0, -1; i < times && before < b.Len() && b.Len() <= maxBytes; i++ {
		before = b.Len()
		for _, part := range parts {
			writeMatch(b, part, repeats, maxBytes)
		}
	}
}

const readable = "a1A0x-_./:"
