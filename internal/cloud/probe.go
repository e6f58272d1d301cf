package cloud

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Probe tries one IAM action with a call that can change nothing.
type Probe struct {
	Action string
	call   func(context.Context) error
}

// Run returns nil if the action is allowed. AWS authorises a call before it looks at it, so "no such stack"
// and "bad template" both mean yes.
func (p Probe) Run(ctx context.Context) error {
	err := p.call(ctx)
	if e := AsError(err); e != nil && (e.Class == Blocked || e.Class == Unknown || e.Reason == v1alpha1.ReasonRoleNotAssumable) {
		// A probe sends nothing secret.
		e.Message, e.Answer = redact.Redactor{}.Error(e), redact.Text{}
		return err
	}
	return nil
}

// noTemplate has no resources, which CloudFormation refuses before it creates anything.
const noTemplate = `{"Resources":{}}`

// absentStack is named and tagged like a cluster's stacks, so that a policy which is narrowed to those applies.
// Its name is random, so no stack has it.
func absentStack(cluster string) (name string, content stack.Content) {
	id := stack.Identity{Cluster: cluster, Kind: "Doctor", Namespace: "probe", Name: strings.ToLower(rand.Text())}
	return id.StackName(), stack.Content{Body: noTemplate, Tags: id.Tags(nil, nil)}
}

func errorOf[T any](_ T, err error) error { return err }

// StackProbes tries what every stack needs. A serviceRole is passed along, which tries iam:PassRole too.
func (c *Client) StackProbes(cluster, serviceRole string) []Probe {
	name, content := absentStack(cluster)
	call := func() stack.Call {
		return stack.Call{Stack: name, Token: "aws-operator-" + rand.Text(), ServiceRole: serviceRole}
	}
	const changeSet = "aws-operator-probe"
	return []Probe{
		{"cloudformation:DescribeStacks", func(ctx context.Context) error { return errorOf(c.DescribeStack(ctx, name)) }},
		{"cloudformation:ListStacks", func(ctx context.Context) error { return errorOf(c.ListStacksInFlight(ctx, func(*stack.Stack) {})) }},
		{"cloudformation:DescribeStackEvents", func(ctx context.Context) error { return errorOf(c.LastOperation(ctx, name)) }},
		{"cloudformation:DescribeEvents", func(ctx context.Context) error {
			_, _, err := c.Findings(ctx, name, "")
			return err
		}},
		{"cloudformation:CreateStack", func(ctx context.Context) error { return errorOf(c.CreateStack(ctx, call(), content)) }},
		{"cloudformation:UpdateStack", func(ctx context.Context) error { return c.UpdateStack(ctx, call(), content) }},
		{"cloudformation:DeleteStack", func(ctx context.Context) error { return c.DeleteStack(ctx, call(), nil) }},
		{"cloudformation:ContinueUpdateRollback", func(ctx context.Context) error { return c.ContinueUpdateRollback(ctx, call(), nil) }},
		{"cloudformation:CreateChangeSet", func(ctx context.Context) error {
			return errorOf(c.CreateChangeSet(ctx, call(), changeSet, content, stack.ChangeSetOptions{}))
		}},
		{"cloudformation:DescribeChangeSet", func(ctx context.Context) error { return errorOf(c.DescribeChangeSet(ctx, name, changeSet, false)) }},
		{"cloudformation:ExecuteChangeSet", func(ctx context.Context) error { return c.ExecuteChangeSet(ctx, call(), changeSet) }},
		{"cloudformation:DeleteChangeSet", func(ctx context.Context) error { return c.DeleteChangeSet(ctx, name, changeSet, false) }},
	}
}

// CancelProbes tries what cancelling an update needs.
func (c *Client) CancelProbes(cluster string) []Probe {
	name, _ := absentStack(cluster)
	return []Probe{{"cloudformation:CancelUpdateStack", func(ctx context.Context) error {
		return c.CancelUpdateStack(ctx, stack.Call{Stack: name, Token: "aws-operator-" + rand.Text()})
	}}}
}

// DeletionPlanProbes tries what the plan of a deletion needs.
func (c *Client) DeletionPlanProbes(cluster string) []Probe {
	name, _ := absentStack(cluster)
	return []Probe{
		{"cloudformation:ListStackResources", func(ctx context.Context) error { return errorOf(c.StackResources(ctx, name)) }},
		{"cloudformation:GetTemplate", func(ctx context.Context) error { return errorOf(c.StackTemplate(ctx, name)) }},
	}
}

// DriftProbes tries what drift detection needs.
func (c *Client) DriftProbes(cluster string) []Probe {
	name, _ := absentStack(cluster)
	return []Probe{
		{"cloudformation:DetectStackDrift", func(ctx context.Context) error { return errorOf(c.DetectDrift(ctx, name)) }},
		{"cloudformation:DescribeStackDriftDetectionStatus", func(ctx context.Context) error {
			return errorOf(c.Detection(ctx, name, "00000000-0000-0000-0000-000000000000"))
		}},
		{"cloudformation:DescribeStackResourceDrifts", func(ctx context.Context) error { return errorOf(c.driftedResources(ctx, name)) }},
	}
}

// NodeGroupProbes tries what the drivers of self-managed and of managed node groups need.
func (c *Client) NodeGroupProbes(cluster string, selfManaged, managed bool) (probes []Probe) {
	group, _ := absentStack(cluster)
	// Any version will do, as "not found" is a yes.
	const image = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id"
	if selfManaged || managed {
		probes = append(probes, Probe{"eks:DescribeCluster", func(ctx context.Context) error { return errorOf(c.DescribeCluster(ctx, cluster)) }})
	}
	if managed {
		probes = append(probes, Probe{"eks:DescribeNodegroup", func(ctx context.Context) error {
			return errorOf(c.DescribeManagedGroup(ctx, cluster, "aws-operator-probe"))
		}})
	}
	if !selfManaged {
		return probes
	}
	return slices.Concat(probes, []Probe{
		{"ssm:GetParameter", func(ctx context.Context) error { return errorOf(c.Parameter(ctx, image)) }},
		{"autoscaling:DescribeAutoScalingGroups", func(ctx context.Context) error { return errorOf(c.DescribeGroups(ctx, []string{group})) }},
		{"autoscaling:SetDesiredCapacity", func(ctx context.Context) error { return c.SetDesiredCapacity(ctx, group, 0) }},
	}, c.HookProbes(cluster))
}

// HookProbes tries what serving a node group's lifecycle hooks needs.
func (c *Client) HookProbes(cluster string) []Probe {
	group, _ := absentStack(cluster)
	action := LifecycleAction{Group: group, Hook: "probe", Instance: "i-00000000000000000"}
	return []Probe{
		{"autoscaling:CompleteLifecycleAction", func(ctx context.Context) error { return errorOf(c.CompleteAction(ctx, action, Continue)) }},
		{"autoscaling:RecordLifecycleActionHeartbeat", func(ctx context.Context) error { return errorOf(c.Heartbeat(ctx, action)) }},
	}
}

// ProbeBucket uploads a small template, always to the same key, and has CloudFormation read it back.
func (c *Client) ProbeBucket(ctx context.Context, bucket string) error {
	url, err := c.Upload(ctx, bucket, `{"Description":"aws-operator doctor","Resources":{"Probe":{"Type":"AWS::CloudFormation::WaitConditionHandle"}}}`)
	if err != nil {
		return err
	}
	if _, err := c.TemplateParameters(ctx, url); err != nil {
		return fmt.Errorf("CloudFormation cannot read %s: %w", url, err)
	}
	return nil
}
