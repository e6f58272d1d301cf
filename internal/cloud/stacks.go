package cloud

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// DescribeStack reads a stack by name or ID. It returns nil if there is none, or only a deleted one.
func (c *Client) DescribeStack(ctx context.Context, nameOrID string) (*stack.Stack, error) {
	live, _, err := c.FindStack(ctx, nameOrID)
	return live, err
}

// FindStack is DescribeStack, and also tells a deleted stack from one that AWS does not know.
func (c *Client) FindStack(ctx context.Context, nameOrID string) (live *stack.Stack, deleted bool, err error) {
	out, err := c.cloudFormation().DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &nameOrID})
	switch err = classify("DescribeStacks", err); {
	case Is(err, NotFound):
		return nil, false, nil
	case err != nil:
		return nil, false, err
	case len(out.Stacks) == 0:
		// AWS says "does not exist" in words. An empty answer came from something else.
		return nil, false, malformed("DescribeStacks")
	case out.Stacks[0].StackStatus == types.StackStatusDeleteComplete:
		return nil, true, nil
	}
	return convertStack(out.Stacks[0]), false, nil
}

// LatestEvents returns a stack's events, newest first: one page, or as many as its latest update fills.
func (c *Client) LatestEvents(ctx context.Context, nameOrID string) (events []stack.Event, err error) {
	paginator := cloudformation.NewDescribeStackEventsPaginator(c.cloudFormation(), &cloudformation.DescribeStackEventsInput{StackName: &nameOrID})
	for page := 0; page < maxEventPages && paginator.HasMorePages() && (page == 0 || stack.EndsWithinUpdate(events)); page++ {
		out, err := paginator.NextPage(ctx)
		if err != nil {
			return nil, classify("DescribeStackEvents", err)
		}
		for _, e := range out.StackEvents {
			events = append(events, convertEvent(e))
		}
	}
	return events, nil
}

// ListStacks visits the summary of every stack that is not deleted, and returns how many pages that took. A summary has
// no tags, parameters or outputs.
func (c *Client) ListStacks(ctx context.Context, visit func(*stack.Stack)) (pages int, err error) {
	return c.list(ctx, func(s stack.Status) bool { return s != stack.DeleteComplete }, visit)
}

// ListStacksInFlight is ListStacks for the stacks that CloudFormation is at work on.
func (c *Client) ListStacksInFlight(ctx context.Context, visit func(*stack.Stack)) (pages int, err error) {
	return c.list(ctx, stack.Status.InProgress, visit)
}

// list always has a filter, or it would page through 90 days of deleted stacks.
func (c *Client) list(ctx context.Context, wanted func(stack.Status) bool, visit func(*stack.Stack)) (pages int, err error) {
	filter := slices.DeleteFunc(types.StackStatus("").Values(), func(s types.StackStatus) bool { return !wanted(stack.Status(s)) })
	paginator := cloudformation.NewListStacksPaginator(c.cloudFormation(), &cloudformation.ListStacksInput{StackStatusFilter: filter})
	for ; paginator.HasMorePages(); pages++ {
		out, err := paginator.NextPage(ctx)
		if err != nil {
			return pages, classify("ListStacks", err)
		}
		for _, s := range out.StackSummaries {
			visit(summary(types.Stack{
				StackId: s.StackId, StackName: s.StackName, StackStatus: s.StackStatus, CreationTime: s.CreationTime, LastUpdatedTime: s.LastUpdatedTime,
			}))
		}
	}
	return pages, nil
}

func summary(s types.Stack) *stack.Stack {
	version := s.CreationTime
	if s.LastUpdatedTime != nil {
		version = s.LastUpdatedTime
	}
	return &stack.Stack{
		ID:      aws.ToString(s.StackId),
		Name:    aws.ToString(s.StackName),
		Status:  stack.Status(s.StackStatus),
		Reason:  redact.Seal(aws.ToString(s.StackStatusReason)),
		Version: aws.ToTime(version).UTC().Format(time.RFC3339Nano),
		Updated: s.LastUpdatedTime != nil,
	}
}

// TopLevelStacks visits every stack that is neither deleted nor nested, with its tags. A nested stack inherits
// its parent's tags, so they say nothing about it. ListStacks has no tags, and would take another call for each stack.
func (c *Client) TopLevelStacks(ctx context.Context, visit func(*stack.Stack)) error {
	for paginator := cloudformation.NewDescribeStacksPaginator(c.cloudFormation(), nil); paginator.HasMorePages(); {
		page, err := paginator.NextPage(ctx)
		if err != nil {
			return classify("DescribeStacks", err)
		}
		for _, s := range page.Stacks {
			if aws.ToString(s.ParentId) == "" && stack.Status(s.StackStatus) != stack.DeleteComplete {
				visit(convertStack(s))
			}
		}
	}
	return nil
}

func convertStack(s types.Stack) *stack.Stack {
	out := summary(s)
	out.Topics, out.ServiceRole = s.NotificationARNs, aws.ToString(s.RoleARN)
	for _, capability := range s.Capabilities {
		out.Capabilities = append(out.Capabilities, string(capability))
	}
	out.Parameters, out.Outputs, out.Tags = map[string]string{}, map[string]string{}, map[string]string{}
	for _, p := range s.Parameters {
		out.Parameters[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue)
	}
	for _, o := range s.Outputs {
		out.Outputs[aws.ToString(o.OutputKey)] = aws.ToString(o.OutputValue)
	}
	for _, t := range s.Tags {
		out.Tags[aws.ToString(t.Key)] = aws.ToString(t.Value)
	}
	return out
}

// CreateStack starts a create and returns the stack's ID.
func (c *Client) CreateStack(ctx context.Context, call stack.Call, content stack.Content) (string, error) {
	out, err := c.cloudFormation().CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: &call.Stack, ClientRequestToken: &call.Token, RoleARN: optional(call.ServiceRole), NotificationARNs: call.Topics,
		TemplateBody: optional(content.Body), TemplateURL: optional(content.URL),
		Parameters: parameters(content), Tags: tags(content), Capabilities: capabilities(content),
		TimeoutInMinutes: minutes(call.Timeout),
		// A retained resource of a create that rolled back is empty, and would make every retry fail on its name.
		RetainExceptOnCreate: aws.Bool(true),
	}, once)
	if err != nil {
		return "", classify("CreateStack", err)
	}
	if aws.ToString(out.StackId) == "" {
		return "", malformed("CreateStack")
	}
	return *out.StackId, nil
}

// UpdateStack starts an update.
func (c *Client) UpdateStack(ctx context.Context, call stack.Call, content stack.Content) error {
	_, err := c.cloudFormation().UpdateStack(ctx, &cloudformation.UpdateStackInput{
		StackName: &call.Stack, ClientRequestToken: &call.Token, RoleARN: optional(call.ServiceRole), NotificationARNs: call.Topics,
		TemplateBody: optional(content.Body), TemplateURL: optional(content.URL),
		Parameters: parameters(content), Tags: tags(content), Capabilities: capabilities(content),
		RetainExceptOnCreate: aws.Bool(true),
	}, once)
	return classify("UpdateStack", err)
}

// UpdateParameters starts an update of some parameters. The template, the tags and all other values stay.
func (c *Client) UpdateParameters(ctx context.Context, call stack.Call, live *stack.Stack, values map[string]string) error {
	list := parameters(stack.Content{Parameters: values, Previous: live.Parameters})
	_, err := c.cloudFormation().UpdateStack(ctx, &cloudformation.UpdateStackInput{
		StackName: &call.Stack, ClientRequestToken: &call.Token, RoleARN: optional(call.ServiceRole),
		UsePreviousTemplate: aws.Bool(true), Parameters: list, Capabilities: capabilities(stack.Content{Capabilities: live.Capabilities}),
	}, once)
	return classify("UpdateStack", err)
}

// CancelUpdateStack rolls back the update that is running.
func (c *Client) CancelUpdateStack(ctx context.Context, call stack.Call) error {
	_, err := c.cloudFormation().CancelUpdateStack(ctx, &cloudformation.CancelUpdateStackInput{StackName: &call.Stack, ClientRequestToken: &call.Token}, once)
	return classify("CancelUpdateStack", err)
}

// DeleteStack starts a delete that leaves the named resources behind.
func (c *Client) DeleteStack(ctx context.Context, call stack.Call, retain []string) error {
	_, err := c.cloudFormation().DeleteStack(ctx, &cloudformation.DeleteStackInput{
		StackName: &call.Stack, ClientRequestToken: &call.Token, RoleARN: optional(call.ServiceRole), RetainResources: retain,
	}, once)
	return classify("DeleteStack", err)
}

// ContinueUpdateRollback resumes a failed rollback without the named resources.
func (c *Client) ContinueUpdateRollback(ctx context.Context, call stack.Call, skip []string) error {
	_, err := c.cloudFormation().ContinueUpdateRollback(ctx, &cloudformation.ContinueUpdateRollbackInput{
		StackName: &call.Stack, ClientRequestToken: &call.Token, RoleARN: optional(call.ServiceRole), ResourcesToSkip: skip,
	}, once)
	return classify("ContinueUpdateRollback", err)
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// minutes rounds up, and is nil for zero.
func minutes(d time.Duration) *int32 {
	if d <= 0 {
		return nil
	}
	return aws.Int32(int32((d + time.Minute - 1) / time.Minute))
}

func parameters(content stack.Content) []types.Parameter {
	var list []types.Parameter
	for _, key := range slices.Sorted(maps.Keys(content.Parameters)) {
		list = append(list, types.Parameter{ParameterKey: &key, ParameterValue: aws.String(content.Parameters[key])})
	}
	for _, key := range slices.Sorted(maps.Keys(content.Previous)) {
		if _, given := content.Parameters[key]; !given {
			list = append(list, types.Parameter{ParameterKey: &key, UsePreviousValue: aws.Bool(true)})
		}
	}
	return list
}

func tags(content stack.Content) []types.Tag {
	var list []types.Tag
	for _, key := range slices.Sorted(maps.Keys(content.Tags)) {
		list = append(list, types.Tag{Key: &key, Value: aws.String(content.Tags[key])})
	}
	return list
}

func capabilities(content stack.Content) []types.Capability {
	var list []types.Capability
	for _, name := range content.Capabilities {
		list = append(list, types.Capability(name))
	}
	return list
}
