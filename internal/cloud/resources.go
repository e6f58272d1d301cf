package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// StackResources returns the logical ID and type of each resource that a stack still has.
func (c *Client) StackResources(ctx context.Context, stackID string) ([]v1alpha1.PlanChange, error) {
	var resources []v1alpha1.PlanChange
	paginator := cloudformation.NewListStackResourcesPaginator(c.cloudFormation(), &cloudformation.ListStackResourcesInput{StackName: &stackID})
	for paginator.HasMorePages() {
		out, err := paginator.NextPage(ctx)
		if err != nil {
			return nil, classify("ListStackResources", err)
		}
		for _, r := range out.StackResourceSummaries {
			if r.ResourceStatus != types.ResourceStatusDeleteComplete {
				resources = append(resources, v1alpha1.PlanChange{LogicalID: aws.ToString(r.LogicalResourceId), Type: aws.ToString(r.ResourceType)})
			}
		}
	}
	return resources, nil
}

// StackTemplate returns the template that a stack runs, after its transforms.
func (c *Client) StackTemplate(ctx context.Context, stackID string) (string, error) {
	out, err := c.cloudFormation().GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &stackID, TemplateStage: types.TemplateStageProcessed})
	if err != nil {
		return "", classify("GetTemplate", err)
	}
	return aws.ToString(out.TemplateBody), nil
}
