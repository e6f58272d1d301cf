package campaign

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	// ownImages start the IDs that a spec gives. Nodes of badImage never join.
	ownImages = "ami-own"
	badImage  = ownImages + "bad"
	// recommendedImage is where the operator looks an image up.
	recommendedImage = "/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard/recommended/image_id"
	// managedSize is the parameter that sizes a new managed group.
	managedSize = "AutoScalingGroupDesiredSize"

	joinTimeout  = time.Minute
	drainTimeout = time.Minute

	keepsSize   = "a group has the size that the spec or the autoscaler gave it last"
	drainsFirst = "a node is drained before it is terminated"
	joinsFirst  = "a rolling update takes only nodes that are Ready"
	keepsImage  = "an unrelated edit keeps the image"
)

// groupStrategy has the two timeouts above.
var groupStrategy = json.RawMessage(`{"pauseSeconds":0,"joinTimeoutSeconds":60,"drain":{"timeoutSeconds":60}}`)

var nodeGroupTheme = theme{
	name: "node groups", weight: 1, kind: nodeGroup, actions: slices.Concat(actions, nodeGroupActions), who: []int{1}, alwaysOpens: true, freezes: true,
	effects: []string{"group sized", "updated after the autoscaler", "node joined a roll", "node drained", "drain timed out", "cancelled for a node", "kept the image"},
	corners: map[string]corner{
		"an edit and a restore follow the autoscaler": {"updated after the autoscaler", []step{
			then("scale", 1, 1), then("autoscale", 1, 0), then("resize", 1, 0), then("restore", 1, 0),
		}},
		"the nodes are replaced":                      {"node joined a roll", []step{then("create", 1, 0), then("image", 1, 0)}},
		"the new nodes never join":                    {"cancelled for a node", []step{then("create", 1, 0), then("image", 1, 2)}},
		"a budget blocks a drain":                     {"drain timed out", []step{then("scale", 1, 1), at("block evictions", 1, 1, 0), at("scale", 1, 0, 2*time.Minute)}},
		"a restored group is deleted at once":         {"node drained", []step{then("create", 1, 0), at("restore", 1, 0, 0), {trap{effect: interferes, skip: 3, deed: deed{"delete", 1, 0}}, deed{"nothing", 1, 0}, time.Minute}}},
		"a group is restored in the middle of a roll": {"node drained", []step{then("create", 1, 0), at("image", 1, 0, 3*tick), then("restore", 1, 0)}},
		"a restored group's new image is undone": {"kept the image", []step{
			then("create", 1, 0), then("release image", 1, 0), at("restore", 1, 0, 0), then("image", 1, 0), at("image", 1, 3, 0), then("resize", 1, 0),
		}},
		"a size is set as an outsider deletes the stack": {"CreateStack", []step{then("scale", 1, 1), at("outside delete", 1, 0, tick/10), then("scale", 1, 0)}},
		"the record of a size is lost, and the edit undone": {"group sized", []step{
			then("scale", 1, 1), {trap{effect: crashes, skip: 1, atMutation: true}, deed{"scale", 1, 2}, time.Nanosecond}, then("scale", 1, 1),
		}},
		"a new object without an image finds its predecessor's stack being deleted": {"CreateStack", []step{
			then("image", 1, 0), at("outside delete", 1, 0, 0), at("restore", 1, 0, 0), then("image", 1, 3),
		}},
		"a restored group without an image loses its stack": {"CreateStack", []step{
			then("image", 1, 0), at("restore", 1, 0, 0), then("image", 1, 3), then("outside delete", 1, 0), then("resize", 1, 0),
		}},
		"a newer image has been released": {"kept the image", []step{then("create", 1, 0), then("release image", 1, 0), then("restore", 1, 0), then("resize", 1, 0)}},
	},
}

var managedGroupTheme = theme{
	name: "managed groups", weight: 1, kind: managedGroup, actions: slices.Concat(actions, managedGroupActions), who: []int{1}, alwaysOpens: true,
	effects: []string{"updated after the autoscaler", "replaced after the autoscaler"},
	corners: map[string]corner{
		"an edit follows the autoscaler": {"updated after the autoscaler", []step{then("create", 1, 0), then("autoscale", 1, 2), then("resize", 1, 0)}},
		"the answer to a replacement is lost": {"replaced after the autoscaler", []step{
			then("create", 1, 0), then("autoscale", 1, 2), {trap{effect: fails, skip: 1, atMutation: true}, deed{"capacity type", 1, 0}, time.Minute},
		}},
		"a replacement follows the autoscaler": {"replaced after the autoscaler", []step{then("create", 1, 0), then("autoscale", 1, 2), then("capacity type", 1, 0)}},
	},
}

var nodeGroupActions = []action{
	{"scale", 14, false, editing(func(s *spec, by int) { s.Group.DesiredCapacity = pick(by, 1, 2, 3, 2, 0) })},
	{"autoscale", 10, true, (*world).autoscale},
	{"image", 12, false, editing(func(s *spec, by int) { s.Node.ImageID = pick(by, ownImages+"1", ownImages+"2", badImage, "") })},
	{"release image", 3, false, func(w *world, _ *subject, _ int) {
		w.aws.SetParameter(recommendedImage, "ami-0"+w.cluster.nextVersion())
	}},
	{"block evictions", 4, false, func(w *world, _ *subject, by int) { w.nodes.blockedUntil = w.now.Add(pick(by, 30*tick, 5*time.Minute)) }},
	{"rebalance", 3, false, func(w *world, _ *subject, by int) {
		if all := w.aws.Instances(); len(all) > 0 {
			w.logf("  rebalance: %v", w.aws.ReplaceInstance(pick(by, all...).ID))
		}
	}},
	{"fail Auto Scaling", 4, false, func(w *world, _ *subject, by int) {
		only := pick(by/4, "", "Describe*", "Set*", "Complete*")
		w.aws.FailCalls(sandbox.CallFault{Service: "autoscaling", Action: only, Effect: pick(by, sandbox.Throttle, sandbox.ServerError), Times: 1 + by%7})
	}},
}

var managedGroupActions = []action{
	{"autoscale", 14, true, (*world).autoscale},
	{"capacity type", 14, false, editing(func(s *spec, by int) { s.Node.CapacityType = pick(by, "Spot", "") })},
}

// group is what the observer knows of a node group's size.
type group struct {
	// size is what the autoscaler or the operator last gave the group of that stack; zero if neither has.
	size    int
	stackID string
	// overruled is true once the spec's size may have been passed over, by the autoscaler or a restore.
	overruled bool
	// done is true from when status records the spec's size, or a restore without status, until that size changes.
	done bool
	// wasFound is true after any restore.
	wasFound bool
	// hadNodes is true if the group had a Ready Node in service when its latest update was sent.
	hadNodes bool
}

func (g *group) restored(withStatus bool) { g.overruled, g.done, g.wasFound = true, !withStatus, true }

// noGroup is the size of a group that does not exist, or that CloudFormation has emptied to delete it.
const noGroup = -1

// sizeOf returns the desired size of a stack's group.
func (w *world) sizeOf(s *subject, st *sandbox.Stack) int {
	if st == nil {
		return noGroup
	}
	name := st.Resources["NodeGroup"].PhysicalID
	if g, exists := w.aws.Group(name); exists && s.key.Kind == nodeGroup && g.MaxSize > 0 {
		return g.DesiredCapacity
	}
	if g, exists := w.aws.Nodegroup(name); exists {
		return g.DesiredSize
	}
	return noGroup
}

// autoscale leaves a managed group alone until the operator has taken the first size out of its template.
func (w *world) autoscale(s *subject, by int) {
	st, size := w.stack(s), 1+by%3
	if !s.owns(st) || w.sizeOf(s, st) == noGroup {
		return
	}
	name := st.Resources["NodeGroup"].PhysicalID
	obj := w.cluster.stored[s.key]
	atRest := obj != nil && obj.Ready() && obj.Status.Attempt == nil && !busy(st.Status)
	// The size may stay in the template while the second update waits for a person, or after an outsider has put it back.
	sizeMayStay := s.last.Stack.Approval == v1alpha1.ApprovalAlways || s.last.Stack.Suspend || s.known != s.tampered
	switch {
	case s.key.Kind == nodeGroup:
		check(w.aws.ScaleGroup(name, size))
	case atRest && (st.Parameters[managedSize] == "" || !sizeMayStay):
		check(w.aws.ScaleNodegroup(name, size))
	default:
		return
	}
	s.group.size, s.group.stackID, s.group.overruled = size, st.ID, true
}

// checkSize runs before each step, and at the end.
func (w *world) checkSize(s *subject) {
	if s.group.size == 0 {
		return
	}
	if st := w.stack(s); st != nil && st.ID == s.group.stackID {
		size := w.sizeOf(s, st)
		w.require(size == noGroup || size == s.group.size, keepsSize, "the group of %s has %d nodes, not %d", s.key, size, s.group.size)
	}
}

// judgeGroup runs for a Ready object at rest.
func (w *world) judgeGroup(obj *object.Object, st *sandbox.Stack) {
	s, want := w.subjectOf(obj.Key()), specOf(obj).Group.DesiredCapacity
	if size := w.sizeOf(s, st); want != 0 && !s.group.overruled {
		w.require(size == want, keepsSize, "%s is Ready with %d nodes, not %d", s.key, size, want)
	}
}

// checkGroupUpdate judges an update of a node group's stack from one set of parameters to another.
func (w *world) checkGroupUpdate(st *sandbox.Stack, next content, raced bool) {
	s, now := w.current.subject, running(st)
	scaled := s.group.overruled && s.group.stackID == st.ID
	w.count("updated after the autoscaler", scaled)
	w.count("replaced after the autoscaler", scaled && now.spot != next.spot)
	if s.key.Kind != nodeGroup {
		return
	}
	if image := st.Parameters["NodeImageId"]; now.image == "" && next.image == "" && !raced && s.sentImage != "" {
		w.require(image == s.sentImage, keepsImage, "%s goes from %s to %s", s.key, image, s.sentImage)
		w.count("kept the image", w.aws.Parameter(sandbox.Scope{Region: st.Region}, recommendedImage) != image)
	}
	s.group.hadNodes = len(w.readyNodes(st.Resources["NodeGroup"].PhysicalID, "")) > 0
}

// readyNodes returns the Ready Nodes in service of a group, but for those of one launch template version.
func (w *world) readyNodes(group, exceptVersion string) (ready []*node) {
	for _, n := range w.nodes.byInstance {
		if i := n.instance; i.Group == group && n.Ready && i.LifecycleState == "InService" && i.LaunchTemplateVersion != exceptVersion {
			ready = append(ready, n)
		}
	}
	return ready
}

// checkGroupCall judges a mutating call to Auto Scaling.
func (w *world) checkGroupCall(c call) {
	s := w.current.subject
	w.logf("    %s %s%s %s", c.action, c.Get("DesiredCapacity"), c.Get("InstanceId"), c.Get("LifecycleActionResult"))
	if c.action == "SetDesiredCapacity" {
		w.checkSetSize(c)
		return
	}
	// The operator also tries its rights on an instance that does not exist.
	n := w.nodes.byInstance[c.Get("InstanceId")]
	if n == nil || c.action != "CompleteLifecycleAction" {
		return
	}
	w.activity++
	switch hook, state := c.Get("LifecycleHookName"), n.instance.LifecycleState; {
	case hook == "drain" && state == "Terminating:Wait":
		overdue := n.Cordoned && w.now.Sub(n.DrainingSince) >= drainTimeout
		// A Node that has become Ready in the middle of the reconcile was not there to be drained.
		w.require(!n.hasPod(w.now) || overdue || w.current.began.at.Sub(n.launched) < bootTime, drainsFirst, "%s goes with its pod", n.Name)
		w.count("node drained", n.Ready && !n.hasPod(w.now))
		w.count("drain timed out", n.hasPod(w.now) && overdue)
	case hook == "join" && state == "Pending:Wait" && c.Get("LifecycleActionResult") == "CONTINUE":
		st, obj := w.stack(s), w.cluster.stored[s.key]
		ownRoll := st != nil && obj != nil && s.update.runs(st) && obj.Status.Attempt != nil && obj.Status.Attempt.Token == s.update.token
		if ownRoll && s.group.hadNodes && len(w.readyNodes(n.instance.Group, n.instance.LaunchTemplateVersion)) > 0 {
			w.require(n.Ready, joinsFirst, "%s enters service", n.Name)
			w.tally["node joined a roll"]++
		}
	}
}

func (w *world) checkSetSize(c call) {
	s, obj, st := w.current.subject, w.current.authority, w.stack(w.current.subject)
	w.checkSize(s)
	w.activity++
	size, want := must(strconv.Atoi(c.Get("DesiredCapacity"))), specOf(obj)
	w.require(!want.Stack.Suspend && !obj.Deleting(), "nothing happens unasked", "%s for %s", c.action, s.key)
	w.require(s.owns(st) || w.raced(), "no foreign stack is touched", "%s for %s", c.action, s.key)
	w.require(size == want.Group.DesiredCapacity, keepsSize, "%s to %d, but the spec says %d", c.action, size, want.Group.DesiredCapacity)
	w.require(!s.group.done || st == nil || s.group.stackID != st.ID, keepsSize, "%s sets its size of %d a second time", s.key, size)
}

// noteRequestedSize takes in a status as it is stored.
func (w *world) noteRequestedSize(obj *object.Object) {
	if live := obj.Status.Live; live != nil && live.Requested != nil && int(*live.Requested) == specOf(obj).Group.DesiredCapacity {
		w.current.subject.group.done = w.current.subject.group.done || w.current.began.generation == obj.Generation
	}
}

// noteSize takes in a SetDesiredCapacity that AWS has accepted.
func (w *world) noteSize(c call) {
	if s, st := w.current.subject, w.stack(w.current.subject); st != nil {
		s.group.size, s.group.stackID, s.group.overruled = must(strconv.Atoi(c.Get("DesiredCapacity"))), st.ID, false
		w.tally["group sized"]++
	}
}

// checkHookIsServed runs while the drain hook holds an instance. If the hook times out, the node goes undrained.
func (w *world) checkHookIsServed(n *node, d time.Duration) {
	s := w.subjects[1]
	obj := w.cluster.stored[s.key]
	if n.stackID == "" {
		n.stackID = w.stackOfGroup(n.instance.Group)
	}
	// Only the outputs name the group, and an object that finds its stack half deleted has none.
	nameless := obj != nil && obj.Status.ResourceStatus == "DELETE_FAILED" && len(obj.Status.Outputs) == 0
	if w.operator != nil && obj != nil && !nameless && !obj.Status.NotOwned && obj.Status.StackID != "" && obj.Status.StackID == n.stackID {
		n.held += d
	}
	w.require(n.held < 8*time.Minute, drainsFirst, "nobody answers the hook of %s", n.Name)
}

func ownImage(id string) string {
	if strings.HasPrefix(id, ownImages) {
		return id
	}
	return ""
}

// withFoundImage allows for a restored group, which keeps the image that it runs until its spec gives one.
func (s *subject) withFoundImage(due, is content) content {
	if due.image == "" && s.group.wasFound {
		due.image = is.image
	}
	return due
}

// stackOfGroup returns the ID of the stack that has made a group.
func (w *world) stackOfGroup(name string) string {
	for _, st := range w.aws.Stacks() {
		if st.Resources["NodeGroup"].PhysicalID == name {
			return st.ID
		}
	}
	return ""
}
