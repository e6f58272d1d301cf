package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

// DBSnapshotTags reads the tags of a snapshot of an RDS instance. One that does not exist has none.
func (c *Client) DBSnapshotTags(ctx context.Context, id string) (map[string]string, error) {
	out, err := c.rds().DescribeDBSnapshots(ctx, &rds.DescribeDBSnapshotsInput{DBSnapshotIdentifier: &id})
	if err != nil || len(out.DBSnapshots) != 1 {
		return nil, unlessNotFound(classify("rds:DescribeDBSnapshots", err))
	}
	return rdsTags(out.DBSnapshots[0].TagList), nil
}

// DBClusterSnapshotTags is DBSnapshotTags for an Aurora cluster.
func (c *Client) DBClusterSnapshotTags(ctx context.Context, id string) (map[string]string, error) {
	out, err := c.rds().DescribeDBClusterSnapshots(ctx, &rds.DescribeDBClusterSnapshotsInput{DBClusterSnapshotIdentifier: &id})
	if err != nil || len(out.DBClusterSnapshots) != 1 {
		return nil, unlessNotFound(classify("rds:DescribeDBClusterSnapshots", err))
	}
	return rdsTags(out.DBClusterSnapshots[0].TagList), nil
}

// unlessNotFound also passes over an identifier that RDS cannot read, as nothing can have that.
func unlessNotFound(err error) error {
	if Is(err, NotFound) || Is(err, Rejected) {
		return nil
	}
	return err
}

func rdsTags(list []types.Tag) map[string]string {
	tags := map[string]string{}
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}
