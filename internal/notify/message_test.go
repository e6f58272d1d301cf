package notify

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/stack"
)

const stackID = "arn:aws:cloudformation:eu-west-1:111122223333:stack/orders/7c1e"

func notification(logicalID, physicalLine, reason, resourceType, token string) string {
	return fmt.Sprintf("StackId='%s'\nTimestamp='2026-03-04T05:06:07.089Z'\nEventId='e1'\nLogicalResourceId='%s'\nNamespace='111122223333'\n%s"+
		"ResourceProperties='{\"Note\":\"it's a=b\"}\n'\nResourceStatus='CREATE_FAILED'\nResourceStatusReason='%s'\nDetailedStatus=''\n"+
		"ResourceType='%s'\nStackName='orders'\nClientRequestToken='%s'\n", stackID, logicalID, physicalLine, reason, resourceType, token)
}

func enveloped(text string) string {
	body, _ := json.Marshal(map[string]string{"Type": "Notification", "Message": text})
	return string(body)
}

func TestParse(t *testing.T) {
	const stackType = "AWS::CloudFormation::Stack"
	for _, tt := range []struct {
		name, body string
		want       stack.Event
	}{
		{"the stack's own", notification("orders", "PhysicalResourceId='"+stackID+"'\n", "", stackType, "null"),
			stack.Event{LogicalID: "orders", Type: stackType, OfStack: true}},
		{"moto's, with no physical ID", notification("orders", "", "None", stackType, "None"),
			stack.Event{LogicalID: "orders", Type: stackType, OfStack: true}},
		{"a nested stack named like its parent", notification("orders", "PhysicalResourceId='arn:child'\n", "", stackType, "t"),
			stack.Event{LogicalID: "orders", Type: stackType, Token: "t"}},
		{"a reason with quotes and newlines", notification("Queue", "", "name 'a'\nis \"taken\"", "AWS::SQS::Queue", "t"),
			stack.Event{LogicalID: "Queue", Type: "AWS::SQS::Queue", Token: "t", Reason: redact.Seal("name 'a'\nis \"taken\"")}},
		{"a reason that imitates fields", notification("Queue", "", "x'\nStackId='other'\nResourceStatus='CREATE_COMPLETE'\nResourceType='"+stackType, "AWS::SQS::Queue", "t"),
			stack.Event{LogicalID: "Queue", Type: "AWS::SQS::Queue", Token: "t", Reason: redact.Seal("x")}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			want := tt.want
			want.ID, want.StackID, want.Status, want.Time = "e1", stackID, "CREATE_FAILED", time.Date(2026, 3, 4, 5, 6, 7, 89e6, time.UTC)
			for _, body := range []string{tt.body, enveloped(tt.body)} {
				got, err := Parse(body)
				if diff := cmp.Diff(want, got, cmp.AllowUnexported(redact.Text{})); err != nil || diff != "" {
					t.Errorf("error %v, difference:\n%s", err, diff)
				}
			}
		})
	}
}

var garbage = []string{"", "{", "{}", `{"Message":7}`, "hello", "StackId='", "StackId='x'\nResourceStatus='CREATE_COMPLETE'", "StackId='" + stackID + "'\nResourceStatus='<b>'"}

func TestParseRefusesGarbage(t *testing.T) {
	for _, body := range garbage {
		if e, err := Parse(body); err == nil {
			t.Errorf("%q gives %+v", body, e)
		}
	}
}

func FuzzParse(f *testing.F) {
	whole := notification("Queue", "", "it's\nbad", "AWS::SQS::Queue", "t")
	for _, body := range append(garbage, enveloped(whole)) {
		f.Add(body)
	}
	for cut := range whole {
		f.Add(whole[:cut])
	}
	f.Fuzz(func(t *testing.T, body string) {
		e, err := Parse(body)
		if _, _, named := stack.ParseID(e.StackID); err == nil && (!named || e.Status == "") {
			t.Errorf("accepted a message that cannot be routed: %+v", e)
		}
		if err != nil && err.Error() != errGarbage.Error() {
			t.Errorf("the error may repeat the body: %v", err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	body := enveloped(notification("Queue", "", "Resource creation Initiated", "AWS::SQS::Queue", "t"))
	for b.Loop() {
		if _, err := Parse(body); err != nil {
			b.Fatal(err)
		}
	}
}
