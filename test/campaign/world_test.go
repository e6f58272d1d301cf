package campaign

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	clusterName = "prod"
	namespace   = "shop"
	// marker is part of every value that the Secret ever has.
	marker = "hunter"
	// tick is the clock's step while AWS is at work.
	tick = time.Second
)

var regions = []string{sandbox.DefaultRegion, "eu-west-1"}

// world is everything in one history: AWS, the cluster, the operator, and what an observer knows of them.
type world struct {
	history
	now     time.Time
	aws     *sandbox.Sandbox
	cluster *cluster
	mail    *mail
	// operator is nil while it is down, which it is until restartAt.
	operator    *operator
	restartAt   time.Time
	defaultTags map[string]string
	edition     edition
	// serviceRole and slots are the flags --stack-role-arn and --rollout-outdated.
	serviceRole string
	slots       int
	// former is nil unless a leader is frozen, and formerActs is true while that one goes on.
	former     *formerLeader
	formerActs bool
	// rival is nil until another cluster has an object, and nodes unless the history has a node group.
	rival *rival
	nodes *nodes
	// sessions has the role of each access key that AssumeRole has issued.
	sessions map[string]string
	// spoiled is true once AWS has been told to fail a resource or a call.
	spoiled bool
	// mayBeInvalid is true once early validation has been told to fail.
	mayBeInvalid bool

	// actions has every action, in a table that the actions that let time pass could not refer to.
	actions  map[string]action
	subjects []*subject
	current  reconcile
	// aborted is what is ending the operator's work: a crash, a violation or a panic of its own.
	aborted    any
	trap       *trap
	reconciles int
	// vanished has, by stack ID, the resources that have been deleted behind the stack's back.
	vanished map[string][]string
	// activity counts the writes and calls that an operator at rest would not make.
	activity int
	tokens   map[string]int
	// unlocks has the tokens of the updates that only switch protectsDeletion off.
	unlocks map[string]bool
	tally   map[string]int
	trace   []func() string
}

// subject is a name that objects come and go under, with what the observer knows of it.
type subject struct {
	key       object.Key
	stackName string
	// specs are the current object's, by generation; last is the latest of any object.
	specs map[int64]spec
	last  spec
	// backup is the first status that was Ready.
	backup *v1alpha1.ObjectStatus
	// left is the ID of a stack that no object has to answer for.
	left string
	// worked is true once the object has been Ready, and retried from a retry at StackLost until it is Ready again.
	worked, retried bool
	// retriedStaleReads is true from a retry that answers lasting stale reads until the next true read.
	retriedStaleReads bool
	// remade is true from a rewind that passes over a user's later create until that stack is seen to work.
	remade bool
	// tampered counts outsiders' changes to the stack; known is how many a Ready status has taken into account.
	tampered, known int
	// tries counts the creates and updates since anybody last gave a reason for more.
	tries int
	// forgotten counts the times that status was lost, each of which can strand one change set.
	forgotten int
	// answer is the last reply of DescribeStacks, which a lagging AWS repeats until answerUntil.
	answer      []byte
	answerUntil time.Time
	// mayStepBack is true once reads of the stack have been told to.
	mayStepBack bool
	staleInARow int
	// plans holds what each change set would apply.
	plans map[string]content
	found found
	// plannedFor holds the UID of the object that made each change set.
	plannedFor map[string]types.UID
	// imported is nil unless the object is to import its database, and importPlan names the change set that does.
	imported   *imported
	importPlan string
	// calls counts the operator's calls about the stack.
	calls int

	// planIDs are all that status has shown, oldest first.
	planIDs       []string
	deletionPlans map[string]deletionPlan
	protection    protection
	// deletedInCreate is the ID of a stack that was sent its delete while it looked unfinished.
	deletedInCreate string

	update update
	// inputs counts the edits and the changes of what the spec reads; peer is the referent's output as last seen.
	inputs int
	peer   string
	// spentCancel is a value of the annotation that is used up. cancelAsked is true once anybody has wanted a cancel.
	spentCancel string
	cancelAsked bool

	saved saved
	// strays are the IDs of stacks in an account that the object is not led to.
	strays []string
	// dependenciesMet is true once dependsOn no longer holds the object. goneSince is when the cache lost the object.
	dependenciesMet bool
	goneSince       time.Time
	driftCheckedAt  time.Time
	// planMade and planDeleted are true once a former leader has made or deleted a change set, of which AWS tells nobody.
	planMade, planDeleted bool
	// warnedOfLoss is true once an Event has said that a resource cannot be kept.
	warnedOfLoss bool
	// settled is as it was at the last Ready. rolling is true once a rollout has begun since, and rolloutToken is of its update.
	settled            reasons
	rolling, holdsSlot bool
	rolloutToken       string
	// beganUnseen is true if that rollout began while the operator's cache lagged behind its start.
	beganUnseen bool
	group       group
	// sentImage is the image in the latest template or plan that was sent.
	sentImage string
}

// cloudClock tells the provider the world's time, so that its pauses do not depend on the speed of the machine.
type cloudClock struct {
	clock.RealClock
	w *world
}

func (c cloudClock) Now() time.Time { return c.w.now }

func (c cloudClock) Since(t time.Time) time.Duration { return c.w.now.Sub(t) }

func newProvider(transport http.RoundTripper, clock clock.Clock, leading func() error) *cloud.Provider {
	// At this scale the SDK's retries do not sleep.
	return must(cloud.NewProvider(context.Background(), cloud.Options{Region: regions[0], Transport: transport, TimeScale: 1e-12, Session: "campaign", Clock: clock, Leading: leading}))
}

func newWorld(h history) *world {
	clear(parsedSpecs)
	w := &world{
		history: h, actions: actionsByName, edition: firstEdition,
		tokens: map[string]int{}, unlocks: map[string]bool{}, tally: map[string]int{}, sessions: map[string]string{}, vanished: map[string][]string{},
	}
	w.aws = sandbox.New(sandbox.Options{Seed: h.seed, ManualClock: true, Behavior: h.readings, ImportBehavior: h.importReadings, CallLogSize: 1})
	w.now = w.aws.Now()
	w.aws.AddCredentials(sandbox.Credentials{AccessKey: otherAccount, Account: otherAccount})
	w.calmAWS()
	w.cluster = &cluster{
		w: w, region: regions[0], labels: production, published: map[object.Key][]model.Publication{},
		stored: map[object.Key]*object.Object{}, cached: map[object.Key]*object.Object{},
	}
	w.cluster.rotateSecret()
	w.mail = &mail{w: w, rand: rand.New(rand.NewPCG(h.seed, 1))}
	if !h.polling {
		w.mail.channel = must(w.outside(stack.Location{Account: sandbox.DefaultAccount, Region: regions[0]}).EnsureChannel(context.Background(), queueName, queueName))
	}
	kind := cmp.Or(h.kind, stateless)
	if kind == nodeGroup || kind == managedGroup {
		w.nodes = &nodes{w: w}
	}
	for _, key := range []object.Key{{Kind: stateful, Name: "orders"}, {Kind: kind, Name: "web"}, {Kind: stateless, Name: "heir"}, {Kind: stateless, Name: "site"}} {
		key.Namespace = namespace
		s := &subject{
			key: key, stackName: identity(key).StackName(), last: firstSpec(key.Kind),
			plans: map[string]content{}, plannedFor: map[string]types.UID{}, deletionPlans: map[string]deletionPlan{},
		}
		w.subjects = append(w.subjects, s)
	}
	w.subjects[0].last.read(true, nil)
	// The heir names a stack that was there before, and that nobody owns.
	heir := w.subjects[2]
	heir.stackName, heir.last.Stack.Name, heir.last.Stack.Region = "legacy", "legacy", regions[0]
	return w
}

func identity(key object.Key) stack.Identity {
	return stack.Identity{Cluster: clusterName, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
}

// calmAWS ends every fault but the poison, which is the user's to remove.
func (w *world) calmAWS() {
	w.aws.ClearFaults()
	w.aws.SetLimits(sandbox.Limits{PageSize: w.pageSize})
	w.slowDown(tick)
	w.aws.Fail(sandbox.Failure{Property: "AllocatedStorage", Contains: strconv.Itoa(poison), Reason: echo})
}

// slowDown sets how long AWS takes for a resource.
func (w *world) slowDown(d time.Duration) {
	w.aws.SetTiming(sandbox.Timing{Resource: d, DescribeLag: w.lag, AutoScalingMinute: time.Minute})
}

// echo makes a failure repeat the resource's properties, the password among them.
const echo = "cannot provide ${*}"

// owns judges by the tags alone, without the operator's rule.
func (s *subject) owns(st *sandbox.Stack) bool {
	return st != nil && st.Tags["ClusterName"] == clusterName && st.Tags["ResourceName"] == s.key.Name
}

// stack returns the live stack that bears the subject's name where the subject is or would be; nil if none does.
func (w *world) stack(s *subject) *sandbox.Stack {
	return w.stackIn(w.place(s), s.stackName)
}

func (w *world) stackIn(at stack.Location, nameOrID string) *sandbox.Stack {
	if st, found := w.aws.Stack(nameOrID); !found || st.Status == "DELETE_COMPLETE" {
		return nil
	} else if placeOf(&st) == at {
		return &st
	}
	all := w.aws.Stacks()
	if i := slices.IndexFunc(all, func(st sandbox.Stack) bool { return placeOf(&st) == at && st.Name == nameOrID }); i >= 0 {
		return &all[i]
	}
	return nil
}

func placeOf(st *sandbox.Stack) stack.Location {
	return stack.Location{Account: st.Account, Region: st.Region}
}

func (w *world) place(s *subject) stack.Location {
	if obj := w.cluster.stored[s.key]; obj != nil && obj.Status.Target != nil {
		return stack.LocationOf(obj.Status.Target)
	}
	return stack.Location{Account: accountOf(w.cluster.role), Region: cmp.Or(s.last.Stack.Region, w.cluster.region)}
}

// owned returns the live stacks that carry the subject's tags, in any region.
func (w *world) owned(s *subject) []sandbox.Stack {
	return slices.DeleteFunc(w.aws.Stacks(), func(st sandbox.Stack) bool { return !s.owns(&st) || slices.Contains(s.strays, st.ID) })
}

func busy(status string) bool { return strings.HasSuffix(status, "_IN_PROGRESS") }

func (w *world) awsAtWork() bool {
	for status := range w.aws.StatusCounts() {
		if busy(status) {
			return true
		}
	}
	return false
}

// run lets time pass, from one moment at which something is due to the next.
func (w *world) run(d time.Duration) {
	for end := w.now.Add(d); w.now.Before(end); {
		next := end
		w.survive(func() {
			if w.former != nil && !w.now.Before(w.former.thawAt) {
				w.thaw()
			}
			if w.operator == nil && !w.now.Before(w.restartAt) {
				w.operator = startOperator(w)
			}
			if o := w.operator; o != nil {
				o.work()
				next = o.clock.next(next)
			}
			if w.rival != nil && w.aborted == nil {
				w.rival.work()
				next = w.rival.clock.next(next)
			}
		})
		if w.former != nil && w.former.thawAt.Before(next) {
			next = w.former.thawAt
		}
		if w.operator == nil || w.awsAtWork() || len(w.mail.underway) > 0 || len(w.cluster.unseen) > 0 {
			next = slices.MinFunc([]time.Time{next, w.now.Add(tick)}, time.Time.Compare)
		}
		w.advance(max(next.Sub(w.now), 0))
	}
}

func (w *world) advance(d time.Duration) {
	// Only a stack at work sends messages.
	sends := w.awsAtWork()
	w.aws.Advance(d)
	if w.now = w.aws.Now(); sends {
		w.mail.collect()
	}
	if w.nodes != nil {
		w.nodes.follow(d)
	}
	for _, s := range w.subjects {
		w.checkImported(s)
	}
}

// crash is what a trap panics with, to end the operator in the middle of whatever it is doing.
type crash struct{}

// abort ends whatever is running. The scheduler recovers from panics, so the cause is kept for survive to find.
func (w *world) abort(cause any) {
	if w.aborted == nil {
		w.aborted = cause
	}
	if w.operator != nil {
		w.operator.cancel()
	}
	if cause != (crash{}) {
		// The history is over, and no other process may go on.
		w.rival.stop()
		if w.former != nil {
			w.former.cancel()
		}
	}
	panic(cause)
}

func (w *world) survive(work func()) {
	defer func() {
		cause := recover()
		if w.aborted != nil {
			cause, w.aborted = w.aborted, nil
		}
		switch cause {
		case nil:
		case crash{}:
			w.operator.stop()
			w.operator, w.current = nil, reconcile{}
		default:
			panic(cause)
		}
	}()
	work()
}

func (w *world) subjectOf(key object.Key) *subject {
	return w.subjects[slices.IndexFunc(w.subjects, func(s *subject) bool { return s.key == key })]
}

// logf adds a line to the trace. It is only formatted if the history fails.
func (w *world) logf(format string, args ...any) {
	now := w.now
	w.trace = append(w.trace, func() string { return now.Format("15:04:05.000 ") + fmt.Sprintf(format, args...) })
}

// violation is a promise that the operator has broken.
type violation struct{ promise, detail string }

func (w *world) require(holds bool, promise, format string, args ...any) {
	if !holds {
		w.abort(violation{promise, fmt.Sprintf(format, args...)})
	}
}

// end stops every process, also after a broken promise.
func (w *world) end() {
	w.stop(0)
	w.rival.stop()
	if w.formerActs = true; w.former != nil {
		w.former.stop()
	}
}

// count adds to the tally if something has happened.
func (w *world) count(name string, happened bool) {
	if happened {
		w.tally[name]++
	}
}

// play runs the history to its end. The error names the broken promise, after the trace that led there.
func (w *world) play() (err error) {
	defer w.end()
	defer func() {
		cause := recover()
		v, broken := cause.(violation)
		if !broken && cause != nil {
			panic(cause)
		}
		if broken {
			var trace strings.Builder
			for _, line := range w.trace[max(0, len(w.trace)-400):] {
				trace.WriteString(line() + "\n")
			}
			err = fmt.Errorf("%s%s\nbroken: %s: %s", &trace, w.setting, v.promise, v.detail)
		}
	}()
	for _, s := range w.steps {
		w.logf("%s", s)
		if s.trap.effect != "" {
			w.trap = &s.trap
		}
		w.checkSize(w.subjects[1])
		w.do(s.deed)
		w.run(s.wait)
	}
	w.conclude()
	return nil
}
