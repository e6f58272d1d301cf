// Package sandbox simulates the parts of AWS that the operator uses, over their real wire
// protocols, and lets a test inject the faults that real AWS produces.
//
// It is a discrete-event simulator: all state sits behind one lock, and whatever takes time is an
// entry in a schedule, run by the real clock or by Advance. It imports no other package of this
// project, so that it cannot share their mistakes.
//
// Controls take a stack as a name or an ID, and a queue as a name, a URL or an ARN. A bare name
// is looked for in every account and region, the default ones first.
package sandbox

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"
)

// Sandbox is a simulated AWS. It is an http.Handler for every service and for the control API,
// and an http.RoundTripper for clients in the same process. It is safe for concurrent use.
type Sandbox struct {
	home   Scope
	closed chan struct{}

	mu sync.Mutex
	clock
	rand     *rand.Rand
	timing   Timing
	limits   Limits
	behavior Behavior
	hooks    Hooks
	faults   faults
	log      callLog

	regions    map[Scope]*region
	regionList []*region // in order of first use, so that scans are repeatable
	stackByID  map[string]*stack
	removals   []Removal
	identities map[string]*identity
	topics     map[string]*topic    // by ARN
	queues     map[string]*queue    // by ARN
	deletedAt  map[string]time.Time // topics and queues, by ARN
	buckets    map[string]*bucket
	names      map[string]bool     // resource names that are taken
	clusters   map[string]*Cluster // nil for a removed one
	parameters map[string]string   // empty for a removed one
	schemas    map[string]schema
}

// region is the state of one account in one region.
type region struct {
	Scope
	stacks     []*stack          // oldest first, deleted ones included
	byName     map[string]*stack // the latest of each name, live or not
	live       int
	tokens     map[tokenKey]tokenUse
	changeSets map[string]*changeSet // by ID
	operations map[string]*stack     // by operation ID
	exports    map[string]*export
	detections map[string]*detection
	groups     map[string]*Group
}

// New returns an AWS with nothing in it.
func New(o Options) *Sandbox {
	s := &Sandbox{
		home:   Scope{cmp.Or(o.Account, DefaultAccount), cmp.Or(o.Region, DefaultRegion)},
		closed: make(chan struct{}),
		clock:  clock{manual: o.ManualClock},
		rand:   rand.New(rand.NewPCG(o.Seed, 0)),
		log:    callLog{size: cmp.Or(max(o.CallLogSize, 0), 100_000), counts: map[countKey]int{}},

		regions: map[Scope]*region{}, stackByID: map[string]*stack{}, identities: map[string]*identity{},
		topics: map[string]*topic{}, queues: map[string]*queue{}, deletedAt: map[string]time.Time{},
		buckets: map[string]*bucket{}, names: map[string]bool{}, clusters: map[string]*Cluster{},
		parameters: map[string]string{}, schemas: map[string]schema{},
	}
	if s.manual {
		s.now = cmp.Or(o.Start, time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))
	}
	s.region(s.home)
	s.SetTiming(o.Timing)
	s.SetLimits(o.Limits)
	s.SetBehavior(o.Behavior)
	return s
}

// Close ends long polls and slow calls, and stops the clock's timer. Call it before closing a
// server, which would wait for them.
func (s *Sandbox) Close() {
	defer s.lock()()
	if !s.stopped {
		s.stopped = true
		close(s.closed)
	}
}

// SetTiming changes how long work takes from now on.
func (s *Sandbox) SetTiming(t Timing) {
	defer s.lock()()
	t.Resource = cmp.Or(max(t.Resource, 0), 20*time.Millisecond)
	s.timing = t
}

// SetLimits changes the quotas.
func (s *Sandbox) SetLimits(l Limits) {
	defer s.lock()()
	s.limits = Limits{cmp.Or(l.Stacks, 2000), cmp.Or(l.ChangeSets, 1000), cmp.Or(max(l.PageSize, 0), 100)}
}

// SetBehavior changes the reading of the uncertain facts.
func (s *Sandbox) SetBehavior(b Behavior) {
	defer s.lock()()
	s.behavior = b
}

// SetHooks replaces the hooks.
func (s *Sandbox) SetHooks(h Hooks) {
	defer s.lock()()
	s.hooks = h
}

func (s *Sandbox) region(scope Scope) *region {
	scope = Scope{cmp.Or(scope.Account, s.home.Account), cmp.Or(scope.Region, s.home.Region)}
	r := s.regions[scope]
	if r == nil {
		r = &region{
			Scope: scope, byName: map[string]*stack{}, tokens: map[tokenKey]tokenUse{},
			changeSets: map[string]*changeSet{}, exports: map[string]*export{},
			operations: map[string]*stack{}, detections: map[string]*detection{}, groups: map[string]*Group{},
		}
		s.regions[scope], s.regionList = r, append(s.regionList, r)
	}
	return r
}

func (s *Sandbox) uuid() string { return formatUUID(s.rand.Uint64(), s.rand.Uint64()) }

func formatUUID(a, b uint64) string {
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", a>>32, a>>16&0xffff, a&0xfff, b>>52, b&(1<<48-1))
}

func (c Scope) partition() string {
	switch {
	case strings.HasPrefix(c.Region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(c.Region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

func (c Scope) urlSuffix() string {
	if c.partition() == "aws-cn" {
		return "amazonaws.com.cn"
	}
	return "amazonaws.com"
}

func (c Scope) arn(service, resource string) string {
	return "arn:" + c.partition() + ":" + service + ":" + c.Region + ":" + c.Account + ":" + resource
}

// parseARN splits an ARN of the given service.
func parseARN(arn, service string) (scope Scope, resource string, ok bool) {
	parts := strings.SplitN(arn, ":", 6)
	if len(parts) != 6 || parts[0] != "arn" || parts[2] != service || parts[5] == "" {
		return Scope{}, "", false
	}
	return Scope{Account: parts[4], Region: parts[3]}, parts[5], true
}
