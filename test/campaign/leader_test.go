package campaign

import (
	"errors"
	"net/http"
	"reflect"
	"time"

	"github.com/aws-operator/aws-operator/internal/server"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

var errNotLeading = errors.New("the lease has run out")

var leaderTheme = theme{
	name: "two leaders", weight: 2, actions: actions, freezes: true,
	effects: []string{string(freezes), "former leader went on", "late call"},
	corners: map[string]corner{
		"the leader freezes with its attempt stored": {"former leader went on", []step{
			then("create", 1, 0), {trap{effect: freezes, skip: 5, deed: deed{by: 2}}, deed{"resize", 1, 0}, tick}, then("resize", 1, 1),
		}},
		"an update arrives after the next leader's": {"late call", []step{
			then("create", 1, 0), {trap{effect: freezes, atMutation: true, deed: deed{by: 3}}, deed{"resize", 1, 0}, tick}, then("resize", 1, 1),
		}},
		"a create arrives before the next leader's": {"late call", []step{{trap{effect: freezes, atMutation: true}, deed{"create", 0, 0}, time.Minute}}},
	},
}

// formerLeader is a process that froze in the middle of its work, and goes on with that at thawAt.
type formerLeader struct {
	*operator
	task    *task
	thawAt  time.Time
	subject *subject
	// uid is that of the object that it was reconciling.
	uid string
}

// freeze stops the leader where it is, and returns once it has thawed as a former one.
func (w *world) freeze(p point, by int) {
	if w.former != nil {
		w.abort(crash{})
	}
	if p.leaving != nil && p.mutation {
		// The call has passed the check of the lease, and is judged as it leaves.
		w.checkMutation(*p.leaving)
	}
	o := w.operator
	w.former = &formerLeader{operator: o, task: o.clock.current, subject: w.current.subject}
	w.former.thawAt = w.now.Add(pick(by, server.RenewDeadline+tick, server.LeaseDuration+tick/2, server.LeaseDuration+3*tick, 45*tick, 3*time.Minute))
	if obj := w.current.authority; obj != nil {
		w.former.uid = string(obj.UID)
	}
	o.deposed, w.operator, w.restartAt, w.current = true, nil, w.now.Add(server.LeaseDuration), reconcile{}
	o.clock.park(func() bool { return false })
}

// thaw lets the former leader finish what it was doing and what is in its queue. Then it exits.
func (w *world) thaw() {
	if w.former == nil {
		return
	}
	w.logf("  the former leader goes on")
	w.tally["former leader went on"]++
	w.formerActs = true
	defer func() {
		w.former.stop()
		w.former, w.formerActs, w.current = nil, false, reconcile{}
	}()
	w.former.clock.resume(w.former.task)
}

// arriveLate delivers the call that the former leader had sent before it froze. To the new one it is an outsider's.
func (w *world) arriveLate(c call, req *http.Request) (*http.Response, error) {
	s := w.former.subject
	if !c.mutates() || !c.Has("StackName") {
		return nil, errTrapped
	}
	// Nothing could find a stack that is created after its object has gone.
	if obj := w.cluster.stored[s.key]; c.action == "CreateStack" && (obj == nil || obj.Deleting() || string(obj.UID) != w.former.uid) {
		return nil, errTrapped
	}
	response := must(w.aws.RoundTrip(req))
	w.logf("    late %s: %s", c.action, response.Status)
	if response.StatusCode == http.StatusOK {
		w.tally["late call"]++
		w.noteTampering(s)
		s.forgotten++
		if st := w.stackIn(c.at, c.Get("StackName")); c.action == "UpdateStack" || c.action == "ExecuteChangeSet" {
			s.update = update{token: c.token(), stackID: st.ID, inputs: -1, late: true}
		}
		if c.action == "CreateStack" {
			s.group.restored(false)
		}
		s.planMade = s.planMade || c.action == "CreateChangeSet"
		s.planDeleted = s.planDeleted || c.action == "DeleteChangeSet"
		s.cancelAsked = s.cancelAsked || c.action == "CancelUpdateStack"
	}
	return response, nil
}

func onlyLearnsChangeSetID(before, after v1alpha1.ObjectStatus) bool {
	if before.Attempt == nil || after.Attempt == nil || before.Attempt.ChangeSetID != "" || after.Attempt.ChangeSetID == "" {
		return false
	}
	after.Attempt = after.Attempt.DeepCopy()
	after.Attempt.ChangeSetID = ""
	return reflect.DeepEqual(before, after)
}
