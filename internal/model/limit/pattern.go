package limit

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"strings"
)

// Regexp is a pattern whose matches count against a budget.
type Regexp struct {
	*regexp.Regexp
	instructions int
}

// Compile is regexp.Compile within the budget. A pattern that is used again is compiled, and counted, only once.
func (b *Budget) Compile(pattern string) (*Regexp, error) {
	if known := b.patterns[pattern]; known != nil {
		return known, b.Spend(len(pattern)/BytesPerStep, 0)
	}
	instructions, err := b.KeepPattern(pattern)
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	if b.patterns == nil {
		b.patterns = map[string]*Regexp{}
	}
	b.patterns[pattern] = &Regexp{compiled, instructions}
	return b.patterns[pattern], nil
}

// KeepPattern is MeasurePattern for a program that stays in memory.
func (b *Budget) KeepPattern(pattern string) (instructions int, err error) {
	instructions, memory, err := b.MeasurePattern(pattern)
	return instructions, cmp.Or(err, b.Spend(0, memory))
}

// Matches reports whether text holds a match. It is false once the budget is used up.
func (r *Regexp) Matches(text string, budget *Budget) bool {
	return budget.Spend(MatchSteps(r.instructions, text), 0) == nil && r.MatchString(text)
}

// MatchSteps returns what a match may cost: at worst, every instruction runs for every byte.
func MatchSteps(instructions int, text string) int { return 1 + instructions*len(text)/32 }

// MeasurePattern spends the steps that compiling a pattern takes, and returns the size of its program. A few bytes
// such as \pL{900} make megabytes.
func (b *Budget) MeasurePattern(pattern string) (instructions, memory int, err error) {
	classes := strings.Count(pattern, `\p`) + strings.Count(pattern, `\P`)
	if err := b.Spend(40*len(pattern)+1000*classes, 0); err != nil {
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
	return instructions, memory, b.Spend(memory/10, 0)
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
