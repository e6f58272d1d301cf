package sandbox

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"
)

// faults holds the rules in force.
type faults struct {
	lastID      RuleID
	failures    ruleList[Failure]
	holds       ruleList[Hold]
	validations ruleList[ValidationFailure]
	calls       ruleList[CallFault]
	rates       ruleList[rateLimiter]
	messages    MessageFaults
	held        []func() // steps to try again when a rule is cleared
}

type rule[T any] struct {
	id   RuleID
	left int // uses; zero is unlimited
	spec T
}

type ruleList[T any] []rule[T]

func addRule[T any](s *Sandbox, list *ruleList[T], spec T, times int) RuleID {
	defer s.lock()()
	s.faults.lastID++
	*list = append(*list, rule[T]{s.faults.lastID, times, spec})
	return s.faults.lastID
}

// take returns the oldest rule that applies, and counts one use of it.
func (l *ruleList[T]) take(applies func(T) bool) (spec T, ok bool) {
	for i := range *l {
		r := &(*l)[i]
		if spec = r.spec; !applies(spec) {
			continue
		}
		if r.left == 1 {
			l.remove(r.id)
		} else if r.left > 1 {
			r.left--
		}
		return spec, true
	}
	var none T
	return none, false
}

func (l *ruleList[T]) remove(id RuleID) {
	*l = slices.DeleteFunc(*l, func(r rule[T]) bool { return r.id == id })
}

// Fail makes resources fail. Their siblings in flight are cancelled, and the stack rolls back.
func (s *Sandbox) Fail(f Failure) RuleID { return addRule(s, &s.faults.failures, f, f.Times) }

// Hold keeps stacks in progress until Clear releases them.
func (s *Sandbox) Hold(h Hold) RuleID { return addRule(s, &s.faults.holds, h, 0) }

// FailValidation makes change sets fail early validation.
func (s *Sandbox) FailValidation(f ValidationFailure) RuleID {
	return addRule(s, &s.faults.validations, f, f.Times)
}

// FailCalls spoils calls. Of several faults that match a call, the oldest applies.
func (s *Sandbox) FailCalls(f CallFault) RuleID { return addRule(s, &s.faults.calls, f, f.Times) }

// LimitRate throttles calls beyond a rate.
func (s *Sandbox) LimitRate(l RateLimit) RuleID {
	l.Service = cmp.Or(l.Service, serviceCloudFormation)
	l.Burst = cmp.Or(l.Burst, int(math.Ceil(l.PerSecond)))
	return addRule(s, &s.faults.rates, rateLimiter{l, map[Scope]*allowance{}}, 0)
}

// SetMessageFaults replaces the rates of message faults.
func (s *Sandbox) SetMessageFaults(m MessageFaults) {
	defer s.lock()()
	m.MaxDelay = cmp.Or(max(m.MaxDelay, 0), time.Second)
	s.faults.messages = m
}

// Clear removes a rule. The stacks that it held go on.
func (s *Sandbox) Clear(id RuleID) {
	defer s.lock()()
	f := &s.faults
	f.failures.remove(id)
	f.holds.remove(id)
	f.validations.remove(id)
	f.calls.remove(id)
	f.rates.remove(id)
	s.retryHeld()
}

// ClearFaults removes every rule, and the message faults.
func (s *Sandbox) ClearFaults() {
	defer s.lock()()
	s.faults = faults{lastID: s.faults.lastID, held: s.faults.held}
	s.retryHeld()
}

func (s *Sandbox) retryHeld() {
	for _, step := range s.faults.held {
		s.after(0, step)
	}
	s.faults.held = nil
}

// matches reports whether text fits a pattern in which * is any run of characters.
func matches(pattern, text string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == "" || pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}

func (f CallFault) selects(c countKey) bool {
	return CallFilter{f.Service, f.Action, f.Account, f.Region, f.Role, f.Stack, f.Target}.selects(c)
}

// denied reports whether a fault denies a call that AWS would make on the caller's behalf. A
// fault counts only if it names that service or action, so that others are not used up here.
func (s *Sandbox) denied(r *request, service, action, target string) bool {
	key := r.call.key()
	key.Service, key.Action, key.Target = service, action, target
	_, ok := s.faults.calls.take(func(f CallFault) bool {
		named := f.Action == action || f.Service == service && service != r.call.Service
		return f.Effect == Deny && named && f.selects(key)
	})
	return ok
}

// applyFaults returns the error that the call is to get instead of being served, if any.
func (s *Sandbox) applyFaults(r *request) error {
	fault, _ := s.faults.calls.take(func(f CallFault) bool { return f.selects(r.call.key()) })
	switch fault.Effect {
	case Throttle:
		return r.service.throttled
	case Deny:
		return r.accessDenied(r.call.Action)
	case ServerError:
		return &apiError{http.StatusInternalServerError, "InternalFailure", "An internal error occurred."}
	case Unavailable:
		return &apiError{http.StatusServiceUnavailable, "ServiceUnavailable", "The service is unavailable."}
	case ExpiredToken:
		return r.expiredToken()
	case Disconnect:
		return errDisconnected
	case LoseReply:
		r.call.ReplyLost = true
	case Slow:
		if s.manual {
			s.runUntil(s.now.Add(fault.Delay))
		} else if !s.pause(r.http.Context(), fault.Delay, nil) {
			return errDisconnected
		}
	}
	for _, limit := range s.faults.rates {
		if !limit.spec.admits(r.call, s.now) {
			return r.service.throttled
		}
	}
	return nil
}

// rateLimiter is a token bucket for each account and region.
type rateLimiter struct {
	RateLimit
	byScope map[Scope]*allowance
}

type allowance struct {
	calls float64
	at    time.Time
}

func (l rateLimiter) admits(c *Call, now time.Time) bool {
	if !matches(l.Service, c.Service) || !matches(l.Account, c.Account) || !matches(l.Region, c.Region) {
		return true
	}
	a := l.byScope[Scope{c.Account, c.Region}]
	if a == nil {
		a = &allowance{float64(l.Burst), now}
		l.byScope[Scope{c.Account, c.Region}] = a
	}
	a.calls, a.at = min(float64(l.Burst), a.calls+now.Sub(a.at).Seconds()*l.PerSecond), now
	if a.calls < 1 {
		return false
	}
	a.calls--
	return true
}
