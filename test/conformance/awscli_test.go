//go:build conformance

package conformance

import (
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

// The CLI's parser and waiters are generated from AWS's API models, and share nothing with the Go SDK.
func TestTheAWSCLIDrivesAStackThroughTheSandbox(t *testing.T) {
	t.Parallel()
	server, err := world.StartAWS(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	aws := awsCLI{server.Endpoint}
	template := generatedTemplates(t)["sqsqueues"]
	stack := func(action string, args ...string) []string {
		return append(strings.Fields("cloudformation "+action+" --stack-name jobs"), args...)
	}
	const describe = "cloudformation describe-stacks --stack-name jobs"

	create := stack("create-stack", "--template-body", template, "--tags", "Key=team,Value=shop", "--query", "StackId")
	id := aws.run(t, create...)
	aws.run(t, stack("wait stack-create-complete")...)
	aws.expect(t, describe, "Stacks[0].[StackId, StackStatus, Tags[0].Value, starts_with(Outputs[?OutputKey=='QueueARN'] | [0].OutputValue, 'arn:aws:sqs:')]",
		id+" CREATE_COMPLETE shop True")
	aws.refuse(t, "(AlreadyExistsException)", create...)
	aws.refuse(t, "No updates are to be performed", stack("update-stack", "--template-body", template)...)

	aws.run(t, stack("create-change-set", "--change-set-name", "fifo", "--template-body", template, "--parameters",
		"ParameterKey=FifoQueue,ParameterValue=true", "ParameterKey=UsedeadletterQueue,ParameterValue=true")...)
	aws.run(t, stack("wait change-set-create-complete", "--change-set-name", "fifo")...)
	aws.expect(t, "cloudformation describe-change-set --stack-name jobs --change-set-name fifo",
		"sort_by(Changes[].ResourceChange, &LogicalResourceId)[].[LogicalResourceId, Action, Replacement]",
		"MyDeadLetterQueue Add None SQSQueue Modify True")
	aws.run(t, stack("execute-change-set", "--change-set-name", "fifo")...)
	aws.run(t, stack("wait stack-update-complete")...)

	aws.run(t, stack("update-stack", "--use-previous-template", "--parameters",
		"ParameterKey=FifoQueue,UsePreviousValue=true", "ParameterKey=DelaySeconds,ParameterValue=9")...)
	aws.run(t, stack("wait stack-update-complete")...)
	aws.expect(t, describe, "sort_by(Stacks[0].Parameters, &ParameterKey)[?contains(['DelaySeconds', 'FifoQueue', 'UsedeadletterQueue'], ParameterKey)].ParameterValue",
		"9 true false")

	aws.run(t, stack("delete-stack")...)
	aws.run(t, stack("wait stack-delete-complete")...)
	aws.refuse(t, "Stack with id jobs does not exist", stack("describe-stacks")...)
	aws.expect(t, "cloudformation describe-stack-events --stack-name "+id, "StackEvents[0].[LogicalResourceId, ResourceStatus]", "jobs DELETE_COMPLETE")
}
