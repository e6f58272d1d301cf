package sandbox

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

// handlerError is a resource's failure, worded as AWS words it.
type handlerError struct{ code, message string }

func (e handlerError) Error() string {
	return `Resource handler returned message: "` + e.message + `" (HandlerErrorCode: ` + e.code + ")"
}

func invalidRequest(message string) error { return handlerError{"InvalidRequest", message} }

func (r *resource) problem(code, what string) error {
	return handlerError{code, fmt.Sprintf("Resource of type '%s' with identifier '%s' %s.", r.typ, r.physicalID, what)}
}

var tagCharacters = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)

// provision makes a resource real. Old is nil unless it is changed in place.
func (s *Sandbox) provision(st *stack, res, old *resource) error {
	if old == nil && s.taken(st, res) {
		return res.problem("AlreadyExists", "already exists")
	}
	for _, t := range res.tags {
		if !tagCharacters.MatchString(t.key + t.value) {
			return invalidRequest("The tag " + t.key + " has a character that is not allowed")
		}
	}
	err := s.provisionByType(st, res, old, res.declared())
	if _, worded := errors.AsType[handlerError](err); err != nil && !worded {
		return invalidRequest(err.Error())
	}
	if err == nil && res.claim != "" {
		s.names[res.claim] = true
	}
	return err
}

func (s *Sandbox) taken(st *stack, res *resource) bool {
	switch res.typ {
	case bucketType:
		return s.buckets[res.name] != nil
	case queueType:
		return s.queues[st.region.arn("sqs", res.name)] != nil
	case topicType:
		return s.topics[res.physicalID] != nil
	}
	return s.names[res.claim]
}

func (s *Sandbox) provisionByType(st *stack, res, old *resource, p properties) error {
	switch res.typ {
	case bucketType:
		return s.provisionBucket(st, res, p)
	case queueType:
		return s.provisionQueue(st, res, p)
	case queuePolicyType, inlinePolicyType:
		if old != nil {
			s.clearPolicies(st, old.declared())
		}
		return s.provisionPolicy(st, p)
	case topicType:
		return s.provisionTopic(st, res, p)
	case subscriptionType:
		return s.provisionSubscription(p.text("TopicArn"), res.physicalID, p)
	case groupType:
		return s.provisionGroup(st, res, old, p)
	case tableType:
		if (p["BillingMode"] == "PAY_PER_REQUEST") == (p["ProvisionedThroughput"] != nil) {
			return invalidRequest("ProvisionedThroughput must be given when BillingMode is PROVISIONED, and not when it is PAY_PER_REQUEST")
		}
	case "AWS::ElastiCache::CacheCluster":
		if p["Engine"] == "valkey" {
			return invalidRequest("This API doesn't support Valkey engine. Please use CreateReplicationGroup API for Valkey cluster creation.")
		}
	}
	return nil
}

func (s *Sandbox) provisionBucket(st *stack, res *resource, p properties) error {
	if !bucketName.MatchString(res.name) {
		return invalidRequest("The specified bucket is not valid.")
	}
	ownership := p.text("OwnershipControls")
	if acl := p.text("AccessControl"); acl != "" && acl != "Private" && (ownership == "" || strings.Contains(ownership, "BucketOwnerEnforced")) {
		return invalidRequest("Bucket cannot have ACLs set with ObjectOwnership's BucketOwnerEnforced setting")
	}
	s.addBucket(st.region.Scope, res.name)
	return nil
}

// textProperties are the properties that the resource's own API takes as attributes.
func textProperties(p properties, except ...string) map[string]string {
	attributes := map[string]string{}
	for name, v := range p {
		if !slices.Contains(except, name) {
			attributes[name] = cfn.Text(v)
		}
	}
	return attributes
}

func (s *Sandbox) provisionQueue(st *stack, res *resource, p properties) error {
	q, err := newQueue(st.region.Scope, res.name, textProperties(p, "QueueName", "Tags"))
	if err != nil {
		return err
	}
	live := s.queues[q.arn]
	if live == nil {
		s.addQueue(q)
		return nil
	}
	if policy := live.attributes["Policy"]; policy != "" {
		q.attributes["Policy"] = policy
	}
	live.attributes = q.attributes
	return nil
}

func policyQueues(st *stack, p properties) []string {
	urls := append(cfn.Strings(p["Queues"]), cfn.Strings(p["Queue"])...)
	for i, url := range urls {
		urls[i] = queueARN(url, st.region.Region)
	}
	return urls
}

// provisionPolicy overwrites each queue's one policy. Like anything else that a template names,
// a queue or topic that the sandbox has never seen is taken to exist; a deleted one is not.
func (s *Sandbox) provisionPolicy(st *stack, p properties) error {
	for _, arn := range policyQueues(st, p) {
		if _, deleted := s.deletedAt[arn]; deleted {
			return handlerError{"NotFound", errQueueMissing.message}
		}
		if q := s.queues[arn]; q != nil {
			if err := q.set(map[string]string{"Policy": p.text("PolicyDocument")}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sandbox) clearPolicies(st *stack, p properties) {
	for _, arn := range policyQueues(st, p) {
		if q := s.queues[arn]; q != nil {
			q.policy = nil
			delete(q.attributes, "Policy")
		}
	}
}

func (s *Sandbox) provisionTopic(st *stack, res *resource, p properties) error {
	attributes := textProperties(p, "TopicName", "Subscription", "Tags")
	t, err := s.ensureTopic(st.region.Scope, res.name, attributes)
	if err != nil {
		return err
	}
	t.attributes = attributes
	inline := t.arn + ":inline-"
	t.subscriptions = slices.DeleteFunc(t.subscriptions, func(sub *subscription) bool { return strings.HasPrefix(sub.arn, inline) })
	for _, sub := range p.objects("Subscription") {
		if err := s.provisionSubscription(t.arn, inline+s.uuid(), sub); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) provisionSubscription(topicARN, arn string, p properties) error {
	if _, _, ok := parseARN(topicARN, "sns"); !ok {
		return invalidParameter("TopicArn")
	}
	if _, deleted := s.deletedAt[topicARN]; deleted {
		return handlerError{"NotFound", errTopicMissing.message}
	}
	sub := &subscription{arn, p.text("Protocol"), p.text("Endpoint"), p["RawMessageDelivery"] == "true"}
	if err := sub.check(); err != nil {
		return err
	}
	if t := s.topics[topicARN]; t != nil {
		t.unsubscribe(arn)
		t.subscriptions = append(t.subscriptions, sub)
	}
	return nil
}

func (t *topic) unsubscribe(arn string) {
	t.subscriptions = slices.DeleteFunc(t.subscriptions, func(sub *subscription) bool { return sub.arn == arn })
}

// deletionBlocker is why AWS would refuse to delete a resource, if it would.
func (s *Sandbox) deletionBlocker(st *stack, res *resource) error {
	if b := s.buckets[res.name]; res.typ == bucketType && b != nil && len(b.objects) > 0 {
		return handlerError{"GeneralServiceException", "The bucket you tried to delete is not empty"}
	}
	if p := st.actual(res); p["DeletionProtection"] == "true" || p["DeletionProtectionEnabled"] == "true" {
		return invalidRequest("Resource cannot be deleted as it is currently protected against deletion. Disable deletion protection first.")
	}
	return nil
}

// destroy undoes provision.
func (s *Sandbox) destroy(st *stack, res *resource) {
	delete(s.names, res.claim)
	switch res.typ {
	case bucketType:
		delete(s.buckets, res.name)
	case queueType:
		s.removeQueue(st.region.arn("sqs", res.name))
	case queuePolicyType, inlinePolicyType:
		s.clearPolicies(st, res.declared())
	case topicType:
		s.removeTopic(res.physicalID)
	case subscriptionType:
		if t := s.topics[res.declared().text("TopicArn")]; t != nil {
			t.unsubscribe(res.physicalID)
		}
	case groupType:
		delete(st.region.groups, res.physicalID)
	}
}
