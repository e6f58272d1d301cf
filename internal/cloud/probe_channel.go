package cloud

import (
	"context"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// FindQueue returns the URL of a queue; empty if there is none.
func (c *Client) FindQueue(ctx context.Context, name string) (string, error) {
	out, err := c.sqs().GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name})
	if err = classify("sqs:GetQueueUrl", err); Is(err, NotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return aws.ToString(out.QueueUrl), nil
}

// QueueAttributes is what decides whether a queue gets a topic's messages, and whether looking into it is harmless.
type QueueAttributes struct {
	ARN, Policy, KMSKey string
	// Redrive is true if messages that are received too often move to a dead-letter queue.
	Redrive bool
	// Waiting is about how many messages could be received now.
	Waiting int
}

// SiblingTopic returns the ARN of the topic with that name in the queue's account and region.
func (q QueueAttributes) SiblingTopic(name string) string {
	return strings.Replace(q.ARN[:strings.LastIndex(q.ARN, ":")+1], ":sqs:", ":sns:", 1) + name
}

// DescribeQueue reads a queue's attributes.
func (c *Client) DescribeQueue(ctx context.Context, queueURL string) (QueueAttributes, error) {
	out, err := c.sqs().GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &queueURL, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	if err != nil {
		return QueueAttributes{}, classify("sqs:GetQueueAttributes", err)
	}
	a := out.Attributes
	waiting, _ := strconv.Atoi(a["ApproximateNumberOfMessages"])
	return QueueAttributes{ARN: a["QueueArn"], Policy: a["Policy"], KMSKey: a["KmsMasterKeyId"], Redrive: a["RedrivePolicy"] != "", Waiting: waiting}, nil
}

// Publish sends text to a topic.
func (c *Client) Publish(ctx context.Context, topicARN, text string) error {
	return classify("sns:Publish", errorOf(c.sns().Publish(ctx, &sns.PublishInput{TopicArn: &topicARN, Message: &text})))
}

// PeekedMessage is a message that its reader means to release.
type PeekedMessage struct {
	Message
	ID string
	// Receives counts this receive and all before it, by anyone.
	Receives int
}

// peekSeconds is the longest that a message stays hidden if its reader dies.
const peekSeconds = 2

// Peek waits up to waitSeconds (at most 20) for up to ten messages, and hides them only briefly.
func (c *Client) Peek(ctx context.Context, queueURL string, waitSeconds int32) ([]PeekedMessage, error) {
	const count = types.MessageSystemAttributeNameApproximateReceiveCount
	out, err := c.sqs().ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &queueURL, MaxNumberOfMessages: 10, WaitTimeSeconds: waitSeconds, VisibilityTimeout: peekSeconds,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{count},
	})
	if err != nil {
		return nil, classify("sqs:ReceiveMessage", err)
	}
	messages := make([]PeekedMessage, len(out.Messages))
	for i, m := range out.Messages {
		receives, _ := strconv.Atoi(m.Attributes[string(count)])
		messages[i] = PeekedMessage{Message{aws.ToString(m.Body), aws.ToString(m.ReceiptHandle)}, aws.ToString(m.MessageId), receives}
	}
	return messages, nil
}

// Release makes up to ten received messages visible again after that many seconds.
func (c *Client) Release(ctx context.Context, queueURL string, messages []Message, seconds int32) error {
	if len(messages) == 0 {
		return nil
	}
	entries := make([]types.ChangeMessageVisibilityBatchRequestEntry, len(messages))
	for i, m := range messages {
		entries[i] = types.ChangeMessageVisibilityBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), ReceiptHandle: &m.Handle, VisibilityTimeout: seconds}
	}
	// A message that SQS fails to release comes back when its own timeout ends.
	_, err := c.sqs().ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: &queueURL, Entries: entries})
	return classify("sqs:ChangeMessageVisibility", err)
}

// ChannelProbes tries what EnsureChannel needs, on a queue that exists. The creates are idempotent, and the
// other two calls are invalid.
func (c *Client) ChannelProbes(channel Channel) []Probe {
	topic := channel.TopicARN[strings.LastIndex(channel.TopicARN, ":")+1:]
	queue := channel.QueueURL[strings.LastIndex(channel.QueueURL, "/")+1:]
	probe := func(action string, call func(context.Context) error) Probe {
		return Probe{action, func(ctx context.Context) error { return classify(action, call(ctx)) }}
	}
	return []Probe{
		probe("sns:CreateTopic", func(ctx context.Context) error {
			return errorOf(c.sns().CreateTopic(ctx, &sns.CreateTopicInput{Name: &topic}))
		}),
		probe("sns:Subscribe", func(ctx context.Context) error {
			return errorOf(c.sns().Subscribe(ctx, &sns.SubscribeInput{TopicArn: &channel.TopicARN, Protocol: aws.String("sqs"), Endpoint: aws.String("no-queue")}))
		}),
		probe("sqs:CreateQueue", func(ctx context.Context) error {
			return errorOf(c.sqs().CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &queue}))
		}),
		probe("sqs:SetQueueAttributes", func(ctx context.Context) error {
			const tooShort = "0"
			return errorOf(c.sqs().SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{
				QueueUrl: &channel.QueueURL, Attributes: map[string]string{string(types.QueueAttributeNameMessageRetentionPeriod): tooShort},
			}))
		}),
	}
}
