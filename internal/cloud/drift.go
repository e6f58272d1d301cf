package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Detection is the state of one drift detection.
type Detection struct {
	Done bool
	// Failure says why some resources could not be checked. The others' results still hold.
	Failure redact.Text
	// Inconclusive is true if the detection ended with a verdict such as UNKNOWN.
	Inconclusive bool
	Drifted      []v1alpha1.DriftedResource
}

// DetectDrift starts a drift detection and returns its ID.
func (c *Client) DetectDrift(ctx context.Context, stackID string) (string, error) {
	out, err := c.cloudFormation().DetectStackDrift(ctx, &cloudformation.DetectStackDriftInput{StackName: &stackID}, once)
	if err != nil {
		return "", classify("DetectStackDrift", err)
	}
	if aws.ToString(out.StackDriftDetectionId) == "" {
		return "", malformed("DetectStackDrift")
	}
	return *out.StackDriftDetectionId, nil
}

// Detection reads a drift detection and, once it is done, what it found.
func (c *Client) Detection(ctx context.Context, stackID, id string) (Detection, error) {
	out, err := c.cloudFormation().DescribeStackDriftDetectionStatus(ctx,
		&cloudformation.DescribeStackDriftDetectionStatusInput{StackDriftDetectionId: &id})
	if err != nil {
		return Detection{}, classify("DescribeStackDriftDetectionStatus", err)
	}
	d := Detection{Done: out.DetectionStatus != types.StackDriftDetectionStatusDetectionInProgress}
	switch verdict := out.StackDriftStatus; {
	case out.DetectionStatus == types.StackDriftDetectionStatusDetectionFailed:
		d.Failure = redact.Seal("Drift detection failed: " + aws.ToString(out.DetectionStatusReason))
	case d.Done && verdict != types.StackDriftStatusInSync && verdict != types.StackDriftStatusDrifted:
		d.Inconclusive = true
	}
	if d.Done && out.StackDriftStatus != types.StackDriftStatusInSync {
		d.Drifted, err = c.driftedResources(ctx, stackID)
	}
	return d, err
}

func (c *Client) driftedResources(ctx context.Context, stackID string) ([]v1alpha1.DriftedResource, error) {
	paginator := cloudformation.NewDescribeStackResourceDriftsPaginator(c.cloudFormation(), &cloudformation.DescribeStackResourceDriftsInput{
		StackName: &stackID,
		StackResourceDriftStatusFilters: []types.StackResourceDriftStatus{
			types.StackResourceDriftStatusModified, types.StackResourceDriftStatusDeleted,
		},
	})
	var drifted []v1alpha1.DriftedResource
	for paginator.HasMorePages() {
		out, err := paginator.NextPage(ctx)
		if err != nil {
			return nil, classify("DescribeStackResourceDrifts", err)
		}
		for _, d := range out.StackResourceDrifts {
			r := v1alpha1.DriftedResource{
				LogicalID: aws.ToString(d.LogicalResourceId), Type: aws.ToString(d.ResourceType), Status: string(d.StackResourceDriftStatus),
			}
			// Only paths are kept: the values can be secrets.
			for _, p := range d.PropertyDifferences {
				r.Properties = append(r.Properties, aws.ToString(p.PropertyPath))
			}
			drifted = append(drifted, r)
		}
	}
	return drifted, nil
}
