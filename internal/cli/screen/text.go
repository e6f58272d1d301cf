// Package screen writes for terminals and pipes. Much of what the commands print was written by AWS or by
// other users, so no text leaves this package with a control character in it.
package screen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Style is an SGR parameter.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Span is text in one style.
type Span struct {
	Style Style
	Text  string
}

// Line is one line of output, before any wrapping.
type Line []Span

// Text returns a line in one style.
func Text(style Style, format string, args ...any) Line {
	return Line{{style, fmt.Sprintf(format, args...)}}
}

// Then returns the line with more text at its end.
func (l Line) Then(style Style, text string) Line {
	return append(l[:len(l):len(l)], Span{style, text})
}

// String returns the line's safe text, with no styles.
func (l Line) String() string { return l.render(false) }

func (l Line) render(color bool) string {
	var b strings.Builder
	for _, span := range l {
		if text := Safe(span.Text); color && span.Style != Plain && text != "" {
			b.WriteString("\x1b[" + string(span.Style) + "m" + text + "\x1b[0m")
		} else {
			b.WriteString(text)
		}
	}
	return strings.TrimRight(b.String(), " ")
}

// unsafe reports whether a terminal might act on r, or reorder the text around it.
func unsafe(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Safe returns text as one line, with control characters spelt out as in a Go string.
func Safe(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// columns returns how many cells of a terminal the text fills.
func columns(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// Table aligns rows, each span of which is a cell.
func Table(indent string, rows []Line) []Line {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], columns(Safe(cell.Text)))
		}
	}
	lines := make([]Line, len(rows))
	for n, row := range rows {
		lines[n] = Line{{Text: indent}}
		for i, cell := range row {
			lines[n] = append(lines[n], cell, Span{Text: strings.Repeat(" ", widths[i]-columns(Safe(cell.Text))+2)})
		}
	}
	return lines
}
