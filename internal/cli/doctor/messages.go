package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/notify"
)

const (
	checkMessages = "round-trip"
	checkChannel  = "queue-permissions"
)

func (p awsScope) checkMessages(ctx context.Context) []Check {
	o := &p.Server
	// The wait for the probe has a limit of its own; this one is for the calls around it.
	ctx, cancel := context.WithTimeout(ctx, 2*p.Timeout+5*time.Second)
	defer cancel()
	switch {
	case !o.Events:
		return skipAll("With --events=false the operator polls", checkMessages, checkChannel)
	case o.TopicARN == "":
		return p.checkOwnChannel(ctx)
	}
	given := newCheck(checkChannel, Skipped, "With --topic-arn and --queue-url the operator creates neither")
	switch elsewhere := !strings.Contains(o.TopicARN, ":sns:"+p.client.At.Region+":"); {
	case !p.isDefault && (elsewhere || !strings.Contains(o.TopicARN, ":"+p.client.At.Account+":")):
		return []Check{newCheck(checkMessages, Skipped, "--topic-arn is in another account or region"), given}
	case elsewhere:
		return []Check{newCheck(checkMessages, Warning, "--topic-arn is not in %s, so the stacks there are polled", p.client.At.Region).
			fix("Give a topic and queue in that region, or correct --region."), given}
	}
	queue, err := p.client.DescribeQueue(ctx, o.QueueURL)
	if err != nil {
		return []Check{p.channelFailure(err), given}
	}
	return []Check{p.checkRoundTrip(ctx, cloud.Channel{TopicARN: o.TopicARN, QueueURL: o.QueueURL}, queue), given}
}

// checkOwnChannel uses the topic and queue as it finds them: setting them up again would hide what is wrong.
func (p awsScope) checkOwnChannel(ctx context.Context) []Check {
	topic, queue := notify.TopicName(p.Server.ClusterName), notify.QueueName(p.Server.ClusterName, p.Server.Instance())
	url, err := p.client.FindQueue(ctx, queue)
	absent := err == nil && url == ""
	if absent && !p.isDefault {
		return skipAll("The topic and queue here are created with the first stack", checkMessages, checkChannel)
	} else if absent {
		var created cloud.Channel
		created, err = p.client.EnsureChannel(ctx, topic, queue)
		url = created.QueueURL
	}
	var attributes cloud.QueueAttributes
	if err == nil {
		attributes, err = p.client.DescribeQueue(ctx, url)
	}
	if err != nil {
		return []Check{p.channelFailure(err), newCheck(checkChannel, Skipped, "The queue cannot be used")}
	}
	channel := cloud.Channel{TopicARN: attributes.SiblingTopic(topic), QueueURL: url}
	trip := p.checkRoundTrip(ctx, channel, attributes)
	if absent {
		trip.Message += " The queue did not exist, so it was set up as the operator does at start."
	}
	return []Check{trip, p.permissions(ctx, checkChannel, "", p.client.ChannelProbes(channel))}
}

// repairAdvice says how a missing or broken topic, queue, policy or subscription is put right.
func (p awsScope) repairAdvice(given string) string {
	if p.Server.TopicARN != "" {
		return given
	}
	return "Restart the operator, which sets up the topic, the queue's policy and the subscription again."
}

func (p awsScope) channelFailure(err error) Check {
	fix := commonAdvice(err, p.repairAdvice("Correct --topic-arn and --queue-url, or create them."))
	if cloud.Denied(err) {
		fix = fmt.Sprintf("Allow %s in the IAM policy of %s.", cloud.AsError(err).Action, p.identity)
	}
	return newCheck(checkMessages, Failed, "%v", err).fix("%s", fix)
}

func (p awsScope) checkRoundTrip(ctx context.Context, channel cloud.Channel, queue cloud.QueueAttributes) Check {
	if queue.Redrive && queue.Waiting > 0 {
		return newCheck(checkMessages, Warning, "Not tried: about %d messages wait in %s, and receiving them could move them to its dead-letter queue", queue.Waiting, queue.ARN).
			fix("Run doctor again once the operator has read them.")
	}
	trip, err := roundTrip(ctx, p.client, channel, p.Timeout)
	switch {
	case err != nil:
		return p.channelFailure(err)
	case trip.arrived:
		reader := "No operator was seen reading it"
		if trip.otherReader {
			reader = "An operator is reading it"
		}
		return newCheck(checkMessages, OK, "A message went through the topic to %s in %s. %s", queue.ARN, trip.took.Round(time.Millisecond), reader)
	}
	lost := newCheck(checkMessages, Failed, "A message to %s did not reach %s within %s", channel.TopicARN, queue.ARN, p.Timeout)
	switch {
	case queue.KMSKey == "alias/aws/sqs":
		return lost.fix("SNS cannot use the key alias/aws/sqs. Encrypt the queue with SSE-SQS, or with a key of your own that admits sns.amazonaws.com.")
	case !strings.Contains(queue.Policy, channel.TopicARN) && !strings.Contains(queue.Policy, "*"):
		return lost.fix("The queue's policy does not admit the topic. %s", p.repairAdvice("Let it allow sqs:SendMessage to sns.amazonaws.com for the topic's ARN."))
	case trip.inconclusive(queue.Waiting):
		return newCheck(checkMessages, Warning, "No verdict: the probe may be behind the %d or so messages that wait in %s", queue.Waiting, queue.ARN).
			fix("Start the operator to read them, or raise --timeout.")
	}
	return lost.fix("The subscription, the queue's policy or its KMS key may be at fault, or another program reads the queue. %s",
		p.repairAdvice("Subscribe the queue to the topic, with no filter."))
}
