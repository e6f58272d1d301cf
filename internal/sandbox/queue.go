package sandbox

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type queue struct {
	name, arn, url string
	scope          Scope
	attributes     map[string]string
	policy         []statement

	messages    messageHeap
	received    map[string]*message // by ID
	overtakable []*message
	wake        chan struct{} // closed when a long poll should look again
}

func (q *queue) seconds(attribute string) time.Duration {
	n, _ := strconv.Atoi(q.attributes[attribute])
	return time.Duration(n) * time.Second
}

var (
	queueName     = regexp.MustCompile(`^[\w-]{1,80}$|^[\w-]{1,75}\.fifo$`)
	queueDefaults = map[string]string{
		"DelaySeconds": "0", "MaximumMessageSize": "1048576", "MessageRetentionPeriod": "345600",
		"ReceiveMessageWaitTimeSeconds": "0", "VisibilityTimeout": "30", "SqsManagedSseEnabled": "true",
	}
	queueRanges = map[string][2]int{
		"DelaySeconds": {0, 900}, "MaximumMessageSize": {1024, 1 << 20}, "MessageRetentionPeriod": {60, 1209600},
		"ReceiveMessageWaitTimeSeconds": {0, 20}, "VisibilityTimeout": {0, 43200}, "KmsDataKeyReusePeriodSeconds": {60, 86400},
	}
	queueTexts     = []string{"Policy", "RedrivePolicy", "RedriveAllowPolicy", "KmsMasterKeyId", "SqsManagedSseEnabled"}
	fifoAttributes = []string{"FifoQueue", "ContentBasedDeduplication", "DeduplicationScope", "FifoThroughputLimit"}
)

// newQueue returns a queue that is not yet in the sandbox.
func newQueue(scope Scope, name string, attributes map[string]string) (*queue, error) {
	if !queueName.MatchString(name) || strings.HasSuffix(name, ".fifo") != (attributes["FifoQueue"] == "true") {
		return nil, badRequest("InvalidParameterValue", "Can only include alphanumeric characters, hyphens, or underscores. "+
			"1 to 80 in length. The name of a FIFO queue, and of no other, ends with the .fifo suffix.")
	}
	q := &queue{
		name: name, scope: scope, arn: scope.arn("sqs", name), attributes: maps.Clone(queueDefaults), received: map[string]*message{},
		url: "https://sqs." + scope.Region + "." + scope.urlSuffix() + "/" + scope.Account + "/" + name,
	}
	return q, q.set(attributes)
}

func (q *queue) set(attributes map[string]string) error {
	for _, name := range sortedKeys(attributes) {
		limits, numeric := queueRanges[name]
		n, err := strconv.Atoi(attributes[name])
		fifo := strings.HasSuffix(q.name, ".fifo") && slices.Contains(fifoAttributes, name)
		if !numeric && !fifo && !slices.Contains(queueTexts, name) {
			return badRequest("InvalidAttributeName", "Unknown Attribute %s.", name)
		}
		if numeric && (err != nil || n < limits[0] || n > limits[1]) {
			return badRequest("InvalidAttributeValue", "Invalid value for the parameter %s.", name)
		}
	}
	if text, given := attributes["Policy"]; given {
		policy, ok := parsePolicy(text)
		if !ok {
			return badRequest("InvalidAttributeValue", "Invalid value for the parameter Policy.")
		}
		q.policy = policy
	}
	maps.Copy(q.attributes, attributes)
	maps.DeleteFunc(q.attributes, func(_, value string) bool { return value == "" })
	return nil
}

func (s *Sandbox) addQueue(q *queue) {
	s.queues[q.arn] = q
	delete(s.deletedAt, q.arn)
}

func (s *Sandbox) removeQueue(arn string) {
	if q := s.queues[arn]; q != nil {
		q.wakePolls()
		delete(s.queues, arn)
		s.deletedAt[arn] = s.now
	}
}

// queueARN turns a queue's URL into its ARN. A URL on the sandbox's own host has no region.
func queueARN(url, region string) string {
	parts := strings.Split(url, "/")
	if len(parts) != 5 {
		return ""
	}
	if host := strings.Split(parts[2], "."); len(host) > 2 && host[0] == "sqs" {
		region = host[1]
	}
	return Scope{parts[3], region}.arn("sqs", parts[4])
}

func (s *Sandbox) findQueue(queue string) *queue {
	for _, r := range s.regionList {
		for _, arn := range []string{queue, queueARN(queue, r.Region), r.arn("sqs", queue)} {
			if q := s.queues[arn]; q != nil {
				return q
			}
		}
	}
	return nil
}

// InjectMessage puts a body on a queue as it is, past the policy and the message faults.
func (s *Sandbox) InjectMessage(queue, body string) error {
	defer s.lock()()
	q := s.findQueue(queue)
	if q == nil {
		return fmt.Errorf("there is no queue %q", queue)
	}
	s.enqueue(q, body, 0)
	return nil
}

// Queue returns a queue and its messages, without receiving them.
func (s *Sandbox) Queue(queue string) (Queue, bool) {
	defer s.lock()()
	if q := s.findQueue(queue); q != nil {
		return q.snapshot(), true
	}
	return Queue{}, false
}

// Queues lists the queues of every account and region, by ARN.
func (s *Sandbox) Queues() []Queue {
	defer s.lock()()
	var queues []Queue
	for _, arn := range sortedKeys(s.queues) {
		queues = append(queues, s.queues[arn].snapshot())
	}
	return queues
}

func (q *queue) snapshot() Queue {
	view := Queue{Name: q.name, ARN: q.arn, URL: q.url, Attributes: maps.Clone(q.attributes)}
	for _, m := range slices.SortedFunc(slices.Values(q.messages), compareMessages) {
		view.Messages = append(view.Messages, m.body)
	}
	return view
}
