package sandbox_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/internal/sandbox"
)

// world is a sandbox behind a real HTTP server, with the real SDK in front of it.
type world struct {
	*sandbox.Sandbox
	t      *testing.T
	url    string
	config aws.Config
	cfn    *cloudformation.Client
	sns    *sns.Client
	sqs    *sqs.Client
}

func newWorld(t *testing.T) *world { return startWorld(t, sandbox.Options{ManualClock: true}) }

func startWorld(t *testing.T, options sandbox.Options) *world {
	s := sandbox.New(options)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Cleanup(s.Close)
	return (&world{Sandbox: s, t: t, url: server.URL}).with(clientConfig(server.URL, server.Client()))
}

func clientConfig(url string, client *http.Client) aws.Config {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: &url, HTTPClient: client, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	}
}

func (w world) with(config aws.Config) *world {
	w.config, w.cfn, w.sns, w.sqs = config, cloudformation.NewFromConfig(config), sns.NewFromConfig(config), sqs.NewFromConfig(config)
	return &w
}

func (w *world) as(accessKey, region string) *world {
	config := w.config
	config.Region, config.Credentials = region, credentials.NewStaticCredentialsProvider(accessKey, "test", "")
	return w.with(config)
}

// must panics, which fails the test with the line of the call.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("%q does not contain %q", got, want)
	}
}

func refused(t *testing.T, err error, code, message string) {
	t.Helper()
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok || api.ErrorCode() != code || !strings.Contains(api.ErrorMessage(), message) {
		t.Fatalf("got %v, want %s: %s", err, code, message)
	}
}

func parameters(pairs ...string) []types.Parameter {
	var list []types.Parameter
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, types.Parameter{ParameterKey: &pair[0], ParameterValue: &pair[1]})
	}
	return list
}

var everyCapability = types.Capability("").Values()

func (w *world) startCreate(name, body string, pairs ...string) (string, error) {
	out, err := w.cfn.CreateStack(w.t.Context(), &cloudformation.CreateStackInput{
		StackName: &name, TemplateBody: &body, Parameters: parameters(pairs...), Capabilities: everyCapability,
	})
	if err != nil {
		return "", err
	}
	return *out.StackId, nil
}

func (w *world) startUpdate(name, body string, pairs ...string) error {
	return errOf(w.cfn.UpdateStack(w.t.Context(), &cloudformation.UpdateStackInput{
		StackName: &name, TemplateBody: &body, Parameters: parameters(pairs...), Capabilities: everyCapability,
	}))
}

func (w *world) startDelete(name string, retain ...string) error {
	return errOf(w.cfn.DeleteStack(w.t.Context(), &cloudformation.DeleteStackInput{StackName: &name, RetainResources: retain}))
}

// settled lets an accepted call run to its end.
func (w *world) settled(name string, err error) sandbox.Stack {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
	w.Settle()
	st, _ := w.Stack(name)
	return st
}

func (w *world) create(name, body string, pairs ...string) sandbox.Stack {
	w.t.Helper()
	return w.settled(w.startCreate(name, body, pairs...))
}

func (w *world) update(name, body string, pairs ...string) sandbox.Stack {
	w.t.Helper()
	return w.settled(name, w.startUpdate(name, body, pairs...))
}

func (w *world) delete(name string, retain ...string) sandbox.Stack {
	w.t.Helper()
	return w.settled(name, w.startDelete(name, retain...))
}

func (w *world) describe(name string) types.Stack {
	return must(w.cfn.DescribeStacks(w.t.Context(), &cloudformation.DescribeStacksInput{StackName: &name})).Stacks[0]
}

func timeline(events []sandbox.Event) []string {
	var lines []string
	for _, e := range events {
		lines = append(lines, strings.TrimSpace(e.LogicalID+" "+e.Status+" "+e.Reason))
	}
	return lines
}

func history(st sandbox.Stack) string { return strings.Join(timeline(st.Events), "\n") }

// shop has two resources that start together and one that waits for the table.
const shop = `
Parameters:
  Key: {Type: String, Default: id}
  Delay: {Type: Number, Default: 0, MaxValue: 900}
  Password: {Type: String, Default: hunter2, NoEcho: true}
Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties: {DelaySeconds: !Ref Delay}
  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: !Ref Key, KeyType: HASH}]
  User:
    Type: Example::App::User
    Properties: {Table: !GetAtt Table.Arn, Login: {Password: !Ref Password}}
Outputs:
  Table: {Value: !Ref Table}
  Delay: {Value: !Ref Delay}
`

const oneTopic = `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`
