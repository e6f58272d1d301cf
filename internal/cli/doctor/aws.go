package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// The names of the checks of AWS.
const (
	checkCredentials = "credentials"
	checkStacks      = "stack-permissions"
	checkDrift       = "drift-permissions"
	checkNodeGroups  = "node-group-permissions"
	checkBucket      = "bucket"
)

const noCredentials = "There are no working credentials"

// account is the operator's own credentials, known to work.
type account struct {
	*Options
	provider *cloud.Provider
	caller   string
}

// place is one identity in one account and region.
type place struct {
	*Options
	client           *cloud.Client
	who, serviceRole string
	// home is true for the operator's own identity in the default region.
	home bool
}

func checkAWS(ctx context.Context, o *Options) ([]Check, *account) {
	timed, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	a := &account{Options: o}
	var client *cloud.Client
	var err error
	if a.provider, err = o.Server.Provider(timed); err == nil {
		client, err = a.provider.Own(timed)
	}
	if err == nil {
		a.caller, err = a.provider.Caller(timed)
	}
	if err != nil {
		failure := finding(checkCredentials, Failed, "%v", err).
			fix("%s", advice(err, "Give doctor the region and credentials that the server has; `aws sts get-caller-identity` must work with them."))
		return append([]Check{failure}, skipAll(noCredentials, checkStacks, checkDrift, checkNodeGroups, checkBucket, checkMessages, checkChannel)...), nil
	}
	found := finding(checkCredentials, OK, "Acting as %s in account %s, region %s", a.caller, client.At.Account, client.At.Region)
	home := place{Options: o, client: client, who: a.caller, serviceRole: o.Server.StackRoleARN, home: true}
	return append([]Check{found}, home.check(ctx)...), a
}

// advice returns the fix for a failure that any call can meet, or else the one given.
func advice(err error, otherwise string) string {
	failure := cloud.AsError(err)
	if failure == nil {
		return otherwise
	}
	return cmp.Or(map[string]string{
		v1alpha1.ReasonCredentialsInvalid: "Renew the credentials. In a pod, check the Pod Identity association or the IRSA annotation of its service account.",
		v1alpha1.ReasonAccountMismatch:    "Use credentials of the right account, or correct --account-id.",
		v1alpha1.ReasonThrottled:          "AWS is throttling this account. Run doctor again, with a lower --aws-rate if need be.",
		v1alpha1.ReasonAWSUnavailable:     "Check the way to AWS: DNS, proxy, network policies, VPC endpoints and AWS_ENDPOINT_URL. If it is only slow, raise --timeout.",
	}[failure.Reason], otherwise)
}

func (p place) check(ctx context.Context) []Check {
	cluster := p.Server.ClusterName
	nodeGroups := finding(checkNodeGroups, Skipped, "--resources leaves out eksnodegroup")
	if p.scope().ServesKind("EKSNodeGroup") {
		nodeGroups = p.permissions(ctx, checkNodeGroups, "EKSNodeGroup", p.client.NodeGroupProbes(cluster))
	}
	return slices.Concat([]Check{
		p.checkStacks(ctx),
		p.permissions(ctx, checkDrift, "spec.stack.drift", p.client.DriftProbes(cluster)),
		nodeGroups,
		p.checkBucket(ctx),
	}, p.checkMessages(ctx))
}

func (p place) checkStacks(ctx context.Context) Check {
	if owner, _ := stack.RoleAccount(p.serviceRole); p.serviceRole != "" && owner != p.client.At.Account {
		return finding(checkStacks, Failed, "The service role %s is not in the stacks' account %s", p.serviceRole, p.client.At.Account).
			fix("Correct --stack-role-arn, or the namespace's annotation %s.", v1alpha1.AnnotationStackRoleARN)
	}
	check := p.permissions(ctx, checkStacks, "", p.client.StackProbes(p.Server.ClusterName, p.serviceRole))
	if check.Status == Failed && p.serviceRole != "" {
		check.Fix += fmt.Sprintf(" Changing a stack also takes iam:PassRole on %s, whose trust policy must admit cloudformation.amazonaws.com.", p.serviceRole)
	}
	return check
}

// permissions runs probes. A denial is only a warning if no more than one feature needs them.
func (p place) permissions(ctx context.Context, name, feature string, probes []cloud.Probe) Check {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	var denied, unknown []string
	var denial, trouble error
	for i, err := range each(probes, func(probe cloud.Probe) error { return probe.Run(ctx) }) {
		if cloud.Denied(err) {
			denied, denial = append(denied, probes[i].Action), cmp.Or(denial, err)
		} else if err != nil {
			unknown, trouble = append(unknown, probes[i].Action), cmp.Or(trouble, err)
		}
	}
	if denial == nil && trouble == nil {
		return finding(name, OK, "All %d actions are allowed", len(probes))
	}
	check := Check{Name: name, Status: Failed}
	if feature != "" {
		check.Status = Warning
	}
	var messages, fixes []string
	if denial != nil {
		messages = append(messages, stack.Sentence(fmt.Sprintf("Denied: %s. %v", strings.Join(denied, ", "), denial)))
		fixes = append(fixes, fmt.Sprintf("Allow %s in the IAM policy of %s.", strings.Join(denied, ", "), p.who))
	}
	if trouble != nil {
		messages = append(messages, stack.Sentence(fmt.Sprintf("No verdict on %s. %v", strings.Join(unknown, ", "), trouble)))
		fixes = append(fixes, advice(trouble, "Check that the service role exists."))
	}
	if feature != "" {
		fixes = append(fixes, "Only "+feature+" needs this.")
	}
	check.Message, check.Fix = strings.Join(messages, " "), strings.Join(fixes, " ")
	return check
}

func (p place) checkBucket(ctx context.Context) Check {
	bucket := p.Server.Bucket
	if bucket == "" {
		return finding(checkBucket, Skipped, "No --bucket is given; only templates over %d bytes need one", stack.MaxInlineBody)
	}
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	err := p.client.ProbeBucket(ctx, bucket)
	if err == nil {
		return finding(checkBucket, OK, "%s took a template, and CloudFormation read it", bucket)
	}
	check := finding(checkBucket, Failed, "%v", err).fix("%s", advice(err, fmt.Sprintf(
		"Allow %s s3:PutObject and s3:GetObject on %s/aws-operator/*, and cloudformation:GetTemplateSummary.", p.who, bucket)))
	if failure := cloud.AsError(err); failure != nil && failure.Code == "NoSuchBucket" {
		check.Fix = "Create the bucket, or correct --bucket."
	} else if !p.home {
		// The namespace works without it, as long as its templates are small.
		check.Status = Warning
	}
	return check
}
