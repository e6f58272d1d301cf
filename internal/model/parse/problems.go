package parse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/aws-operator/aws-operator/internal/model"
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

// addError adds an error, at its own line if it has one, and reports whether there was one.
func (p *problems) addError(line int, err error) bool {
	if located, ok := errors.AsType[*template.Error](err); ok {
		p.add(cmp.Or(located.Line, line), located.Hint, "%s", located.Message)
	} else if err != nil {
		p.add(line, "", "%v", err)
	}
	return err != nil
}

func (p *problems) any() bool { return len(p.found) > 0 || p.outer != nil && p.outer.any() }

// full reports whether further mistakes would be dropped, so that nobody works out hints for them.
func (p *problems) full() bool {
	return len(p.found) == maxProblems || p.outer != nil && p.outer.full()
}

// result returns the model, or else the mistakes in the order of their lines.
func (p *problems) result(m *model.Model) (*model.Model, error) {
	if !p.any() {
		return m, nil
	}
	slices.SortStableFunc(p.found, func(a, b *template.Error) int { return cmp.Compare(a.Line, b.Line) })
	errs := make([]error, len(p.found))
	for i, e := range p.found {
		errs[i] = e
	}
	return nil, errors.Join(errs...)
}
