package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/iancoleman/strcase"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestObjectsBecomeReadyAndNeverGoBackWhateverHappensToMessages(t *testing.T) {
	t.Parallel()
	for name, faults := range map[string]sandbox.MessageFaults{
		"dropped, doubled, late and reordered": {Drop: 0.3, Double: 0.3, Delay: 0.3, Reorder: 0.3},
		"all lost":                             {Drop: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// With the lag, the last message of a create arrives before DescribeStacks agrees with it.
			w := world.New(t, world.Sandbox(sandbox.Options{Seed: 1, Timing: sandbox.Timing{DescribeLag: 300 * time.Millisecond}}))
			waitForMessages(w)
			w.AWS.SetMessageFaults(faults)
			histories := map[*world.Object]*world.History{}
			for i := range 20 {
				queue := w.Create("SQSQueue", fmt.Sprint("queue-", i), "")
				histories[queue] = queue.Record()
			}
			for queue := range histories {
				queue.WaitReady()
			}
			waitForEmptyQueue(w)

			for queue, history := range histories {
				var stages []int
				for _, revision := range history.Revisions() {
					stage := slices.Index([]string{"", "CREATE_IN_PROGRESS", "CREATE_COMPLETE"}, revision.Status.ResourceStatus)
					if world.ConditionOf(revision.Status, v1alpha1.ConditionReady).Status == metav1.ConditionTrue {
						stage += 10
					}
					stages = append(stages, stage)
				}
				if !slices.IsSorted(stages) {
					t.Errorf("%s went backwards; its stages, with Ready from 10 up, were %v", queue, stages)
				}
			}
			wantOperations(t, w, slices.Repeat([]string{"CreateStack"}, 20)...)
		})
	}
}

// notificationQueue returns the operator's own queue, which is older than any stack.
func notificationQueue(w *world.World) sandbox.Queue {
	queue, _ := w.AWS.Queue(w.WaitCalls(sandbox.CallFilter{Action: "ReceiveMessage"}, 1)[0].Target)
	return queue
}

func waitForEmptyQueue(w *world.World) {
	w.Eventually("the operator to empty its queue", func() bool {
		queue := notificationQueue(w)
		return queue.URL != "" && len(queue.Messages) == 0
	})
}

func TestEventsAreATimelineWithNoneMergedDroppedOrRepeated(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	waitForMessages(w)
	w.AWS.SetMessageFaults(sandbox.MessageFaults{Double: 1})
	// client-go's recorder would merge Events after the tenth and drop them after the 25th.
	const topics = 40
	template := "Resources:\n"
	for i := range topics {
		template += fmt.Sprintf("  Topic%02d: {Type: \"AWS::SNS::Topic\"}\n", i)
	}
	object := templateStack(w, "many", template)
	object.WaitReady()
	stack := object.Stack()

	var want []sandbox.Event
	for _, event := range stack.Events {
		if event.PhysicalID == stack.ID || event.Status == "CREATE_COMPLETE" {
			want = append(want, event)
		}
	}
	if len(want) != topics+2 {
		t.Fatalf("the stack has %d events worth showing, want %d", len(want), topics+2)
	}
	tells := func(event sandbox.Event) func(corev1.Event) bool {
		return func(e corev1.Event) bool {
			return e.Reason == strcase.ToCamel(strings.ToLower(event.Status)) && strings.Contains(e.Message, event.LogicalID)
		}
	}
	waitForEmptyQueue(w)
	w.Until("an Event for each of the stack's", func() error {
		events := object.Events()
		for _, event := range want {
			if !slices.ContainsFunc(events, tells(event)) {
				return fmt.Errorf("none tells of %s %s", event.LogicalID, event.Status)
			}
		}
		return nil
	})
	events := slices.DeleteFunc(object.Events(), func(e corev1.Event) bool { return e.Reason != "CreateInProgress" && e.Reason != "CreateComplete" })
	if len(events) != len(want) {
		t.Errorf("there are %d Events for %d stack events", len(events), len(want))
	}
	for _, event := range events {
		if event.Count > 1 || event.Series != nil || event.Type != corev1.EventTypeNormal {
			t.Errorf("want a single Normal Event, got %+v", event)
		}
	}
	if w.Operator.Metric("aws_operator_messages_total", `outcome="duplicate"`) == 0 {
		t.Error("no message was counted as a duplicate")
	}

	_, described, _ := strings.Cut(w.Kubectl("describe", object.String()), "\nEvents:")
	timeline := slices.DeleteFunc(slices.Collect(strings.Lines(described)), func(line string) bool {
		return !strings.Contains(line, "CreateInProgress") && !strings.Contains(line, "CreateComplete")
	})
	if len(timeline) != len(want) || !strings.Contains(timeline[0], "CreateInProgress") || !strings.Contains(timeline[len(want)-1], stack.Name) {
		t.Errorf("kubectl describe does not run from the stack's start to its end:%s", described)
	}
}

func TestGarbageAndForeignMessagesAreCountedAndDropped(t *testing.T) {
	t.Parallel()
	const marker = "s3cr3t-marker"
	w := world.New(t)
	url := notificationQueue(w).URL
	envelope := func(text string) string {
		body, err := json.Marshal(map[string]string{"Type": "Notification", "Message": text})
		if err != nil {
			t.Fatal(err)
		}
		return string(body)
	}
	garbage := []string{
		marker, `{"Message": 5, "x": "` + marker + `"}`, `[[[[`, `null`, envelope(marker), envelope(""),
		envelope("StackId='" + marker), strings.Repeat("='\n", 50_000),
	}
	const id = "arn:aws:cloudformation:us-east-1:123456789012:stack/other/0b6f1c20-7041-11ef-bbf4-0ac3d395d6cf"
	foreign := envelope("StackId='" + id + "'\nTimestamp='2026-01-01T00:00:00.000Z'\nEventId='1'\nLogicalResourceId='other'\n" +
		"PhysicalResourceId='" + id + "'\nResourceProperties='" + marker + "'\nResourceStatus='CREATE_COMPLETE'\n" +
		"ResourceType='AWS::CloudFormation::Stack'\nStackName='other'\n")
	for _, body := range append(slices.Clone(garbage), foreign) {
		if err := w.AWS.InjectMessage(url, body); err != nil {
			t.Fatal(err)
		}
	}

	waitForEmptyQueue(w)
	for outcome, want := range map[string]int{"garbage": len(garbage), "foreign": 1, "handled": 0} {
		if got := w.Operator.Metric("aws_operator_messages_total", `outcome="`+outcome+`"`); got != float64(want) {
			t.Errorf("%v messages count as %s, want %d", got, outcome, want)
		}
	}
	w.Create("SQSQueue", "orders", "").WaitEvent("CreateComplete", "")
	if strings.Contains(w.Operator.Log(), marker) {
		t.Error("the body of a message is in the log")
	}
}
