package sandbox

import "slices"

// countKey is a call reduced to what a filter can select by.
type countKey CallFilter

func (c *Call) key() countKey {
	return countKey{c.Service, c.Action, c.Account, c.Region, c.Role, c.Stack, c.Target}
}

func (f CallFilter) selects(c countKey) bool {
	return matches(f.Service, c.Service) && matches(f.Action, c.Action) && matches(f.Account, c.Account) &&
		matches(f.Region, c.Region) && matches(f.Role, c.Role) && matches(f.Stack, c.Stack) && matches(f.Target, c.Target)
}

// callLog is a ring of the latest calls, and a count of all.
type callLog struct {
	size, oldest int
	ring         []*Call
	counts       map[countKey]int
}

func (l *callLog) add(c *Call) {
	l.counts[c.key()]++
	if len(l.ring) < l.size {
		l.ring = append(l.ring, c)
		return
	}
	l.ring[l.oldest], l.oldest = c, (l.oldest+1)%l.size
}

// Calls returns the logged calls that the filter selects, in the order in which they were answered.
func (s *Sandbox) Calls(f CallFilter) []Call {
	defer s.lock()()
	var calls []Call
	for _, c := range slices.Concat(s.log.ring[s.log.oldest:], s.log.ring[:s.log.oldest]) {
		if f.selects(c.key()) {
			calls = append(calls, *c)
		}
	}
	return calls
}

// CountCalls counts the calls that the filter selects, refused ones included.
func (s *Sandbox) CountCalls(f CallFilter) int {
	defer s.lock()()
	total := 0
	for key, n := range s.log.counts {
		if f.selects(key) {
			total += n
		}
	}
	return total
}

// CallCounts counts calls by keys such as "cloudformation:CreateStack".
func (s *Sandbox) CallCounts() map[string]int {
	defer s.lock()()
	counts := map[string]int{}
	for key, n := range s.log.counts {
		counts[key.Service+":"+key.Action] += n
	}
	return counts
}

// ResetCalls empties the call log and the counts.
func (s *Sandbox) ResetCalls() {
	defer s.lock()()
	s.log = callLog{size: s.log.size, counts: map[countKey]int{}}
}
