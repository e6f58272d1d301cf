package regex

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// Regexp is a pattern whose matches count against a budget.
type Regexp struct {
	*regexp.Regexp
	instructions int
}

// Compile is regexp.Compile within a budget.
func Compile(pattern string, budget *limit.Budget) (*Regexp, error) {
	instructions, memory, err := Measure(pattern, budget)
	if err == nil {
		err = budget.Spend(0, memory)
	}
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(pattern)
	return &Regexp{compiled, instructions}, err
}

// Matches reports whether text holds a match. It is false once the budget is used up.
func (r *Regexp) Matches(text string, budget *limit.Budget) bool {
	return budget.Spend(MatchSteps(r.instructions, text), 0) == nil && r.MatchString(text)
}

// MatchSteps returns what a match may cost: at worst, every instruction runs for every byte.
func MatchSteps(instructions int, text string) int { return 1 + instructions*len(text)/32 }

// Measure spends the steps that compiling a pattern takes, and returns the size of its program. A few bytes such
// as \pL{900} make megabytes.
func Measure(pattern string, budget *limit.Budget) (instructions, memory int, err error) {
	classes := strings.Count(pattern, `\p`) + strings.Count(pattern, `\P`)
	if err := budget.Spend(40*len(pattern)+1000*classes, 0); err != nil {
		return 0, 0, err
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0, 0, err
	}
	instructions, runes := programSize(tree)
	memory = 200 * instructions
	// Go gives each instruction of a short program a copy of its character class.
	if instructions < 2000 {
		memory += 6 * runes
	}
	return instructions, memory, budget.Spend(memory/10, 0)
}

func programSize(r *syntax.Regexp) (instructions, runes int) {
	instructions, runes = 1, len(r.Rune)
	if r.Op == syntax.OpLiteral {
		instructions = runes
	}
	for _, part := range r.Sub {
		i, n := programSize(part)
		instructions, runes = instructions+i, runes+n
	}
	if r.Op == syntax.OpRepeat {
		times := max(r.Min, r.Max, 1)
		return times * instructions, times * runes
	}
	return instructions, runes
}
