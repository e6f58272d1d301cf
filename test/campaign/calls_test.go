package campaign

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// reconcile is what the observer knows of the reconcile under way.
type reconcile struct {
	subject *subject
	// authority is the object as it was stored when the reconcile last read it live or tried to write. A later edit is too late to stop a call.
	authority *object.Object
	// inputs are as this reconcile read them.
	inputs
	// looked is true once the reconcile has read its stack; sawTampering is how many outside changes that covered.
	looked       bool
	sawTampering int
	sawStatus    string
	// began has the subject's counts at the start, and the generation and the cancel annotation if the cache was current.
	began struct {
		at               time.Time
		generation       int64
		cancel, ownStack string
		tampered, inputs int
		ready, giverGone bool
	}
	// cancels is true if the reconcile has sent a cancel at the operator's own update.
	cancels bool
	// misled is true if the reconcile read a stack as it was before its latest update.
	misled bool
	// steppedBack is true if a read of the reconcile showed an earlier state.
	steppedBack bool
	// lostWrite is true if a write of the reconcile met a newer object.
	lostWrite bool
	// mutation is the action of the last mutating call.
	mutation string
}

// raced reports whether a check can have been overtaken: by an outsider in the middle of the reconcile, or a false answer.
func (w *world) raced() bool {
	return w.current.subject.tampered != w.current.began.tampered || w.current.misled
}

// call is a request to AWS.
type call struct {
	url.Values
	service, action string
	// role is empty for the operator's own identity.
	role string
	at   stack.Location
	body []byte
}

// readCall leaves the request fit to be sent. Only calls in the query protocol get their Values and action.
func (w *world) readCall(req *http.Request) (c call) {
	if req.Body != nil {
		c.body = must(io.ReadAll(req.Body))
		req.Body = io.NopCloser(bytes.NewReader(c.body))
	}
	_, credential, _ := strings.Cut(req.Header.Get("Authorization"), "Credential=")
	scope := strings.SplitN(credential, "/", 5)
	c.role, c.service = w.sessions[scope[0]], scope[3]
	c.at, c.action = stack.Location{Account: accountOf(c.role), Region: scope[2]}, "Get"
	if strings.HasPrefix(req.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		c.Values = must(url.ParseQuery(string(c.body)))
		c.action = c.Get("Action")
	}
	return c
}

func (c call) mutates() bool {
	return !strings.HasPrefix(c.action, "Describe") && c.action != "DetectStackDrift" && !strings.HasPrefix(c.action, "Get") && !strings.HasPrefix(c.action, "List")
}

func (c call) token() string { return cmp.Or(c.Get("ClientRequestToken"), c.Get("ClientToken")) }

// changeSet returns the name in a change set's ARN; empty if the call gives none.
func (c call) changeSet() string {
	_, rest, _ := strings.Cut(c.Get("ChangeSetName"), ":changeSet/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

func (c call) pairs(list, key, value string) map[string]string {
	m := map[string]string{}
	for i := 1; c.Has(list + ".member." + strconv.Itoa(i) + "." + key); i++ {
		member := list + ".member." + strconv.Itoa(i) + "."
		if m[c.Get(member+key)] = c.Get(member + value); c.Get(member+"UsePreviousValue") == "true" && c.Has("TemplateBody") {
			m[c.Get(member+key)] = previous
		}
	}
	return m
}

func (c call) parameters() map[string]string {
	return c.pairs("Parameters", "ParameterKey", "ParameterValue")
}

func (c call) content() content {
	return contentOf(c.Get("TemplateBody"), c.parameters(), c.pairs("Tags", "Key", "Value"))
}

// wire is the operator's way to AWS. It springs traps, and judges each call before AWS gets it.
type wire struct{ *world }

func (w wire) RoundTrip(req *http.Request) (*http.Response, error) {
	c := w.readCall(req)
	switch {
	case c.action == "AssumeRole":
		return w.assumeRole(req, c.Get("RoleArn")), nil
	case w.formerActs:
		w.require(!c.mutates(), "a former leader sends nothing", "%s", c.action)
		return nil, errTrapped
	case c.service == "sqs":
		return w.mail.serve(strings.TrimPrefix(req.Header.Get("X-Amz-Target"), "AmazonSQS."), c.body)
	}
	if err := w.reach(point{"before " + c.action, c.mutates(), &c}); err != nil {
		return nil, err
	}
	if w.formerActs {
		return w.arriveLate(c, req)
	}
	if c.mutates() {
		w.checkMutation(c)
	}
	response := must(w.aws.RoundTrip(req))
	answer := must(io.ReadAll(response.Body))
	if w.slowStart && w.current.subject != nil && response.StatusCode == http.StatusOK {
		answer = w.lagBehind(c, answer)
	}
	refusal := ""
	if response.StatusCode != http.StatusOK {
		refusal = element(answer, "Code")
	}
	w.note(c, refusal, answer)
	if err := w.reach(point{name: "after " + c.action, mutation: c.mutates()}); err != nil {
		return nil, err
	}
	return withBody(response, answer), nil
}

func withBody(response *http.Response, body []byte) *http.Response {
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response
}

// lagBehind answers a read that closely follows an update as if that had not begun.
func (w *world) lagBehind(c call, answer []byte) []byte {
	switch s := w.current.subject; {
	case c.action == "UpdateStack", c.action == "ExecuteChangeSet":
		s.answerUntil = w.now.Add(tick * 9 / 10)
	case c.action == "DescribeStacks" && w.now.Before(s.answerUntil):
		w.current.misled = true
		return s.answer
	case c.action == "DescribeStacks":
		s.answer = answer
	}
	return answer
}

func element(xml []byte, name string) string {
	_, rest, _ := bytes.Cut(xml, []byte("<"+name+">"))
	text, _, _ := bytes.Cut(rest, []byte("<"))
	return string(text)
}

// note takes in a call that AWS has answered; refusal is its error code.
func (w *world) note(c call, refusal string, answer []byte) {
	s := w.current.subject
	if c.action == "SetDesiredCapacity" && refusal == "" {
		w.noteSize(c)
	}
	if s == nil || !c.Has("StackName") {
		return
	}
	if w.tally[c.action]++; c.isDriftCheck() {
		w.logf("    %s %s", c.action, refusal)
		w.noteDriftCheck(c)
		return
	}
	s.calls++
	obj := w.cluster.stored[s.key]
	// A found stack that a Guardrail keeps from its first update is read at each reconcile, so also with a drift check.
	withDriftCheck := c.action == "DescribeStacks" && obj != nil && obj.Status.Applied == nil && specOf(obj).detectsDrift() &&
		obj.ReadyReason() == v1alpha1.ReasonGuardrailViolated && (w.now.Sub(s.driftCheckedAt) < time.Minute || w.now.Sub(s.driftCheckedAt) >= driftInterval*9/10)
	if !withDriftCheck && (c.mutates() || obj == nil || !obj.Status.NotOwned && (obj.Options.AdoptFrom == nil || obj.Status.Applied != nil) || w.operator.reconciled[s.key]) {
		// After a start, a stack that is not ours, or not yet, gets one look: the flags may have changed.
		w.activity++
	}
	switch {
	case refusal != "":
		w.logf("    %s: %s", c.action, element(answer, "Message"))
	case c.Has("TemplateBody"):
		w.logf("    %s %v", c.action, c.content())
	default:
		w.logf("    %s %s", c.action, cmp.Or(element(answer, "StackStatus"), element(answer, "Status")))
	}
	if c.action == "DescribeStacks" && (refusal == "" || refusal == "ValidationError") {
		w.current.looked, w.current.sawTampering, w.current.sawStatus = true, s.tampered, element(answer, "StackStatus")
	}
	w.noteStaleRead(c, refusal, answer)
	// A call that may not name the stack's service role is repeated without it.
	if !c.mutates() || refusal == "Throttling" || refusal == "AccessDenied" && c.Has("RoleARN") {
		return
	}
	w.mail.collect()
	w.current.mutation = c.action
	w.tokens[c.token()]++
	if refusal != "" {
		return
	}
	switch c.action {
	case "UpdateStack", "ExecuteChangeSet":
		w.noteUpdate(c)
	case "CancelUpdateStack":
		w.noteCancel()
	}
	// A deletion is tried for ever, and so is the update that it needs.
	if slices.Contains([]string{"CreateStack", "UpdateStack", "ExecuteChangeSet", "ContinueUpdateRollback"}, c.action) && !w.unlocks[c.token()] {
		// The first try and three more, each of which may have a failed rollback to finish first.
		s.tries++
		w.require(s.tries <= 8, "retries are bounded", "%s is at its call number %d with no new reason", s.key, s.tries)
	}
}
