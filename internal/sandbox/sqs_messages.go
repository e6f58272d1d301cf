package sandbox

import (
	"crypto/md5"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func md5Hex(text string) string {
	sum := md5.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

func rangeError(name string, value int, rule string) *apiError {
	return badRequest("InvalidParameterValue", "Value %d for parameter %s is invalid. Reason: Must be %s, if provided.", value, name, rule)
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

func (s *Sandbox) sendMessage(_ *request, q *queue, in sendInput) (fields, error) {
	limit, _ := strconv.Atoi(q.attributes["MaximumMessageSize"])
	delay, err := q.secondsOr(in.DelaySeconds, "DelaySeconds", "DelaySeconds")
	switch {
	case err != nil:
		return nil, err
	case in.MessageBody == "":
		return nil, badRequest("MissingParameter", "The request must contain the parameter MessageBody.")
	case in.MessageGroupID == "" && q.attributes["FifoQueue"] == "true":
		return nil, badRequest("MissingParameter", "The request must contain the parameter MessageGroupId.")
	case len(in.MessageBody) > limit:
		return nil, badRequest("InvalidParameterValue", "One or more parameters are invalid. Reason: Message must be shorter than %d bytes.", limit)
	}
	return fields{"MessageId": s.enqueue(q, in.MessageBody, delay).id, "MD5OfMessageBody": md5Hex(in.MessageBody)}, nil
}

type receiveInput struct {
	queueInput
	MaxNumberOfMessages, WaitTimeSeconds, VisibilityTimeout            *int
	AttributeNames, MessageSystemAttributeNames, MessageAttributeNames []string
}

func (s *Sandbox) receiveMessage(r *request, q *queue, in receiveInput) (fields, error) {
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
	for deadline := s.now.Add(wait); len(taken) == 0; taken = s.take(q, n, visibility) {
		if s.manual || !s.now.Before(deadline) || !s.awaitMessage(r, q, deadline) {
			return fields{}, nil
		}
		if s.queues[q.arn] != q {
			return nil, errQueueMissing
		}
	}
	messages := make([]fields, len(taken))
	for i, m := range taken {
		messages[i] = fields{"MessageId": m.id, "ReceiptHandle": m.handle(), "Body": m.body, "MD5OfBody": md5Hex(m.body)}
		if len(in.AttributeNames)+len(in.MessageSystemAttributeNames) > 0 {
			messages[i]["Attributes"] = map[string]string{
				"SentTimestamp": strconv.FormatInt(m.sent.UnixMilli(), 10), "ApproximateReceiveCount": strconv.Itoa(m.receives),
			}
		}
	}
	return fields{"Messages": messages}, nil
}

func (s *Sandbox) awaitMessage(r *request, q *queue, until time.Time) bool {
	if len(q.messages) > 0 && q.messages[0].visibleAt.Before(until) {
		until = q.messages[0].visibleAt
	}
	if q.wake == nil {
		q.wake = make(chan struct{})
	}
	return s.pause(r.http.Context(), until.Sub(s.now), q.wake)
}

func (m *message) handle() string { return m.id + "#" + strconv.Itoa(m.receives) }

// receipt names a received message, alone or in a batch.
type receipt struct {
	ID, ReceiptHandle string
	VisibilityTimeout int
}

// receiptHandler gets a nil message for a handle that has gone stale.
type receiptHandler func(s *Sandbox, q *queue, m *message, in receipt) *apiError

func (h receiptHandler) run(s *Sandbox, q *queue, in receipt) *apiError {
	id, _, ok := strings.Cut(in.ReceiptHandle, "#")
	if !ok {
		return &apiError{404, "ReceiptHandleIsInvalid", "The input receipt handle is not a valid receipt handle."}
	}
	m := q.received[id]
	if m != nil && m.handle() != in.ReceiptHandle {
		m = nil
	}
	return h(s, q, m, in)
}

func (s *Sandbox) deleteMessage(q *queue, m *message, _ receipt) *apiError {
	if m != nil {
		q.remove(m)
	}
	return nil
}

func (s *Sandbox) changeVisibility(q *queue, m *message, in receipt) *apiError {
	if in.VisibilityTimeout < 0 || in.VisibilityTimeout > 43200 {
		return rangeError("VisibilityTimeout", in.VisibilityTimeout, ">= 0 and <= 43200")
	}
	if m == nil {
		return badRequest("InvalidParameterValue", "Message does not exist or is not available for visibility timeout change.")
	}
	s.reschedule(q, m, time.Duration(in.VisibilityTimeout)*time.Second)
	return nil
}

type singleInput struct {
	queueInput
	receipt
}

func single(h receiptHandler) func(*Sandbox, *request, *queue, singleInput) (fields, error) {
	return func(s *Sandbox, _ *request, q *queue, in singleInput) (fields, error) {
		if err := h.run(s, q, in.receipt); err != nil {
			return nil, err
		}
		return fields{}, nil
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
			return badRequest("InvalidBatchEntryId", "A batch entry id can only contain alphanumeric characters, hyphens and underscores. It can be at most 80 letters long.")
		}
		if seen[entry.ID] {
			return badRequest("BatchEntryIdsNotDistinct", "Id %s repeated.", entry.ID)
		}
		seen[entry.ID] = true
	}
	if len(seen) == 0 {
		return badRequest("EmptyBatchRequest", "There should be at least one entry in the request.")
	}
	if len(seen) > 10 {
		return badRequest("TooManyEntriesInBatchRequest", "Maximum number of entries per request are 10. You have sent %d.", len(seen))
	}
	return nil
}

func batch(h receiptHandler) func(*Sandbox, *request, *queue, batchInput) (fields, error) {
	return func(s *Sandbox, _ *request, q *queue, in batchInput) (fields, error) {
		if err := in.check(); err != nil {
			return nil, err
		}
		successful, failed := []fields{}, []fields{}
		for _, entry := range in.Entries {
			if err := h.run(s, q, entry); err != nil {
				failed = append(failed, fields{"Id": entry.ID, "Code": err.code, "Message": err.message, "SenderFault": true})
			} else {
				successful = append(successful, fields{"Id": entry.ID})
			}
		}
		return fields{"Successful": successful, "Failed": failed}, nil
	}
}
