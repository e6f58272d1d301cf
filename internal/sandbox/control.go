package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const controlPrefix = "/_sandbox/"

// control is a method of Sandbox over HTTP. Its argument is the JSON body of a POST, or the query of a GET.
type control func(s *Sandbox, argument []byte) (any, error)

var controls = map[string]control{
	"POST fail":            addsRule((*Sandbox).Fail),
	"POST hold":            addsRule((*Sandbox).Hold),
	"POST fail-validation": addsRule((*Sandbox).FailValidation),
	"POST limit-rate":      addsRule((*Sandbox).LimitRate),
	"POST fail-calls": addsRule(func(s *Sandbox, in callFaultJSON) RuleID {
		in.CallFault.Delay = time.Duration(in.Delay)
		return s.FailCalls(in.CallFault)
	}),
	"POST clear":        sets(func(s *Sandbox, in struct{ ID RuleID }) { s.Clear(in.ID) }),
	"POST clear-faults": sets(func(s *Sandbox, _ struct{}) { s.ClearFaults() }),
	"POST message-faults": sets(func(s *Sandbox, in messageFaultsJSON) {
		in.MessageFaults.MaxDelay = time.Duration(in.MaxDelay)
		s.SetMessageFaults(in.MessageFaults)
	}),
	"POST timing": sets(func(s *Sandbox, in struct{ Resource, OperationMin, OperationMax, DescribeLag duration }) {
		s.SetTiming(Timing{time.Duration(in.Resource), time.Duration(in.OperationMin), time.Duration(in.OperationMax), time.Duration(in.DescribeLag)})
	}),
	"POST limits":             sets((*Sandbox).SetLimits),
	"POST behavior":           sets((*Sandbox).SetBehavior),
	"POST credentials":        sets((*Sandbox).AddCredentials),
	"POST expire-credentials": sets(func(s *Sandbox, in struct{ AccessKey string }) { s.ExpireCredentials(in.AccessKey) }),
	"POST cluster":            sets((*Sandbox).SetCluster),
	"POST remove-cluster":     sets(func(s *Sandbox, in named) { s.RemoveCluster(in.Name) }),
	"POST parameter":          sets(func(s *Sandbox, in struct{ Name, Value string }) { s.SetParameter(in.Name, in.Value) }),
	"POST bucket": sets(func(s *Sandbox, in struct{ Account, Region, Name string }) {
		s.CreateBucket(Scope{in.Account, in.Region}, in.Name)
	}),
	"POST seed-stacks":    sets(func(s *Sandbox, in seedJSON) { s.SeedStacks(in.Scope, in.Count) }),
	"POST reset-calls":    sets(func(s *Sandbox, _ struct{}) { s.ResetCalls() }),
	"POST register-type":  does(func(s *Sandbox, in json.RawMessage) error { return s.RegisterType(in) }),
	"POST inject-message": does(func(s *Sandbox, in struct{ Queue, Body string }) error { return s.InjectMessage(in.Queue, in.Body) }),
	"POST drift":          does(func(s *Sandbox, in driftJSON) error { return s.Drift(in.Stack, in.LogicalID, in.Properties) }),
	"POST vanish":         does(func(s *Sandbox, in struct{ Stack, LogicalID string }) error { return s.Vanish(in.Stack, in.LogicalID) }),
	"POST scale-group":    does(func(s *Sandbox, in scaleJSON) error { return s.ScaleGroup(in.Name, in.DesiredCapacity) }),
	"POST advance": does(func(s *Sandbox, in struct{ By duration }) error {
		if !s.manual {
			return errors.New("the sandbox is on the real clock; start it with --manual-clock")
		}
		s.Advance(time.Duration(in.By))
		return nil
	}),

	"GET now":            gets((*Sandbox).Now),
	"GET call-counts":    gets((*Sandbox).CallCounts),
	"GET status-counts":  gets((*Sandbox).StatusCounts),
	"GET stacks":         gets((*Sandbox).Stacks),
	"GET deleted-stacks": gets((*Sandbox).DeletedStacks),
	"GET removals":       gets((*Sandbox).Removals),
	"GET queues":         gets((*Sandbox).Queues),
	"GET topics":         gets((*Sandbox).Topics),
	"GET stack":          finds((*Sandbox).Stack),
	"GET queue":          finds((*Sandbox).Queue),
	"GET group":          finds((*Sandbox).Group),
	"GET calls":          takes(func(s *Sandbox, in CallFilter) (any, error) { return s.Calls(in), nil }),
	"GET objects":        takes(func(s *Sandbox, in struct{ Bucket string }) (any, error) { return s.Objects(in.Bucket), nil }),
}

type (
	named struct{ Name string }
	// duration reads "1.5s".
	duration time.Duration

	callFaultJSON struct {
		CallFault
		Delay duration `json:"delay"`
	}
	messageFaultsJSON struct {
		MessageFaults
		MaxDelay duration `json:"maxDelay"`
	}
	seedJSON struct {
		Scope
		Count int
	}
	driftJSON struct {
		Stack, LogicalID string
		Properties       map[string]any
	}
	scaleJSON struct {
		Name            string
		DesiredCapacity int
	}
)

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}

// check refuses a rule that could never apply, which would otherwise be a typo's silent effect.
func (f Failure) check() error {
	return oneOf("on", cmp.Or(f.On, OnCreate), OnCreate, OnUpdate, OnRollback, OnDelete)
}

func (f CallFault) check() error {
	return oneOf("effect", f.Effect, Throttle, Deny, ServerError, Unavailable, ExpiredToken, Slow, Disconnect, LoseReply)
}

func oneOf[T ~string](field string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, but must be one of %v", field, value, allowed)
}

var errNotFound = errors.New("there is nothing of that name")

func takes[In any](f func(*Sandbox, In) (any, error)) control {
	return func(s *Sandbox, argument []byte) (any, error) {
		var in In
		if len(bytes.TrimSpace(argument)) > 0 {
			if err := decodeStrictly(argument, &in); err != nil {
				return nil, fmt.Errorf("reading the argument: %w", err)
			}
		}
		if checked, ok := any(in).(interface{ check() error }); ok {
			if err := checked.check(); err != nil {
				return nil, err
			}
		}
		return f(s, in)
	}
}

func does[In any](f func(*Sandbox, In) error) control {
	return takes(func(s *Sandbox, in In) (any, error) { return fields{}, f(s, in) })
}

func sets[In any](f func(*Sandbox, In)) control {
	return does(func(s *Sandbox, in In) error {
		f(s, in)
		return nil
	})
}

func addsRule[In any](f func(*Sandbox, In) RuleID) control {
	return takes(func(s *Sandbox, in In) (any, error) { return fields{"id": f(s, in)}, nil })
}

func gets[Out any](f func(*Sandbox) Out) control {
	return takes(func(s *Sandbox, _ struct{}) (any, error) { return f(s), nil })
}

func finds[Out any](f func(*Sandbox, string) (Out, bool)) control {
	return takes(func(s *Sandbox, in named) (any, error) {
		if out, ok := f(s, in.Name); ok {
			return out, nil
		}
		return nil, errNotFound
	})
}

// serveControl answers a control request, unless err has already spoiled it.
func (s *Sandbox) serveControl(r *request, err error) {
	name := r.http.Method + " " + strings.TrimPrefix(r.http.URL.Path, controlPrefix)
	run, known := controls[name]
	if !known {
		if name != "GET " {
			r.status = http.StatusNotFound
		}
		r.writeJSON(fields{"controls": sortedKeys(controls)})
		return
	}
	if r.http.Method == http.MethodGet {
		argument := map[string]string{}
		for key, values := range r.http.URL.Query() {
			argument[key] = values[0]
		}
		r.body, err = json.Marshal(argument)
	}
	var out any
	if err == nil {
		out, err = run(s, r.body)
	}
	if err != nil {
		if r.status = http.StatusBadRequest; errors.Is(err, errNotFound) {
			r.status = http.StatusNotFound
		}
		out = fields{"error": err.Error()}
	}
	r.writeJSON(out)
	if r.out.String() == "null\n" { // an empty list
		r.out.Reset()
		r.out.WriteString("[]\n")
	}
}
