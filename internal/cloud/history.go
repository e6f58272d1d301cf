package cloud

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// maxEventPages covers an operation on 500 resources with its rollback.
const maxEventPages = 30

// LastOperation returns the events of a stack's latest create, update or delete, oldest first.
func (c *Client) LastOperation(ctx context.Context, stackID string) ([]stack.Event, error) {
	var events []stack.Event
	paginator := cloudformation.NewDescribeStackEventsPaginator(c.cloudFormation(), &cloudformation.DescribeStackEventsInput{StackName: &stackID})
pages:
	for page := 0; page < maxEventPages && paginator.HasMorePages(); page++ {
		out, err := paginator.NextPage(ctx)
		if err != nil {
			return nil, classify("DescribeStackEvents", err)
		}
		for _, raw := range out.StackEvents {
			e := convertEvent(raw)
			events = append(events, e)
			if e.StartsOperation() {
				break pages
			}
		}
	}
	slices.Reverse(events)
	return events, nil
}

func convertEvent(e types.StackEvent) stack.Event {
	return stack.Event{
		ID:        aws.ToString(e.EventId),
		StackID:   aws.ToString(e.StackId),
		LogicalID: aws.ToString(e.LogicalResourceId),
		Type:      aws.ToString(e.ResourceType),
		Status:    stack.Status(e.ResourceStatus),
		Reason:    redact.Seal(aws.ToString(e.ResourceStatusReason)),
		Token:     aws.ToString(e.ClientRequestToken),
		Time:      aws.ToTime(e.Timestamp),
		OfStack:   aws.ToString(e.PhysicalResourceId) == aws.ToString(e.StackId),
		Detail:    string(e.DetailedStatus),
	}
}

// ValidationDetail returns what early validation found in a change set or, if changeSet is empty, in the
// stack's latest operation. No other call has it.
func (c *Client) ValidationDetail(ctx context.Context, stackID, changeSet string) (redact.Text, error) {
	out, err := c.cloudFormation().DescribeEvents(ctx, &cloudformation.DescribeEventsInput{
		StackName: &stackID, ChangeSetName: optional(changeSet), Filters: &types.EventFilter{FailedEvents: aws.Bool(true)},
	})
	if err != nil {
		return redact.Text{}, classify("DescribeEvents", err)
	}
	const most = 3
	var findings []string
	for _, e := range out.OperationEvents {
		latest := aws.ToString(e.OperationId) == aws.ToString(out.OperationEvents[0].OperationId)
		// A warning stops nothing, and must not crowd out what did.
		fatal := e.EventType == types.EventTypeValidationError && e.ValidationFailureMode != types.HookFailureModeWarn
		if !fatal || !latest || len(findings) == most {
			continue
		}
		where := aws.ToString(e.ResourceType)
		if path := aws.ToString(e.ValidationPath); path != "" {
			where += " at " + path
		}
		findings = append(findings, stack.Sentence(fmt.Sprintf("%s (%s): %s",
			aws.ToString(e.LogicalResourceId), where, aws.ToString(e.ValidationStatusReason))))
	}
	return redact.Seal(strings.Join(findings, " ")), nil
}
