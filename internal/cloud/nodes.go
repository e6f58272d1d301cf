package cloud

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
)

// Reader is the calls of a Client that change nothing, as far as drivers need them.
type Reader interface {
	Verify(context.Context) error
	DescribeCluster(ctx context.Context, name string) (Cluster, error)
	Parameter(ctx context.Context, name string) (string, error)
	DescribeGroups(ctx context.Context, names []string) (map[string]Group, error)
}

// Cluster is what a node needs to know about an EKS cluster. A cluster still being created lacks some of it.
type Cluster struct {
	Version, Endpoint, Certificate, ServiceCIDR, VPC, SecurityGroup, AuthenticationMode string
}

// DescribeCluster reads an EKS cluster.
func (c *Client) DescribeCluster(ctx context.Context, name string) (Cluster, error) {
	out, err := c.eks().DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return Cluster{}, classify("eks:DescribeCluster", err)
	}
	in := out.Cluster
	if in == nil {
		return Cluster{}, malformed("eks:DescribeCluster")
	}
	cluster := Cluster{Version: aws.ToString(in.Version), Endpoint: aws.ToString(in.Endpoint)}
	if in.CertificateAuthority != nil {
		cluster.Certificate = aws.ToString(in.CertificateAuthority.Data)
	}
	if network := in.KubernetesNetworkConfig; network != nil {
		cluster.ServiceCIDR = cmp.Or(aws.ToString(network.ServiceIpv6Cidr), aws.ToString(network.ServiceIpv4Cidr))
	}
	if vpc := in.ResourcesVpcConfig; vpc != nil {
		cluster.VPC, cluster.SecurityGroup = aws.ToString(vpc.VpcId), aws.ToString(vpc.ClusterSecurityGroupId)
		// Clusters from before EKS made a group of its own have only the ones they were given.
		if cluster.SecurityGroup == "" && len(vpc.SecurityGroupIds) > 0 {
			cluster.SecurityGroup = vpc.SecurityGroupIds[0]
		}
	}
	if in.AccessConfig != nil {
		cluster.AuthenticationMode = string(in.AccessConfig.AuthenticationMode)
	}
	return cluster, nil
}

// Parameter reads an SSM parameter.
func (c *Client) Parameter(ctx context.Context, name string) (string, error) {
	out, err := c.ssm().GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return "", classify("ssm:GetParameter", err)
	}
	if out.Parameter == nil || aws.ToString(out.Parameter.Value) == "" {
		return "", malformed("ssm:GetParameter")
	}
	return *out.Parameter.Value, nil
}

// Group is the size of an Auto Scaling group.
type Group struct{ Min, Max, Desired, InService int32 }

// DescribeGroups reads Auto Scaling groups in batches. Those that do not exist are left out.
func (c *Client) DescribeGroups(ctx context.Context, names []string) (map[string]Group, error) {
	const batch = 50
	groups := map[string]Group{}
	for chunk := range slices.Chunk(names, batch) {
		paginator := autoscaling.NewDescribeAutoScalingGroupsPaginator(c.autoScaling(),
			&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: chunk})
		for paginator.HasMorePages() {
			out, err := paginator.NextPage(ctx)
			if err != nil {
				return nil, classify("autoscaling:DescribeAutoScalingGroups", err)
			}
			for _, g := range out.AutoScalingGroups {
				groups[aws.ToString(g.AutoScalingGroupName)] = convertGroup(g)
			}
		}
	}
	return groups, nil
}

func convertGroup(g types.AutoScalingGroup) Group {
	group := Group{Min: aws.ToInt32(g.MinSize), Max: aws.ToInt32(g.MaxSize), Desired: aws.ToInt32(g.DesiredCapacity)}
	for _, instance := range g.Instances {
		if instance.LifecycleState == types.LifecycleStateInService {
			group.InService++
		}
	}
	return group
}

// SetDesiredCapacity resizes an Auto Scaling group.
func (c *Client) SetDesiredCapacity(ctx context.Context, name string, size int32) error {
	_, err := c.autoScaling().SetDesiredCapacity(ctx, &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: &name, DesiredCapacity: &size})
	return classify("autoscaling:SetDesiredCapacity", err)
}
