package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/aws-operator/aws-operator/internal/template"
)

const maxProblems = 20

// problems gathers the mistakes in a model file.
type problems struct {
	file  string
	found []*template.Error

	// Set on the view that within returns.
	outer *problems
	start int
	block bool
}

// within returns a view whose lines count from the start of a string in the file.
func (p *problems) within(text *template.Node, block bool) *problems {
	return &problems{file: p.file, outer: p, start: text.Line, block: block}
}

func (p *problems) add(line int, hint, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	switch {
	case p.outer != nil && (p.block || line == 0):
		p.outer.add(p.start+line, hint, "%s", message)
	case p.outer != nil:
		p.outer.add(p.start, hint, "line %d of the template: %s", line, message)
	case len(p.found) < maxProblems:
		p.found = append(p.found, &template.Error{File: p.file, Line: line, Message: message, Hint: hint})
	}
}

// adopt adds an error, at its own line if it has one.
func (p *problems) adopt(err error) {
	if located := (*template.Error)(nil); errors.As(err, &located) {
		p.add(located.Line, located.Hint, "%s", located.Message)
		return
	}
	p.add(0, "", "%v", err)
}

func (p *problems) any() bool { return len(p.found) > 0 || p.outer != nil && p.outer.any() }

// full reports whether further mistakes would be dropped, so that nobody works out hints for them.
func (p *problems) full() bool {
	return len(p.found) == maxProblems || p.outer != nil && p.outer.full()
}

func (p *problems) err() error {
	slices.SortStableFunc(p.found, func(a, b *template.Error) int { return cmp.Compare(a.Line, b.Line) })
	errs := make([]error, len(p.found))
	for i, e := range p.found {
		errs[i] = e
	}
	return errors.Join(errs...)
}
