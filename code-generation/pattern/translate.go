// Package pattern carries regular expressions over from CloudFormation, which uses Java's syntax, to CRDs,
// which use Go's.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// posixClasses maps Java's names for the ASCII classes to Go's.
var posixClasses = map[string]string{
	"Lower": "lower", "Upper": "upper", "ASCII": "ascii", "Alpha": "alpha", "Digit": "digit", "Alnum": "alnum",
	"Punct": "punct", "Graph": "graph", "Print": "print", "Blank": "blank", "Cntrl": "cntrl", "XDigit": "xdigit",
	"Space": "space",
}

var (
	unicodeEscape  = regexp.MustCompile(`^\\u([0-9a-fA-F]{4})(?:\\u([0-9a-fA-F]{4}))?`)
	propertyEscape = regexp.MustCompile(`^\\([pP])\{([^}]*)\}`)
	lookaround     = regexp.MustCompile(`^\(\?<?[=!]`)
)

// Translate returns the Go expression that means the same as a Java one. The error says why there is none,
// and also covers expressions that Go would compile but read differently.
func Translate(java string) (string, error) {
	var out strings.Builder
	inClass := false
	for rest := java; rest != ""; {
		text, size := rest[:1], 1
		switch {
		case rest[0] == '\\':
			var err error
			if text, size, err = translateEscape(rest, inClass); err != nil {
				return "", err
			}
		case inClass && (rest[0] == '[' || strings.HasPrefix(rest, "&&")):
			return "", errors.New("it nests or intersects character classes")
		case inClass:
			inClass = rest[0] != ']'
		case rest[0] == '[':
			// A bracket right after the opening one is a member, not the end.
			size = len(rest) - len(strings.TrimPrefix(strings.TrimPrefix(rest[1:], "^"), "]"))
			text, inClass = rest[:size], true
		case lookaround.MatchString(rest):
			return "", errors.New("it looks ahead or behind")
		}
		out.WriteString(text)
		rest = rest[size:]
	}
	if _, err := syntax.Parse(out.String(), syntax.Perl); err != nil {
		return "", explain(err)
	}
	return out.String(), nil
}

func explain(err error) error {
	var parse *syntax.Error
	switch {
	case !errors.As(err, &parse):
		return err
	case parse.Code == syntax.ErrInvalidRepeatSize:
		return errors.New("it repeats more than 1000 times")
	}
	return fmt.Errorf("%s in %#q", parse.Code, parse.Expr)
}

// translateEscape translates the escape at the start of rest, and says how many bytes it took.
func translateEscape(rest string, inClass bool) (string, int, error) {
	if match := unicodeEscape.FindStringSubmatch(rest); match != nil {
		return translateUnicode(match[1], match[2])
	}
	if match := propertyEscape.FindStringSubmatch(rest); match != nil {
		text, err := translateProperty(match[2], match[1] == "P", inClass)
		return text, len(match[0]), err
	}
	switch {
	case len(rest) == 1:
		return "", 0, errors.New("it ends in a backslash")
	case rest[1] == 'Z' && !inClass:
		return "$", 2, nil
	case rest[1] == 'v':
		return "", 0, errors.New(`\v means another set of characters in Go`)
	case rest[1] == 'Q':
		quoted, after, _ := strings.Cut(rest[2:], `\E`)
		if inClass {
			return "", 0, errors.New("it quotes inside a character class")
		}
		return regexp.QuoteMeta(quoted), len(rest) - len(after), nil
	}
	return rest[:2], 2, nil
}

func translateUnicode(first, second string) (string, int, error) {
	const escapeSize = len(`\u0000`)
	high, low := hexRune(first), hexRune(second)
	if !utf16.IsSurrogate(high) {
		return fmt.Sprintf(`\x{%04X}`, high), escapeSize, nil
	}
	if pair := utf16.DecodeRune(high, low); pair != unicode.ReplacementChar {
		return fmt.Sprintf(`\x{%X}`, pair), 2 * escapeSize, nil
	}
	return "", 0, errors.New("it matches halves of UTF-16 pairs")
}

func hexRune(digits string) rune {
	value, _ := strconv.ParseUint(digits, 16, 16) // No digits give 0, which is no surrogate.
	return rune(value)
}

func translateProperty(name string, negated, inClass bool) (string, error) {
	if class, ok := posixClasses[name]; ok {
		if negated {
			class = "^" + class
		}
		if inClass {
			return "[:" + class + ":]", nil
		}
		return "[[:" + class + ":]]", nil
	}
	name = strings.TrimPrefix(name, "Is")
	// API servers built with Go before 1.25 know neither LC nor Cn, nor any alias.
	known := unicode.Categories[name] != nil && name != "LC" && name != "Cn" || unicode.Scripts[name] != nil
	if !known {
		return "", fmt.Errorf(`it uses the class \p{%s}`, name)
	}
	if negated {
		return `\P{` + name + `}`, nil
	}
	return `\p{` + name + `}`, nil
}

// Anchor makes a Go expression match whole strings only, as a template's AllowedPattern does.
func Anchor(expr string) string {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err == nil && anchored(tree) {
		return expr
	}
	return "^(?:" + expr + ")$"
}

func anchored(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpConcat &&
		tree.Sub[0].Op == syntax.OpBeginText && tree.Sub[len(tree.Sub)-1].Op == syntax.OpEndText
}
