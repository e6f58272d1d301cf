package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// uploadTemplate puts a template into a bucket of the user's, and returns its URL.
func uploadTemplate(t *testing.T, w *world.World, key, template string) string {
	t.Helper()
	upload(t, w, "theirs", key, template)
	return "https://theirs.s3.us-east-1.amazonaws.com/" + key
}

func applyTemplate(w *world.World, name, template string) *world.Object {
	return w.Apply(fmt.Sprintf("kind: CloudFormationTemplate\nmetadata: {name: %s}\ndata: {key: %[1]s.yaml, template: %q}", name, template))
}

func namingTemplate(w *world.World, name string) string {
	return fmt.Sprintf("cloudFormationTemplateName: %s, cloudFormationTemplateNamespace: %s", name, w.Namespace)
}

func TestAnOverrideGetsTheParametersItDeclaresAndFillsTheOutputs(t *testing.T) {
	t.Parallel()
	const override = `
Parameters:
  TableName: {Type: String}
  HashAttributeName: {Type: String}
  RangeAttributeName: {Type: String}
  Namespace: {Type: String}
  Own: {Type: String, Default: %s}
Resources:
  DynamoDBTable:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: !Ref TableName
      KeySchema: [{AttributeName: !Ref HashAttributeName, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: !Ref HashAttributeName, AttributeType: S}]
      BillingMode: PAY_PER_REQUEST
      TableClass: !Ref Own
Outputs:
  TableName: {Value: !Ref DynamoDBTable}
  TableArn: {Value: !GetAtt DynamoDBTable.Arn}`
	w := world.New(t)
	table := w.Create("DynamoDB", "orders", "{hashAttribute: {name: id}, "+namingTemplate(w, "table")+"}")
	wantPhrases(t, "the condition", table.WaitReason(v1alpha1.ReasonWaitingForInput).Message, "CloudFormationTemplate", "table")

	broken := applyTemplate(w, "table", "Resources:\n  Table: [")
	wantPhrases(t, "the condition", broken.WaitReason(v1alpha1.ReasonInvalidTemplate).Message, "data.template")
	wantPhrases(t, "the condition", table.WaitReason(v1alpha1.ReasonInvalidInput).Message, "CloudFormationTemplate table", "not valid")

	template := applyTemplate(w, "table", fmt.Sprintf(override, "STANDARD"))
	template.WaitReady()
	if outputs := table.WaitReady().Outputs; !strings.HasSuffix(outputs["tableARN"], ":table/orders") {
		t.Errorf("the outputs are %v", outputs)
	}
	got := fmt.Sprint(table.Stack().Parameters)
	if want := "map[HashAttributeName:id Namespace:" + w.Namespace + " Own:STANDARD RangeAttributeName: TableName:orders]"; got != want {
		t.Errorf("the parameters are %s, want %s", got, want)
	}

	applyTemplate(w, "table", fmt.Sprintf(override, "STANDARD_INFREQUENT_ACCESS"))
	table.WaitResourceStatus("UPDATE_COMPLETE")
	wantProperty(t, table, "DynamoDBTable", "TableClass", "STANDARD_INFREQUENT_ACCESS")

	foreign := w.Create("SNSTopic", "news", "{cloudFormationTemplateName: table, cloudFormationTemplateNamespace: kube-system}")
	wantPhrases(t, "the condition", foreign.WaitReason(v1alpha1.ReasonInvalidInput).Message, "kube-system", w.Namespace)

	// Losing the template must neither bring back the built-in one nor block the deletion.
	template.Delete()
	table.WaitReason(v1alpha1.ReasonWaitingForInput)
	table.Delete()
	table.WaitGone()
	wantOperations(t, w, "CreateStack", "UpdateStack", "DeleteStack")
}

// bulkyTemplate returns a template of 74 kB, most of it comments or most of it content.
func bulkyTemplate(comments bool) string {
	var text strings.Builder
	text.WriteString("Resources:\n")
	for i := 0; text.Len() < 74_000; i++ {
		value, comment := strings.Repeat("v", 2000), ""
		if comments {
			value, comment = "v", value
		}
		fmt.Fprintf(&text, "  P%d: # %s\n    Type: AWS::SSM::Parameter\n    Properties: {Type: String, Value: %s}\n", i, comment, value)
	}
	return text.String()
}

func TestALargeTemplateGoesCompactAndThenThroughTheBucket(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	compact, large := templateStack(w, "compact", bulkyTemplate(true)), templateStack(w, "large", bulkyTemplate(false))
	compact.WaitReady()
	wantPhrases(t, "the condition", large.WaitReason(v1alpha1.ReasonTemplateTooLarge).Message, "bytes", "51200", "--bucket")

	w.Operator.Restart(world.Args("--bucket=templates"))
	large.WaitMessage("NoSuchBucket")
	w.AWS.CreateBucket(sandbox.Scope{}, "templates")
	large.WaitReady()
	if stack := large.Stack(); !strings.Contains(stack.TemplateURL, "templates") || len(stack.Resources) < 30 {
		t.Errorf("the stack has %d resources from %q", len(stack.Resources), stack.TemplateURL)
	}
	large.Patch(`spec: {stack: {tags: {team: shop}}}`)
	large.WaitReady()

	named := applyTemplate(w, "queue", handmadeQueue).WaitReady()
	uploads := w.AWS.Objects("templates")
	if !slices.ContainsFunc(uploads, func(o sandbox.Object) bool {
		return o.Body == handmadeQueue && strings.HasSuffix(named.Outputs["url"], o.Key)
	}) {
		t.Errorf("the CloudFormationTemplate is not at its url %q", named.Outputs["url"])
	}
	for _, upload := range uploads {
		if upload.ACL != "" && upload.ACL != "private" {
			t.Errorf("%s was uploaded as %s", upload.Key, upload.ACL)
		}
	}
	if url := compact.Stack().TemplateURL; len(uploads) != 2 || url != "" {
		t.Errorf("there are %d uploads, want 2; the compact template is at %q", len(uploads), url)
	}
}

func TestAStackRunsATemplateFromAnySource(t *testing.T) {
	t.Parallel()
	const queue = `Parameters: {Delay: {Type: Number}}
Resources: {SQSQueue: {Type: "AWS::SQS::Queue", Properties: {DelaySeconds: !Ref Delay}}}
Outputs: {QueueURL: {Value: !Ref SQSQueue}}`
	w := world.New(t)
	applyTemplate(w, "queue", queue)
	var objects []*world.Object
	for name, source := range map[string]string{
		"inline": fmt.Sprintf("template: %q", queue), "remote": "templateURL: " + uploadTemplate(t, w, "queue.yaml", queue), "named": namingTemplate(w, "queue"),
	} {
		objects = append(objects, w.Create("Stack", name, `{parameters: {Delay: "1"}, `+source+`}`))
	}
	for _, object := range objects {
		if got := object.WaitReady().Outputs["queueURL"]; got != object.Stack().Resources["SQSQueue"].PhysicalID {
			t.Errorf("%s has the queueURL %q", object, got)
		}
		object.Patch(`spec: {parameters: {Delay: "2"}}`)
	}
	for _, object := range objects {
		object.WaitReady()
		wantDelay(t, object, 2)
		object.Patch(`spec: {parameters: {Delay: null, Dealy: "3"}}`)
	}
	for _, object := range objects {
		wantPhrases(t, "Stalled", object.WaitStalled().Message, "Dealy")
		wantDelay(t, object, 2)
	}
}

func TestAStackGetsOnlyTheCapabilitiesGiven(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	privileged := templateStack(w, "role", `Resources: {Role: {Type: "AWS::IAM::Role", Properties: {AssumeRolePolicyDocument: {}}}}`)
	wantPhrases(t, "Stalled", privileged.WaitStalled().Message, "CAPABILITY_IAM")
	wantStackCount(t, w, 0)
	privileged.Patch(`spec: {capabilities: [CAPABILITY_IAM]}`)
	privileged.WaitReady()
}
