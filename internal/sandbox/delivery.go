package sandbox

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

// envelope is what SNS wraps a message in, unless delivery is raw.
type envelope struct {
	Type             string
	MessageID        string `json:"MessageId"`
	TopicARN         string `json:"TopicArn"`
	Subject          string `json:",omitempty"`
	Message          string
	Timestamp        string
	SignatureVersion string
	Signature        string
	SigningCertURL   string
	UnsubscribeURL   string
}

// fanOut sends a message to the topic's queues, and returns its ID. As on AWS, a queue that is
// gone or does not admit the topic loses the message without a word.
func (s *Sandbox) fanOut(t *topic, subject, text string) string {
	id := s.uuid()
	for _, sub := range t.subscriptions {
		q := s.queues[sub.endpoint]
		if sub.protocol != "sqs" || q == nil || !q.admits(t) {
			continue
		}
		body := text
		if !sub.raw {
			site := "https://sns." + t.scope.Region + "." + t.scope.urlSuffix()
			body = cfn.JSON(envelope{"Notification", id, t.arn, subject, text, timestamp(s.now), "1", "c2FuZGJveA==",
				site + "/SimpleNotificationService-sandbox.pem", site + "/?Action=Unsubscribe&SubscriptionArn=" + sub.arn})
		}
		s.deliver(q, body)
	}
	return id
}

func (s *Sandbox) deliver(q *queue, body string) {
	f := s.faults.messages
	chance := func(p float64) bool { return p > 0 && s.rand.Float64() < p }
	if chance(f.Drop) {
		return
	}
	copies := 1
	if chance(f.Double) {
		copies = 2
	}
	for range copies {
		delay := q.seconds("DelaySeconds")
		switch {
		case chance(f.Reorder):
			q.overtakable = append(q.overtakable, s.enqueue(q, body, delay+f.MaxDelay))
		case chance(f.Delay):
			s.enqueue(q, body, delay+time.Duration(s.rand.Int64N(int64(f.MaxDelay))))
		default:
			s.enqueue(q, body, delay)
			s.releaseOvertaken(q, delay)
		}
	}
}

// releaseOvertaken lines up the reordered messages behind the one that has just passed them.
func (s *Sandbox) releaseOvertaken(q *queue, delay time.Duration) {
	for _, m := range slices.Backward(q.overtakable) {
		if m.receives == 0 && m.index >= 0 {
			s.reschedule(q, m, delay)
		}
	}
	q.overtakable = nil
}

// statement is one statement of a queue's policy.
type statement struct {
	Effect                      string
	Principal, Action, Resource any
	Condition                   map[string]map[string]any
}

func parsePolicy(text string) ([]statement, bool) {
	var many struct{ Statement []statement }
	if text == "" || json.Unmarshal([]byte(text), &many) == nil {
		return many.Statement, true
	}
	var one struct{ Statement statement }
	err := json.Unmarshal([]byte(text), &one)
	return []statement{one.Statement}, err == nil
}

// admits reports whether the queue's policy and key let SNS send to it from a topic.
func (q *queue) admits(t *topic) bool {
	allowed := false
	for _, st := range q.policy {
		if !st.covers(q, t) {
			continue
		}
		if st.Effect != "Allow" {
			return false
		}
		allowed = true
	}
	return allowed && q.attributes["KmsMasterKeyId"] != "alias/aws/sqs"
}

func anyMatches(patterns any, text string) bool {
	return slices.ContainsFunc(cfn.Strings(patterns), func(p string) bool { return p != "" && matches(p, text) })
}

func (st statement) covers(q *queue, t *topic) bool {
	principal, _ := st.Principal.(map[string]any)
	isSNS := st.Principal == "*" || anyMatches(principal["Service"], "sns.amazonaws.com") || slices.Contains(cfn.Strings(principal["AWS"]), "*")
	sends := slices.ContainsFunc(cfn.Strings(st.Action), func(a string) bool { return anyMatches(strings.ToLower(a), "sqs:sendmessage") })
	if !isSNS || !sends || st.Resource != nil && !anyMatches(st.Resource, q.arn) {
		return false
	}
	facts := map[string]string{
		"aws:sourcearn": t.arn, "aws:sourceaccount": t.scope.Account, "aws:sourceowner": t.scope.Account,
		"aws:securetransport": "true", "aws:principalisawsservice": "true",
	}
	for operator, tests := range st.Condition {
		for key, values := range tests {
			if !conditionHolds(operator, values, facts[strings.ToLower(key)]) {
				return false
			}
		}
	}
	return true
}

// conditionHolds is false for operators that the sandbox does not know.
func conditionHolds(operator string, values any, fact string) bool {
	switch operator {
	case "StringEquals", "Bool":
		return slices.Contains(cfn.Strings(values), fact)
	case "StringNotEquals":
		return !slices.Contains(cfn.Strings(values), fact)
	case "ArnEquals", "ArnLike", "StringLike":
		return fact != "" && anyMatches(values, fact)
	case "ArnNotEquals", "ArnNotLike", "StringNotLike":
		return !anyMatches(values, fact)
	}
	return false
}
