package sandbox

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

var sqsService = service{
	identify:  identifyJSON,
	throttled: badRequest("RequestThrottled", "Request is throttled."),
	denied:    "AccessDenied", expired: "ExpiredToken", deniedStatus: http.StatusForbidden,
	errorBody: func(r *request, e *apiError) {
		r.header.Set("X-Amzn-Query-Error", cmp.Or(legacySQSCodes[e.code], e.code)+";"+e.blame())
		r.writeJSON(fields{"__type": "com.amazonaws.sqs#" + e.code, "message": e.message})
	},
	actions: map[string]action{
		"CreateQueue":                  writes(jsonAction((*Sandbox).createQueue)),
		"GetQueueUrl":                  reads(jsonAction((*Sandbox).getQueueURL)),
		"ListQueues":                   reads(jsonAction((*Sandbox).listQueues)),
		"DeleteQueue":                  writes(onQueue((*Sandbox).deleteQueue)),
		"GetQueueAttributes":           reads(onQueue((*Sandbox).getQueueAttributes)),
		"SetQueueAttributes":           writes(onQueue((*Sandbox).setQueueAttributes)),
		"SendMessage":                  writes(onQueue((*Sandbox).sendMessage)),
		"ReceiveMessage":               reads(onQueue((*Sandbox).receiveMessage)),
		"DeleteMessage":                writes(onQueue(single((*Sandbox).deleteMessage))),
		"DeleteMessageBatch":           writes(onQueue(batch((*Sandbox).deleteMessage))),
		"ChangeMessageVisibility":      writes(onQueue(single((*Sandbox).changeVisibility))),
		"ChangeMessageVisibilityBatch": writes(onQueue(batch((*Sandbox).changeVisibility))),
	},
}

// legacySQSCodes are the codes of the query protocol, which SQS still sends in a header.
var legacySQSCodes = map[string]string{
	"QueueDoesNotExist":            "AWS.SimpleQueueService.NonExistentQueue",
	"QueueNameExists":              "QueueAlreadyExists",
	"QueueDeletedRecently":         "AWS.SimpleQueueService.QueueDeletedRecently",
	"EmptyBatchRequest":            "AWS.SimpleQueueService.EmptyBatchRequest",
	"TooManyEntriesInBatchRequest": "AWS.SimpleQueueService.TooManyEntriesInBatchRequest",
	"BatchEntryIdsNotDistinct":     "AWS.SimpleQueueService.BatchEntryIdsNotDistinct",
	"InvalidBatchEntryId":          "AWS.SimpleQueueService.InvalidBatchEntryId",
}

var errQueueMissing = badRequest("QueueDoesNotExist", "The specified queue does not exist.")

// queueInput is the part that every call on a queue has.
type queueInput struct{ QueueURL string }

func (in queueInput) url() string { return in.QueueURL }

func onQueue[In interface{ url() string }](h func(*Sandbox, *request, *queue, In) (fields, error)) handler {
	return jsonAction(func(s *Sandbox, r *request, in In) (fields, error) {
		switch q := s.queues[queueARN(in.url(), r.region.Region)]; {
		case q == nil || q.scope.Region != r.region.Region:
			return nil, errQueueMissing
		case q.scope.Account != r.region.Account:
			return nil, r.accessDenied(r.call.Action)
		default:
			return h(s, r, q, in)
		}
	})
}

func (s *Sandbox) createQueue(r *request, in struct {
	QueueName        string
	Attributes, Tags map[string]string
},
) (fields, error) {
	q, err := newQueue(r.region.Scope, in.QueueName, in.Attributes)
	if err != nil {
		return nil, err
	}
	if at, deleted := s.deletedAt[q.arn]; deleted && s.now.Sub(at) < time.Minute {
		return nil, badRequest("QueueDeletedRecently", "You must wait 60 seconds after deleting a queue before you can create another with the same name.")
	}
	if s.queues[q.arn] == nil {
		s.addQueue(q)
	}
	for _, name := range sortedKeys(in.Attributes) {
		if s.queues[q.arn].attributes[name] != in.Attributes[name] {
			return nil, badRequest("QueueNameExists", "A queue already exists with the same name and a different value for attribute %s", name)
		}
	}
	return fields{"QueueUrl": q.url}, nil
}

func (s *Sandbox) getQueueURL(r *request, in struct{ QueueName, QueueOwnerAWSAccountID string }) (fields, error) {
	q := s.queues[r.region.arn("sqs", in.QueueName)]
	if q == nil || cmp.Or(in.QueueOwnerAWSAccountID, q.scope.Account) != q.scope.Account {
		return nil, errQueueMissing
	}
	return fields{"QueueUrl": q.url}, nil
}

func (s *Sandbox) listQueues(r *request, in struct {
	QueueNamePrefix, NextToken string
	MaxResults                 int
},
) (fields, error) {
	out := fields{}
	var urls []string
	for _, arn := range sortedKeys(s.queues) {
		q := s.queues[arn]
		if q.scope != r.region.Scope || !strings.HasPrefix(q.name, in.QueueNamePrefix) || q.name < in.NextToken {
			continue
		}
		if len(urls) == cmp.Or(in.MaxResults, 1000) {
			out["NextToken"] = q.name
			break
		}
		urls = append(urls, q.url)
		out["QueueUrls"] = urls
	}
	return out, nil
}

func (s *Sandbox) deleteQueue(_ *request, q *queue, _ queueInput) (fields, error) {
	s.removeQueue(q.arn)
	return fields{}, nil
}

func (s *Sandbox) getQueueAttributes(_ *request, q *queue, in struct {
	queueInput
	AttributeNames []string
},
) (fields, error) {
	wanted := func(name string) bool {
		return slices.Contains(in.AttributeNames, "All") || slices.Contains(in.AttributeNames, name)
	}
	attributes := maps.Clone(q.attributes)
	attributes["QueueArn"] = q.arn
	const visible = "ApproximateNumberOfMessages"
	counts := map[string]int{visible: 0, visible + "NotVisible": 0, visible + "Delayed": 0}
	if slices.ContainsFunc(sortedKeys(counts), wanted) {
		for _, m := range q.messages {
			switch {
			case !m.visibleAt.After(s.now):
				counts[visible]++
			case m.receives > 0:
				counts[visible+"NotVisible"]++
			default:
				counts[visible+"Delayed"]++
			}
		}
	}
	for name, n := range counts {
		attributes[name] = strconv.Itoa(n)
	}
	maps.DeleteFunc(attributes, func(name, _ string) bool { return !wanted(name) })
	return fields{"Attributes": attributes}, nil
}

func (s *Sandbox) setQueueAttributes(_ *request, q *queue, in struct {
	queueInput
	Attributes map[string]string
},
) (fields, error) {
	return fields{}, q.set(in.Attributes)
}
