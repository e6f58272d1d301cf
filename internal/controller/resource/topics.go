package resource

import (
	"cmp"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// A refusal that speaks of SNS may concern another topic of the one stack, or merely repeat its template. So our
// topic is blamed only once AWS has taken the same content without it.

// topicRefusal is such a refusal of the content with that digest.
type topicRefusal struct{ digest, cause string }

// topicChoice is the topics of one call.
type topicChoice struct {
	sent []string
	// hasOurs is true if ours is among them. If it is left out to test a refusal, testing is that one's cause.
	hasOurs bool
	testing string
}

func (r *Reconciler) chooseTopics(in request, want desired, op *stack.Operation, done result) topicChoice {
	if !op.SendsContent {
		return topicChoice{}
	}
	with, without := r.Notifier.Topics(done.client, cmp.Or(done.stack, &stack.Stack{}).Topics)
	if refusal := r.states.get(in.obj.Key()).topicRefusal; refusal.digest == want.Digest {
		return topicChoice{sent: without, testing: refusal.cause}
	}
	return topicChoice{sent: with, hasOurs: len(with) > len(without)}
}

// judgeTopics takes in the call's outcome, and reports whether it is to be made again without our topic.
func (r *Reconciler) judgeTopics(in request, want desired, topics topicChoice, done result, err error) bool {
	var refusal topicRefusal
	if topics.hasOurs && cloud.Is(err, cloud.BadTopic) {
		refusal = topicRefusal{want.Digest, r.redactor(in, done.status).Error(err)}
	} else if topics.testing != "" && (err == nil || cloud.Is(err, cloud.Unchanged)) {
		r.Notifier.TopicRefused(done.client, topics.testing)
	}
	r.states.update(in.obj.Key(), func(state *objectState) { state.topicRefusal = refusal })
	return refusal.cause != ""
}
