package cloud

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/smithy-go/logging"
)

// DescribeType fetches the schema of a resource type. An empty region means the SDK's. Where no credentials are set
// up, it waits for those of an EC2 instance no longer than patience.
func DescribeType(ctx context.Context, region, typeName string, patience time.Duration) ([]byte, error) {
	p, err := NewProvider(ctx, Options{Region: region})
	if err != nil {
		return nil, err
	}
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := p.CheckConfigured(brief); err != nil {
		return nil, err
	}
	out, err := cloudformation.NewFromConfig(p.guarded(p.Region(), p.own, nil)).DescribeType(ctx,
		&cloudformation.DescribeTypeInput{Type: types.RegistryTypeResource, TypeName: &typeName})
	if err != nil {
		return nil, classify("DescribeType", err)
	}
	return []byte(aws.ToString(out.Schema)), nil
}

// ConfiguredRegion returns the region of the environment or the profile, or "" if there is none to be read.
func ConfiguredRegion(ctx context.Context) string {
	if env, err := config.NewEnvConfig(); err == nil && env.Region != "" {
		return env.Region
	}
	cfg, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return ""
	}
	return cfg.Region
}
