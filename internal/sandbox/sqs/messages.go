package sqs

import (
	"net/http"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

type message struct {
	id, body        string
	sent, visibleAt time.Time
	receives        int
}

func (s *SQS) enqueue(q *queue, body string, delay time.Duration) *message {
	m := &message{id: s.UUID(), body: body, sent: s.Time}
	q.insert(m, s.Time.Add(delay))
	if delay > 0 {
		s.SettleAfter(delay)
	}
	return m
}

// insert puts a message behind all that are visible by the same time.
func (q *queue) insert(m *message, visibleAt time.Time) {
	i := sort.Search(len(q.messages), func(i int) bool { return q.messages[i].visibleAt.After(visibleAt) })
	m.visibleAt, q.messages = visibleAt, slices.Insert(q.messages, i, m)
	q.wakePolls()
}

// extract takes a message out of the line, and reports whether it was still in it.
func (q *queue) extract(m *message) bool {
	from := sort.Search(len(q.messages), func(i int) bool { return !q.messages[i].visibleAt.Before(m.visibleAt) })
	i := slices.Index(q.messages[from:], m)
	if i == 0 && from == 0 {
		q.messages = q.messages[1:] // the usual case, which must not move a long backlog
	} else if i >= 0 {
		q.messages = slices.Delete(q.messages, from+i, from+i+1)
	}
	return i >= 0
}

func (s *SQS) reschedule(q *queue, m *message, delay time.Duration) {
	if q.extract(m) {
		q.insert(m, s.Time.Add(delay))
	}
}

func (q *queue) remove(m *message) {
	q.extract(m)
	delete(q.received, m.id)
}

func (q *queue) wakePolls() {
	if q.wake != nil {
		close(q.wake)
		q.wake = nil
	}
}

// take hides up to n visible messages for a while, and returns them.
func (s *SQS) take(q *queue, n int, visibility time.Duration) []*message {
	var taken []*message
	for len(taken) < n && len(q.messages) > 0 {
		m := q.messages[0]
		if m.visibleAt.After(s.Time) || slices.Contains(taken, m) {
			break
		}
		if s.Time.Sub(m.sent) > q.seconds("MessageRetentionPeriod") {
			q.remove(m)
			continue
		}
		m.receives++
		q.received[m.id], taken = m, append(taken, m)
		s.reschedule(q, m, visibility)
	}
	return taken
}

func rangeError(name string, value int, rule string) *core.Error {
	return core.BadRequest("InvalidParameterValue", "Value %d for parameter %s is invalid. Reason: Must be %s, if provided.", value, name, rule)
}

// secondsOr is a duration given in a call, or else the queue's attribute.
func (q *queue) secondsOr(given *int, parameter, attribute string) (time.Duration, error) {
	if given == nil {
		return q.seconds(attribute), nil
	}
	if most := queueRanges[attribute][1]; *given < 0 || *given > most {
		return 0, rangeError(parameter, *given, ">= 0 and <= "+strconv.Itoa(most))
	}
	return time.Duration(*given) * time.Second, nil
}

type sendInput struct {
	queueInput
	MessageBody, MessageGroupID, MessageDeduplicationID string
	DelaySeconds                                        *int
}

func (s *SQS) sendMessage(_ *core.Request, q *queue, in sendInput) (core.Fields, error) {
	limit, _ := strconv.Atoi(q.attributes["MaximumMessageSize"])
	delay, err := q.secondsOr(in.DelaySeconds, "DelaySeconds", "DelaySeconds")
	switch {
	case err != nil:
		return nil, err
	case in.MessageBody == "":
		return nil, core.BadRequest("MissingParameter", "The request must contain the parameter MessageBody.")
	case in.MessageGroupID == "" && q.attributes["FifoQueue"] == "true":
		return nil, core.BadRequest("MissingParameter", "The request must contain the parameter MessageGroupId.")
	case len(in.MessageBody) > limit:
		return nil, core.BadRequest("InvalidParameterValue", "One or more parameters are invalid. Reason: Message must be shorter than %d bytes.", limit)
	}
	return core.Fields{"MessageId": s.enqueue(q, in.MessageBody, delay).id, "MD5OfMessageBody": core.MD5(in.MessageBody)}, nil
}

type receiveInput struct {
	queueInput
	MaxNumberOfMessages, WaitTimeSeconds, VisibilityTimeout            *int
	AttributeNames, MessageSystemAttributeNames, MessageAttributeNames []string
}

func (s *SQS) receiveMessage(r *core.Request, q *queue, in receiveInput) (core.Fields, error) {
	n := 1
	if in.MaxNumberOfMessages != nil {
		if n = *in.MaxNumberOfMessages; n < 1 || n > 10 {
			return nil, rangeError("MaxNumberOfMessages", n, "between 1 and 10")
		}
	}
	wait, err := q.secondsOr(in.WaitTimeSeconds, "WaitTimeSeconds", "ReceiveMessageWaitTimeSeconds")
	if err != nil {
		return nil, err
	}
	visibility, err := q.secondsOr(in.VisibilityTimeout, "VisibilityTimeout", "VisibilityTimeout")
	if err != nil {
		return nil, err
	}
	taken := s.take(q, n, visibility)
	for deadline := s.Time.Add(wait); len(taken) == 0; taken = s.take(q, n, visibility) {
		if s.Manual || !s.Time.Before(deadline) || !s.awaitMessage(r, q, deadline) {
			return core.Fields{}, nil
		}
		if s.queues[q.arn] != q {
			return nil, errQueueMissing
		}
	}
	messages := make([]core.Fields, len(taken))
	for i, m := range taken {
		messages[i] = core.Fields{"MessageId": m.id, "ReceiptHandle": m.handle(), "Body": m.body, "MD5OfBody": core.MD5(m.body)}
		if len(in.AttributeNames)+len(in.MessageSystemAttributeNames) > 0 {
			messages[i]["Attributes"] = map[string]string{
				"SentTimestamp": strconv.FormatInt(m.sent.UnixMilli(), 10), "ApproximateReceiveCount": strconv.Itoa(m.receives),
			}
		}
	}
	return core.Fields{"Messages": messages}, nil
}

func (s *SQS) awaitMessage(r *core.Request, q *queue, until time.Time) bool {
	if len(q.messages) > 0 && q.messages[0].visibleAt.Before(until) {
		until = q.messages[0].visibleAt
	}
	if q.wake == nil {
		q.wake = make(chan struct{})
	}
	return s.Pause(r.HTTP.Context(), until.Sub(s.Time), q.wake)
}

func (m *message) handle() string { return m.id + "#" + strconv.Itoa(m.receives) }

// receipt names a received message, alone or in a batch.
type receipt struct {
	ID, ReceiptHandle string
	VisibilityTimeout int
}

// receiptHandler gets a nil message for a handle that has gone stale.
type receiptHandler func(q *queue, m *message, in receipt) *core.Error

func (h receiptHandler) run(q *queue, in receipt) *core.Error {
	id, _, ok := strings.Cut(in.ReceiptHandle, "#")
	if !ok {
		return &core.Error{Status: http.StatusNotFound, Code: "ReceiptHandleIsInvalid", Message: "The input receipt handle is not a valid receipt handle."}
	}
	m := q.received[id]
	if m != nil && m.handle() != in.ReceiptHandle {
		m = nil
	}
	return h(q, m, in)
}

func (s *SQS) deleteMessage(q *queue, m *message, _ receipt) *core.Error {
	if m != nil {
		q.remove(m)
	}
	return nil
}

func (s *SQS) changeVisibility(q *queue, m *message, in receipt) *core.Error {
	if in.VisibilityTimeout < 0 || in.VisibilityTimeout > 43200 {
		return rangeError("VisibilityTimeout", in.VisibilityTimeout, ">= 0 and <= 43200")
	}
	if m == nil {
		return core.BadRequest("InvalidParameterValue", "Message does not exist or is not available for visibility timeout change.")
	}
	s.reschedule(q, m, time.Duration(in.VisibilityTimeout)*time.Second)
	return nil
}

type singleInput struct {
	queueInput
	receipt
}

func single(h receiptHandler) func(*core.Request, *queue, singleInput) (core.Fields, error) {
	return func(_ *core.Request, q *queue, in singleInput) (core.Fields, error) {
		if err := h.run(q, in.receipt); err != nil {
			return nil, err
		}
		return core.Fields{}, nil
	}
}

type batchInput struct {
	queueInput
	Entries []receipt
}

var batchEntryID = regexp.MustCompile(`^[\w-]{1,80}$`)

func (in batchInput) check() error {
	seen := map[string]bool{}
	for _, entry := range in.Entries {
		if !batchEntryID.MatchString(entry.ID) {
			return core.BadRequest("InvalidBatchEntryId", "A batch entry id can only contain alphanumeric characters, hyphens and underscores. It can be at most 80 letters long.")
		}
		if seen[entry.ID] {
			return core.BadRequest("BatchEntryIdsNotDistinct", "Id %s repeated.", entry.ID)
		}
		seen[entry.ID] = true
	}
	if len(seen) == 0 {
		return core.BadRequest("EmptyBatchRequest", "There should be at least one entry in the request.")
	}
	if len(seen) > 10 {
		return core.BadRequest("TooManyEntriesInBatchRequest", "Maximum number of entries per request are 10. You have sent %d.", len(seen))
	}
	return nil
}

func batch(h receiptHandler) func(*core.Request, *queue, batchInput) (core.Fields, error) {
	return func(_ *core.Request, q *queue, in batchInput) (core.Fields, error) {
		if err := in.check(); err != nil {
			return nil, err
		}
		successful, failed := []core.Fields{}, []core.Fields{}
		for _, entry := range in.Entries {
			if err := h.run(q, entry); err != nil {
				failed = append(failed, core.Fields{"Id": entry.ID, "Code": err.Code, "Message": err.Message, "SenderFault": true})
			} else {
				successful = append(successful, core.Fields{"Id": entry.ID})
			}
		}
		return core.Fields{"Successful": successful, "Failed": failed}, nil
	}
}
