package cloud

import (
	"context"
	"crypto/rand"

	"github.com/aws-operator/aws-operator/internal/stack"
)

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
