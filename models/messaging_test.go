package models_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSQSQueue(t *testing.T) {
	t.Run("the default has no FIFO attribute, and encryption that SNS can deliver to", func(t *testing.T) {
		expect(t, sample(t, "queue-least").evaluate(t), `
			SQSQueue:
			  DelaySeconds: 5
			  MaximumMessageSize: 262144
			  MessageRetentionPeriod: 345600
			  ReceiveMessageWaitTimeSeconds: 0
			  VisibilityTimeout: 5
			  SqsManagedSseEnabled: true
			MyDeadLetterQueue: null
			Outputs.DeadLetterQueueURL: ""`)
	})
	t.Run("the dead-letter queue is of the same kind and has the same key", func(t *testing.T) {
		expect(t, sample(t, "queue-fullest").evaluate(t), `
			SQSQueue.FifoQueue: true
			SQSQueue.FifoThroughputLimit: perMessageGroupId
			SQSQueue.SqsManagedSseEnabled: null
			SQSQueue.RedrivePolicy: {deadLetterTargetArn: <MyDeadLetterQueue.Arn>, maxReceiveCount: 3}
			MyDeadLetterQueue.FifoQueue: true
			MyDeadLetterQueue.QueueName: orders-dlq.fifo
			MyDeadLetterQueue.KmsMasterKeyId: arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab`)
	})
}

func TestSNSTopic(t *testing.T) {
	expect(t, sample(t, "topic-least").evaluate(t), `SNSTopic: {KmsMasterKeyId: alias/aws/sns}`)
	expect(t, sample(t, "topic-plain").evaluate(t), `SNSTopic: {}`)
	expect(t, sample(t, "topic-fifo").evaluate(t), `SNSTopic.TopicName: the-stack.fifo`)
	expect(t, sample(t, "topic-fullest").evaluate(t), `SNSTopic.DisplayName: It's "orders" at ${AWS::Region}`)
}

func TestSNSSubscription(t *testing.T) {
	t.Run("subscriptions to one queue write the same policy and leave it behind", func(t *testing.T) {
		first := sample(t, "subscription-least").evaluate(t)
		second := object(t, "SNSSubscription", "other", `{topicName: other, protocol: sqs, endpoint: queue-least}`).evaluate(t)
		if diff := cmp.Diff(first["SQSQueuePolicy"], second["SQSQueuePolicy"]); diff != "" {
			t.Error(diff)
		}
		expect(t, first["SQSQueuePolicy"], `
			DeletionPolicy: Retain
			Queues: ["https://sqs.us-east-1.amazonaws.com/123456789012/queue-least"]
			PolicyDocument.Statement:
			  - Sid: TopicsOfThisAccount
			    Effect: Allow
			    Principal: {Service: sns.amazonaws.com}
			    Action: sqs:SendMessage
			    Resource: arn:aws:sqs:us-east-1:123456789012:queue-least
			    Condition: {ArnLike: {"aws:SourceArn": "arn:aws:sns:*:123456789012:*"}}`)
	})
	t.Run("a queue outside the namespace keeps its policy", func(t *testing.T) {
		foreign := object(t, "SNSSubscription", "s", `{topicName: t, protocol: sqs, endpoint: "arn:aws:sqs:us-east-1:123456789012:theirs"}`)
		expect(t, foreign.evaluate(t), `
			SNSSubscription.Endpoint: arn:aws:sqs:us-east-1:123456789012:theirs
			SQSQueuePolicy: null`)
	})
	t.Run("another protocol's endpoint is no reference, and the topic's region is used", func(t *testing.T) {
		expect(t, sample(t, "subscription-email").evaluate(t), `
			SNSSubscription: {TopicArn: "arn:aws:sns:us-west-2:111122223333:alerts", Region: us-west-2, Protocol: email, Endpoint: oncall@example.com}
			SQSQueuePolicy: null`)
	})
	t.Run("a filter policy arrives intact", func(t *testing.T) {
		expect(t, sample(t, "subscription-fullest").evaluate(t), `
			SNSSubscription.FilterPolicy: {type: [order-placed, 'say "${hello}"'], total: [{numeric: [">", 100]}]}
			SNSSubscription.RawMessageDelivery: true`)
	})
}
