package cloudformation

import (
	"cmp"
	"strings"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

// primaryIdentifiers has the types that can be imported, each with the space-separated keys that identify a resource.
var primaryIdentifiers = map[string]string{
	"AWS::S3::Bucket":             "BucketName",
	"AWS::S3::BucketPolicy":       "Bucket",
	"AWS::SQS::Queue":             "QueueUrl",
	"AWS::SQS::QueueInlinePolicy": "Queue",
	"AWS::SNS::Topic":             "TopicArn",
	"AWS::SNS::Subscription":      "Arn",
	tableType:                     "TableName",
	"AWS::ECR::Repository":        "RepositoryName",

	"AWS::ElastiCache::CacheCluster":     "ClusterName",
	"AWS::ElastiCache::ReplicationGroup": "ReplicationGroupId",
	"AWS::ElastiCache::ServerlessCache":  "ServerlessCacheName",
	"AWS::ElastiCache::SubnetGroup":      "CacheSubnetGroupName",
	"AWS::RDS::DBInstance":               "DBInstanceIdentifier",
	"AWS::RDS::DBCluster":                "DBClusterIdentifier",
	"AWS::RDS::DBSubnetGroup":            "DBSubnetGroupName",

	"AWS::IAM::Role":            "RoleName",
	"AWS::IAM::InstanceProfile": "InstanceProfileName",
	"AWS::IAM::ManagedPolicy":   "PolicyArn",
	"AWS::IAM::RolePolicy":      "PolicyName RoleName",

	"AWS::EC2::VPC":                  "VpcId",
	"AWS::EC2::Subnet":               "SubnetId",
	"AWS::EC2::Instance":             "InstanceId",
	"AWS::EC2::SecurityGroup":        "Id",
	"AWS::EC2::SecurityGroupIngress": "Id",
	"AWS::EC2::SecurityGroupEgress":  "Id",
	launchTemplateType:               "LaunchTemplateId",
	groupType:                        "AutoScalingGroupName",

	"AWS::EKS::Cluster":                "Name",
	nodegroupType:                      "Id",
	"AWS::EKS::AccessEntry":            "PrincipalArn ClusterName",
	"AWS::EKS::PodIdentityAssociation": "AssociationArn",

	"AWS::ElasticLoadBalancingV2::LoadBalancer": "LoadBalancerArn",
	"AWS::ElasticLoadBalancingV2::TargetGroup":  "TargetGroupArn",
	"AWS::ElasticLoadBalancingV2::Listener":     "ListenerArn",

	"AWS::KMS::Key":               "KeyId",
	"AWS::KMS::Alias":             "AliasName",
	"AWS::SecretsManager::Secret": "Id",
	"AWS::Logs::LogGroup":         "LogGroupName",
	"AWS::SSM::Parameter":         "Name",
	"AWS::Kinesis::Stream":        "Name",
	"AWS::Lambda::Function":       "FunctionName",
}

// identifierKeys is empty for a type that cannot be imported.
func (s *CloudFormation) identifierKeys(typ string) []string {
	return strings.Fields(cmp.Or(primaryIdentifiers[typ], s.schemas[typ].identifier))
}

// identifier joins the values of a resource's keys with "|". A key that is not a property stands for the physical ID.
func (s *CloudFormation) identifier(res *resource) string {
	p := res.applied()
	var values []string
	for _, key := range s.identifierKeys(res.typ) {
		values = append(values, cmp.Or(p.Text(key), res.physicalID))
	}
	return cmp.Or(strings.Join(values, "|"), res.physicalID)
}

func (s *CloudFormation) writeIdentifierSummaries(w *core.Writer, t *cfn.Template) {
	logicalIDs := map[string][]string{}
	for _, id := range core.SortedKeys(t.Resources) {
		if typ := t.Resources[id].Type; len(s.identifierKeys(typ)) > 0 {
			logicalIDs[typ] = append(logicalIDs[typ], id)
		}
	}
	core.WriteList(w, "ResourceIdentifierSummaries", core.SortedKeys(logicalIDs), func(typ string) {
		w.Fields("ResourceType", typ)
		w.Strings("LogicalResourceIds", logicalIDs[typ])
		if !s.ImportBehavior.SummaryOmitsIdentifiers {
			w.Strings("ResourceIdentifiers", s.identifierKeys(typ))
		}
	})
}
