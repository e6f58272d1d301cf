package parse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/template"
)

const maxProblems = 20

// problems gathers the mistakes in a model file.
type problems struct {
	file      string
	found     []*template.Error
	budget    *limit.Budget // of loading the model
	overLimit bool          // a mistake has named the limit, so all later ones only follow from it

	// Set on the view that within returns.
	outer *problems
	start int
	block bool
}

func newProblems(file string) *problems { return &problems{file: file, budget: &limit.Budget{}} }

// within returns a view whose lines count from the start of a string in the file.
func (p *problems) within(text *template.Node, block bool) *problems {
	return &problems{file: p.file, budget: p.budget, outer: p, start: text.Line, block: block}
}

func (p *problems) add(line int, hint, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	switch {
	case p.outer != nil && (p.block || line == 0):
		p.outer.add(p.start+line, hint, "%s", message)
	case p.outer != nil:
		p.outer.add(p.start, hint, "line %d of the template: %s", line, message)
	case !p.full():
		p.overLimit = p.budget.Err() != nil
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

// spend counts work on the model, and reports whether the budget allows it.
func (p *problems) spend(line, steps, memory int) bool {
	err := p.budget.Spend(steps, memory)
	if err != nil {
		p.add(line, "", "the model is too large to load: %v", err)
	}
	return err == nil
}

// spendOnEntries is spend for a list or mapping whose entries are compared with one another.
func (p *problems) spendOnEntries(n *template.Node) bool {
	entries := len(n.Items) + len(n.Pairs)
	return p.spend(n.Line, entries*entries/16, 0)
}

func (p *problems) any() bool { return len(p.found) > 0 || p.outer != nil && p.outer.any() }

// full reports whether further mistakes would be dropped, so that nobody works out hints for them.
func (p *problems) full() bool {
	return len(p.found) == maxProblems || p.overLimit || p.outer != nil && p.outer.full()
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
