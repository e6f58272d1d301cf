package expr

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/aws-operator/aws-operator/internal/model/limit"
)

// estimate spends what a call takes beyond reading its arguments once. Its operands may be of any type, and those
// that the call lacks are zero.
type estimate func(m *meter, args []operand)

// mostOperands is how many arguments an estimate may look at.
const mostOperands = 4

// estimates has each function, of templates and of Kubernetes' rules, whose work or result can be far larger than
// its arguments. A receiver is the first argument.
var estimates = map[string]estimate{
	"replace": func(m *meter, args []operand) {
		times := occurrences(args[0], args[1], args[3])
		m.expect(limit.Size{Bytes: len(args[0].text()) + times*(len(args[2].text())-len(args[1].text()))})
		m.spend(times/4, 0)
	},
	"split": func(m *meter, args []operand) { m.expect(limit.Size{Nodes: occurrences(args[0], args[1], args[2])}) },
	"join": func(m *meter, args []operand) {
		m.expect(limit.Size{Bytes: args[0].size.Bytes + length(args[0].Val)*len(args[1].text())})
	},
	"format": func(m *meter, args []operand) {
		m.spend(10*args[1].size.Nodes, 0)
		m.expect(limit.Size{Bytes: args[1].size.Bytes + sumOfNumbers(precision, args[0].text())})
	},
	"lists.range": func(m *meter, args []operand) {
		n, _ := args[0].Val.(types.Int)
		m.expect(limit.Size{Nodes: max(int(n), 0)})
	},

	"matches": matchOnce, "find": matchOnce,
	"findAll": func(m *meter, args []operand) {
		matchOnce(m, args)
		// Each match may read on to the end.
		m.spend(args[0].size.Bytes*args[0].size.Steps(), 0)
	},
	"indexOf": search, "lastIndexOf": search,

	"distinct":      func(m *meter, args []operand) { compareAll(m, []operand{args[0], args[0]}) },
	"sets.contains": compareAll, "sets.equivalent": compareAll, "sets.intersects": compareAll,

	"sort": rereads(16), "@sortByAssociatedKeys": rereads(16), "flatten": rereads(8),
	"json": rereads(8), "hash": rereads(8), "json.encode": rereads(40),

	"quantity": parseQuantity, "isQuantity": parseQuantity,

	"getFullYear": loadZone, "getMonth": loadZone, "getDayOfYear": loadZone, "getDayOfMonth": loadZone, "getDate": loadZone,
	"getDayOfWeek": loadZone, "getHours": loadZone, "getMinutes": loadZone, "getSeconds": loadZone, "getMilliseconds": loadZone,
}

func (o operand) text() string {
	text, _ := o.Val.(types.String)
	return string(text)
}

// expect refuses a result before it is made.
func (m *meter) expect(result limit.Size) {
	if !result.FitsValue() {
		m.check(limit.ErrValue)
	}
	m.spend(result.Steps(), 0)
}

// occurrences counts part in text, up to most if that is given and not negative.
func occurrences(text, part, most operand) int {
	count := strings.Count(text.text(), part.text())
	if n, ok := most.Val.(types.Int); ok && n >= 0 {
		return min(count, int(n))
	}
	return count
}

var (
	precision = regexp.MustCompile(`%\.(\d+)`)
	exponent  = regexp.MustCompile(`[eE][-+]?(\d+)$`)
)

// sumOfNumbers adds up what the pattern's group matches, and stops before that could overflow.
func sumOfNumbers(pattern *regexp.Regexp, text string) (sum int) {
	for sum < math.MaxInt32 {
		match := pattern.FindStringSubmatchIndex(text)
		if match == nil {
			break
		}
		n, _ := strconv.ParseInt(text[match[2]:match[3]], 10, 32) // the largest number, if it is out of range
		sum, text = sum+int(n), text[match[1]:]
	}
	return min(sum, math.MaxInt32)
}

func matchOnce(m *meter, args []operand) {
	// The call reports a pattern that is invalid.
	instructions, _, _ := m.budget.MeasurePattern(args[1].text())
	m.spend(limit.MatchSteps(instructions, args[0].text()), 0)
}

// search compares the part at every position.
func search(m *meter, args []operand) {
	m.spend(len(args[0].text())*len(args[1].text())/limit.BytesPerStep, 0)
}

// compareAll compares every item of one list with every item of another.
func compareAll(m *meter, args []operand) {
	m.spend(min(length(args[0].Val)*args[1].size.Steps(), length(args[1].Val)*args[0].size.Steps()), 0)
}

func rereads(times int) estimate {
	return func(m *meter, args []operand) { m.spend(times*(args[0].size.Steps()+args[1].size.Steps()), 0) }
}

// parseQuantity works with every digit of a number such as 1e-999999999.
func parseQuantity(m *meter, args []operand) {
	digits := len(args[0].text()) + sumOfNumbers(exponent, args[0].text())
	m.spend(digits*digits/10, 0)
}

// loadZone reads a file for the name of a time zone.
func loadZone(m *meter, args []operand) {
	if args[1].Val != nil {
		m.spend(300, 0)
	}
}
