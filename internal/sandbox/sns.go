package sandbox

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type topic struct {
	arn           string
	scope         Scope
	attributes    map[string]string
	subscriptions []*subscription
}

type subscription struct {
	arn, protocol, endpoint string
	raw                     bool
}

func snsService() *service {
	s := newQueryService("http://sns.amazonaws.com/doc/2010-03-31/", map[string]action{
		"CreateTopic":              writes(query("Name Attributes Tags", (*Sandbox).createTopic)),
		"DeleteTopic":              writes(query("TopicArn", (*Sandbox).deleteTopic)),
		"Subscribe":                writes(query("TopicArn Protocol Endpoint Attributes ReturnSubscriptionArn", onTopic((*Sandbox).subscribe))),
		"Publish":                  writes(query("TopicArn Message Subject MessageGroupId MessageDeduplicationId", onTopic((*Sandbox).publish))),
		"GetTopicAttributes":       reads(query("TopicArn", onTopic((*Sandbox).getTopicAttributes))),
		"ListSubscriptionsByTopic": reads(query("TopicArn NextToken", onTopic((*Sandbox).listSubscriptionsByTopic))),
		"ListTopics":               reads(query("NextToken", (*Sandbox).listTopics)),
	})
	s.denied = "AuthorizationError"
	return s
}

var (
	topicName       = regexp.MustCompile(`^[\w-]{1,256}(\.fifo)?$`)
	errTopicMissing = &apiError{http.StatusNotFound, "NotFound", "Topic does not exist"}
)

func invalidParameter(what string) error {
	return badRequest("InvalidParameter", "Invalid parameter: %s", what)
}

func onTopic(h func(*Sandbox, *request, *topic) error) handler {
	return func(s *Sandbox, r *request) error {
		scope, _, ok := parseARN(r.call.Target, "sns")
		switch t := s.topics[r.call.Target]; {
		case !ok || scope.Region != r.region.Region:
			return invalidParameter("TopicArn")
		case scope.Account != r.region.Account:
			return r.accessDenied(r.call.Action)
		case t == nil:
			return errTopicMissing
		default:
			return h(s, r, t)
		}
	}
}

func (r *request) attributes() map[string]string {
	attributes := map[string]string{}
	for _, entry := range r.entries("Attributes.entry", "key") {
		attributes[r.param(entry+"key")] = r.param(entry + "value")
	}
	return attributes
}

func (s *Sandbox) createTopic(r *request) error {
	t, err := s.ensureTopic(r.region.Scope, r.param("Name"), r.attributes())
	if err != nil {
		return err
	}
	for name, value := range r.attributes() {
		if t.attributes[name] != value {
			return invalidParameter("Attributes Reason: Topic already exists with different attributes")
		}
	}
	r.out.fields("TopicArn", t.arn)
	return nil
}

func (s *Sandbox) ensureTopic(scope Scope, name string, attributes map[string]string) (*topic, error) {
	if !topicName.MatchString(name) || strings.HasSuffix(name, ".fifo") != (attributes["FifoTopic"] == "true") {
		return nil, invalidParameter("Topic Name")
	}
	arn := scope.arn("sns", name)
	if s.topics[arn] == nil {
		s.topics[arn] = &topic{arn: arn, scope: scope, attributes: attributes}
		delete(s.deletedAt, arn)
	}
	return s.topics[arn], nil
}

func (s *Sandbox) deleteTopic(r *request) error {
	if scope, _, _ := parseARN(r.call.Target, "sns"); scope != r.region.Scope {
		return invalidParameter("TopicArn")
	}
	s.removeTopic(r.call.Target)
	return nil
}

func (s *Sandbox) removeTopic(arn string) {
	delete(s.topics, arn)
	s.deletedAt[arn] = s.now
}

func (s *Sandbox) subscribe(r *request, t *topic) error {
	sub := &subscription{t.arn + ":" + s.uuid(), r.param("Protocol"), r.param("Endpoint"), r.attributes()["RawMessageDelivery"] == "true"}
	if err := sub.check(); err != nil {
		return err
	}
	if i := slices.IndexFunc(t.subscriptions, sub.sameEndpoint); i < 0 {
		t.subscriptions = append(t.subscriptions, sub)
	} else if existing := t.subscriptions[i]; existing.raw == sub.raw {
		sub = existing
	} else {
		return invalidParameter("Attributes Reason: Subscription already exists with different attributes")
	}
	r.out.fields("SubscriptionArn", sub.arn)
	return nil
}

func (sub *subscription) check() error {
	protocols := []string{"http", "https", "email", "email-json", "sms", "sqs", "application", "lambda", "firehose"}
	if !slices.Contains(protocols, strings.ToLower(sub.protocol)) {
		return invalidParameter("Amazon SNS does not support this protocol string: " + sub.protocol)
	}
	if _, _, ok := parseARN(sub.endpoint, "sqs"); sub.protocol == "sqs" && !ok {
		return invalidParameter("SQS endpoint ARN")
	}
	return nil
}

func (sub *subscription) sameEndpoint(other *subscription) bool {
	return sub.protocol == other.protocol && sub.endpoint == other.endpoint
}

func (s *Sandbox) publish(r *request, t *topic) error {
	switch text := r.param("Message"); {
	case text == "":
		return invalidParameter("Empty message")
	case len(text) > 256<<10:
		return invalidParameter("Message too long")
	default:
		r.out.fields("MessageId", s.fanOut(t, r.param("Subject"), text))
		return nil
	}
}

func (s *Sandbox) getTopicAttributes(r *request, t *topic) error {
	attributes := map[string]string{"TopicArn": t.arn, "Owner": t.scope.Account, "SubscriptionsConfirmed": strconv.Itoa(len(t.subscriptions))}
	maps.Copy(attributes, t.attributes)
	r.out.element("Attributes", func() {
		for _, name := range sortedKeys(attributes) {
			r.out.element("entry", func() {
				r.out.text("key", name)
				r.out.text("value", attributes[name])
			})
		}
	})
	return nil
}

func (s *Sandbox) listSubscriptionsByTopic(r *request, t *topic) error {
	page, err := pageOf(r, t.subscriptions, s.limits.PageSize)
	writeList(&r.out, "Subscriptions", page, func(sub *subscription) {
		r.out.fields("SubscriptionArn", sub.arn, "TopicArn", t.arn, "Owner", t.scope.Account, "Protocol", sub.protocol, "Endpoint", sub.endpoint)
	})
	return err
}

func (s *Sandbox) listTopics(r *request) error {
	arns := slices.DeleteFunc(sortedKeys(s.topics), func(arn string) bool { return s.topics[arn].scope != r.region.Scope })
	page, err := pageOf(r, arns, s.limits.PageSize)
	writeList(&r.out, "Topics", page, func(arn string) { r.out.fields("TopicArn", arn) })
	return err
}

// Topics lists the topics of every account and region, by ARN.
func (s *Sandbox) Topics() []Topic {
	defer s.lock()()
	var topics []Topic
	for _, t := range s.topics {
		view := Topic{ARN: t.arn}
		for _, sub := range t.subscriptions {
			view.Endpoints = append(view.Endpoints, sub.endpoint)
		}
		topics = append(topics, view)
	}
	slices.SortFunc(topics, func(a, b Topic) int { return cmp.Compare(a.ARN, b.ARN) })
	return topics
}
