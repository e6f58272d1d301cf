// Package sandbox simulates the parts of AWS that the operator uses, over their real wire protocols.
package sandbox

import (
	"errors"
	"net/http"
	"time"
)

var errPending = errors.New("sandbox: not built yet")

// Sandbox is an http.Handler for every service, and an http.RoundTripper for in-process clients.
type Sandbox struct{}

// New returns an empty AWS.
func New(Options) *Sandbox { return &Sandbox{} }

func (s *Sandbox) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, errPending.Error(), 501)
}
func (s *Sandbox) RoundTrip(*http.Request) (*http.Response, error) { return nil, errPending }

// Close ends long polls and stops the clock. Call it before closing an httptest.Server.
func (s *Sandbox) Close() {}

// Clock. Advance and Settle (run until nothing is scheduled) are for the manual clock.
func (s *Sandbox) Now() time.Time        { return time.Now() }
func (s *Sandbox) Advance(time.Duration) {}
func (s *Sandbox) Settle()               {}

// Rules. Clear removes one (and releases a hold); ClearFaults removes all, and message faults.
func (s *Sandbox) Fail(Failure) RuleID                     { return 0 }
func (s *Sandbox) Hold(Hold) RuleID                        { return 0 }
func (s *Sandbox) FailValidation(ValidationFailure) RuleID { return 0 }
func (s *Sandbox) FailCalls(CallFault) RuleID              { return 0 }
func (s *Sandbox) LimitRate(RateLimit) RuleID              { return 0 }
func (s *Sandbox) Clear(RuleID)                            {}
func (s *Sandbox) ClearFaults()                            {}

// Settings.
func (s *Sandbox) SetMessageFaults(MessageFaults) {}
func (s *Sandbox) SetHooks(Hooks)                 {}
func (s *Sandbox) SetTiming(Timing)               {}
func (s *Sandbox) SetLimits(Limits)               {}
func (s *Sandbox) SetBehavior(Behavior)           {}

// The world. A stack is a name or an ID; a queue is a name, URL or ARN; names are looked up in every scope.
func (s *Sandbox) AddCredentials(Credentials) {}

// ExpireCredentials expires one access key for good; "" expires every AssumeRole session issued so far.
func (s *Sandbox) ExpireCredentials(accessKey string)                             {}
func (s *Sandbox) InjectMessage(queue, body string) error                         { return errPending }
func (s *Sandbox) SeedStacks(scope Scope, n int)                                  {}
func (s *Sandbox) Drift(stack, logicalID string, properties map[string]any) error { return errPending }
func (s *Sandbox) Vanish(stack, logicalID string) error                           { return errPending }
func (s *Sandbox) ScaleGroup(name string, desired int) error                      { return errPending }
func (s *Sandbox) SetCluster(Cluster)                                             {}
func (s *Sandbox) RemoveCluster(name string)                                      {}

// SetParameter sets an SSM parameter in every scope; an empty value removes it.
func (s *Sandbox) SetParameter(name, value string)       {}
func (s *Sandbox) RegisterType(schema []byte) error      { return errPending }
func (s *Sandbox) CreateBucket(scope Scope, name string) {}

// Inspection. Stack by name finds the live stack, else the last deleted one.
func (s *Sandbox) Calls(CallFilter) []Call             { return nil }
func (s *Sandbox) CountCalls(CallFilter) int           { return 0 }
func (s *Sandbox) CallCounts() map[string]int          { return nil } // by "cloudformation:CreateStack"
func (s *Sandbox) ResetCalls()                         {}
func (s *Sandbox) Stack(nameOrID string) (Stack, bool) { return Stack{}, false }
func (s *Sandbox) Stacks() []Stack                     { return nil } // live, oldest first, seeded ones left out
func (s *Sandbox) DeletedStacks() []Stack              { return nil }
func (s *Sandbox) Removals() []Removal                 { return nil }
func (s *Sandbox) Group(name string) (Group, bool)     { return Group{}, false }
func (s *Sandbox) Queue(queue string) (Queue, bool)    { return Queue{}, false }
func (s *Sandbox) Queues() []Queue                     { return nil }
func (s *Sandbox) Topics() []Topic                     { return nil }
func (s *Sandbox) Objects(bucket string) []Object      { return nil }
