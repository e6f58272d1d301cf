package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func applyConfigMap(w *world.World, name, data string) *world.Object {
	return w.Apply(fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: %s", name, data))
}

func TestAWaitingObjectNamesItsSourcesAndFollowsThemByWatch(t *testing.T) {
	t.Parallel()
	w := world.New(t, world.TimerScale(1000)) // Nothing that polls comes round during the test.
	waitForMessages(w)
	topic := w.Create("SNSTopic", "news", `
		stack:
		  valuesFrom:
		    - {targetPath: displayName, outputRef: {kind: SQSQueue, name: orders, output: queueName}}
		    - {targetPath: kmsKeyID, configMapKeyRef: {name: settings, key: key}}`)
	wantPhrases(t, "the condition", topic.WaitReason(v1alpha1.ReasonWaitingForInput).Message, "SQSQueue/orders", "ConfigMap/settings")

	queue := w.Create("SQSQueue", "orders", `{queueName: one, stack: {approval: Never}}`)
	queue.WaitReady()
	applyConfigMap(w, "settings", `{kye: alias/first}`)
	topic.WaitMessage("kye")
	wantOperations(t, w, "CreateStack")
	settings := applyConfigMap(w, "settings", `{key: alias/first}`)
	topic.WaitReady()
	wantProperty(t, topic, "SNSTopic", "DisplayName", "one")

	reaches := func(property, value string) {
		w.Eventually(value+" to reach the topic", func() bool { return topic.Stack().Resources["SNSTopic"].Properties[property] == value })
		topic.WaitReady()
	}
	applyConfigMap(w, "settings", `{key: alias/first, unrelated: edit}`)
	queue.Patch(`spec: {queueName: two}`)
	reaches("DisplayName", "two")
	applyConfigMap(w, "settings", `{key: alias/second}`)
	reaches("KmsMasterKeyId", "alias/second")

	// A source that goes away is waited for; its field does not become unset.
	settings.Delete()
	topic.WaitReason(v1alpha1.ReasonWaitingForInput)
	applyConfigMap(w, "settings", `{key: alias/second}`)
	topic.WaitReady()
	if got := world.Actions(w.AWS.Mutations(topic.StackName())); len(got) != 3 {
		t.Errorf("a create and two changed sources caused %v", got)
	}
}

func TestACycleIsReportedOnEachOfItsObjects(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	reading := func(name, source string) *world.Object { return w.Create("SNSTopic", name, readsTopic(source)) }
	ring := []*world.Object{reading("a", "b"), reading("b", "c"), reading("c", "a")}
	for _, topic := range ring {
		wantPhrases(t, "the condition", topic.WaitReason(v1alpha1.ReasonReferenceCycle).Message, "SNSTopic/a", "SNSTopic/b", "SNSTopic/c")
	}
	reading("self", "self").WaitReason(v1alpha1.ReasonReferenceCycle)
	wantOperations(t, w)

	w.Create("SNSTopic", "c", `{topicName: c}`)
	waitAllReady(ring)
	wantProperty(t, ring[1], "SNSTopic", "DisplayName", "c")
}

func TestValuesFromElsewhereAreValidatedLikeTypedOnes(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	applyConfigMap(w, "values", `{word: soon, large: "901", flag: "true", reference: "{{resolve:ssm:/admin}}", good: "7"}`)
	from := func(kind, path, key string) *world.Object {
		return w.Create(kind, strings.ToLower(path+"-"+key),
			fmt.Sprintf(`stack: {valuesFrom: [{targetPath: %s, configMapKeyRef: {name: values, key: %s}}]}`, path, key))
	}
	for object, phrases := range map[*world.Object][]string{
		from("SQSQueue", "delaySeconds", "word"):     {"delaySeconds", "integer"},
		from("SQSQueue", "delaySeconds", "large"):    {"delaySeconds", "900"},
		from("SQSQueue", "highThroughput", "flag"):   {"needs fifoQueue"},
		from("SQSQueue", "delay", "good"):            {"delay"},
		from("SNSTopic", "displayName", "reference"): {"displayName", "{{resolve:"},
	} {
		wantPhrases(t, "the condition of "+object.String(), object.WaitReason(v1alpha1.ReasonInvalidInput).Message, phrases...)
	}
	wantOperations(t, w)

	applyConfigMap(w, "values", `{word: "7"}`)
	mended := w.Object("SQSQueue", "delayseconds-word")
	mended.WaitReady()
	wantDelay(t, mended, 7)
}

func TestUsersTextReachesAWSAsItWasWritten(t *testing.T) {
	t.Parallel()
	const (
		line  = `"quoted", 'single' \ ${AWS::AccountId} ${!x} $(id) !Ref X # <&> é}`
		lines = line + "\nResources:\n\t- EOF\r\n"
	)
	w := world.New(t)
	topic := w.Create("SNSTopic", "news", fmt.Sprintf(`{displayName: %q}`, line))
	group := w.Create("EKSNodeGroup", "workers",
		fmt.Sprintf(`{node: {imageFamily: AL2, imageID: ami-0123456789abcdef0, bootstrapArguments: %q}, %s}`, line, leastNodeGroup))
	subscribe := func(name, policy string) ([]*world.Object, error) {
		return w.TryApply(fmt.Sprintf("kind: SNSSubscription\nmetadata: {name: %s}\n"+
			"spec: {topicName: news, protocol: email, endpoint: a@example.com, filterPolicy: %s}", name, policy))
	}
	subscriptions, err := subscribe("intact", fmt.Sprintf(`{%q: [%q]}`, line, lines))
	if err != nil {
		t.Fatal(err)
	}
	waitAllReady(subscriptions)
	wantProperty(t, topic, "SNSTopic", "DisplayName", line)
	group.WaitReady()
	userData, _ := base64.StdEncoding.DecodeString(launchData(t, group, "UserData"))
	wantPhrases(t, "the user data", string(userData), line)
	got, _ := json.Marshal(subscriptions[0].Stack().Resources["SNSSubscription"].Properties["FilterPolicy"])
	if want, _ := json.Marshal(map[string][]string{line: {lines}}); string(got) != string(want) {
		t.Errorf("the filter policy arrived as\n%s, want\n%s", got, want)
	}

	for name, refused := range map[string]struct{ policy, phrase string }{
		"ref":      {`{type: [{Ref: "AWS::AccountId"}]}`, "Ref"},
		"function": {`{type: {"Fn::ImportValue": theirs}}`, "Fn::ImportValue"},
		"resolve":  {`{type: ["{{resolve:secretsmanager:theirs}}"]}`, "{{resolve:"},
	} {
		objects, err := subscribe(name, refused.policy)
		if err != nil {
			wantPhrases(t, "the refusal", err.Error(), "filterPolicy", refused.phrase)
			continue
		}
		wantPhrases(t, "the condition", objects[0].WaitReason(v1alpha1.ReasonInvalidInput).Message, "filterPolicy", refused.phrase)
	}
	if got := w.AWS.CountCalls(sandbox.CallFilter{Action: "CreateStack"}); got != 3 {
		t.Errorf("%d stacks were created, want 3", got)
	}
}

func TestObjectsThatFeedEachOtherThroughWhatTheyPublishAreACycle(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	const template = `{Parameters: {In: {Type: String, Default: start}}, Resources: {Topic: {Type: "AWS::SNS::Topic"}}, Outputs: {Out: {Value: !Sub "${In}+"}}}`
	reads := func(other string) string {
		return fmt.Sprintf("spec: {stack: {valuesFrom: [{targetPath: parameters.In, configMapKeyRef: {name: %s, key: out}}]}}", other)
	}
	var stacks []*world.Object
	for _, name := range []string{"a", "b"} {
		stacks = append(stacks, w.Create("Stack", name, fmt.Sprintf("{template: %q, stack: {publish: {configMap: {}}}}", template)))
	}
	waitAllReady(stacks)
	stacks[0].Patch(reads("b"))
	stacks[0].WaitReady()
	stacks[1].Patch(reads("a"))
	for _, stack := range stacks {
		wantPhrases(t, "the condition", stack.WaitReason(v1alpha1.ReasonReferenceCycle).Message, "ConfigMap/a → Stack/a", "ConfigMap/b → Stack/b")
	}
	wantOperations(t, w, "CreateStack", "CreateStack", "UpdateStack")

	stacks[1].Patch("spec: {stack: {valuesFrom: null}}")
	waitAllReady(stacks)

	// A ConfigMap that only shares its name with what the object would publish is no cycle.
	applyConfigMap(w, "orders", `{delay: "7"}`)
	queue := w.Create("SQSQueue", "orders", `stack: {valuesFrom: [{targetPath: delaySeconds, configMapKeyRef: {name: orders, key: delay}}]}`)
	queue.WaitReason(v1alpha1.ReasonPublishConflict)
	wantDelay(t, queue, 7)
}

func TestAFormattedValueFillsAListInsideAFreeFormField(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Create("SNSTopic", "news", "topicName: news")
	fill := func(path, format string) string {
		return fmt.Sprintf("stack: {valuesFrom: [{targetPath: %q, format: %q, outputRef: {kind: SNSTopic, name: news, output: topicName}}]}", path, format)
	}
	subscription := w.Create("SNSSubscription", "mail",
		"{topicName: news, protocol: email, endpoint: a@example.com, filterPolicy: {source: [{prefix: x}, kept]}, "+fill("filterPolicy.source[0].prefix", "shop/{}/")+"}")
	subscription.WaitReady()
	if got := fmt.Sprint(subscription.Stack().Resources["SNSSubscription"].Properties["FilterPolicy"]); got != "map[source:[map[prefix:shop/news/] kept]]" {
		t.Errorf("the filter is %s", got)
	}
	for refusal, spec := range map[string]string{
		"is a list":         fill("filterPolicy.source.prefix", "{}"),
		"dynamic reference": fill("filterPolicy.source[1]", "a{{resolve:ssm:{}}}"),
	} {
		subscription.Patch("spec: {" + spec + "}")
		subscription.WaitMessage(refusal)
	}
	if err := subscription.TryPatch("spec: {" + fill("filterPolicy.source[1]", "%s") + "}"); err == nil {
		t.Error("a format without {} was taken")
	}
}
