package emit

import (
	"fmt"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

// page builds a Markdown document.
type page struct{ strings.Builder }

func newPage(title string) *page {
	p := &page{}
	fmt.Fprintf(p, "<!-- %s -->\n\n# %s\n", Notice, title)
	return p
}

func (p *page) paragraph(text string) {
	if text = strings.TrimSpace(text); text != "" {
		p.WriteString("\n" + text + "\n")
	}
}

// table writes a titled table, or nothing when there are no rows. Cells are Markdown.
func (p *page) table(title string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.paragraph(title)
	p.WriteString("\n| " + strings.Join(header, " | ") + " |\n" + strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		for _, cell := range row {
			p.WriteString("| " + strings.ReplaceAll(strings.ReplaceAll(cell, "\n", " "), "|", `\|`) + " ")
		}
		p.WriteString("|\n")
	}
}

func (p *page) yaml(text string) {
	fence := fenceFor(text, "```")
	p.paragraph(fence + "yaml\n" + text + fence)
}

// fenceFor lengthens a run of backticks until text cannot end it.
func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

func code(text string) string {
	fence := fenceFor(text, "`")
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

func codeList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = code(text)
	}
	return strings.Join(quoted, ", ")
}

var markup = strings.NewReplacer("<", "&lt;", "*", `\*`, "](", `]\(`)

// prose makes a description safe to show on one line: it keeps its code spans, and nothing else is markup.
func prose(text string) string {
	parts := strings.Split(template.OneLine(text), "`")
	if len(parts)%2 == 0 {
		return markup.Replace(strings.Join(parts, "'"))
	}
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markup.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

// sentence is prose that ends in a full stop, so that more can follow.
func sentence(text string) string {
	if text = prose(text); text != "" && !strings.ContainsAny(text[len(text)-1:], ".!?") {
		text += "."
	}
	return text
}
