// Package cloud is the only user of the AWS SDK. It gives every call a rate limit, a deadline and an error
// class, so that no caller has to know how AWS phrases things.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"k8s.io/utils/clock"

	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Options says how to reach AWS. Credentials and endpoints come from the SDK's usual sources.
type Options struct {
	// Region is the default region; empty means the SDK's.
	Region string
	// Account, if set, is the account that the operator's own credentials must belong to.
	Account string
	// Rate is the most calls a second, of all kinds together, in one account and region; zero means no limit.
	Rate float64
	// Session names the operator in the CloudTrail of the roles that it assumes.
	Session   string
	TimeScale stack.TimeScale
	// Leading, if set, is asked just before each request leaves, and stops it with an error.
	Leading func() error
	// Clock is the real one if nil.
	Clock clock.Clock
	// Transport replaces the network, for a simulator in the same process.
	Transport http.RoundTripper
}

// Provider hands out one Client for each role and region.
type Provider struct {
	options Options
	config  aws.Config
	own     *ownCredentials

	mu       sync.Mutex
	roles    map[string]*roleCredentials
	limiters map[stack.Location]*limiter
	clients  map[clientKey]*Client
}

type clientKey struct {
	at   stack.Location
	role string
}

// NewProvider loads the SDK's configuration. It makes no call.
func NewProvider(ctx context.Context, options Options) (*Provider, error) {
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	if options.Leading == nil {
		options.Leading = func() error { return nil }
	}
	load := func(ctx context.Context) (aws.Config, error) {
		return config.LoadDefaultConfig(ctx, config.WithRegion(options.Region),
			config.WithHTTPClient(httpClient(options.Transport)), config.WithLogger(logging.Nop{}), config.WithAppID("aws-operator"))
	}
	cfg, err := load(ctx)
	if err != nil {
		return nil, fmt.Errorf("load the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("no AWS region: pass --region or set AWS_REGION")
	}
	if err := stack.CheckRegion(cfg.Region); err != nil {
		return nil, fmt.Errorf("check --region or AWS_REGION: %w", err)
	}
	return &Provider{
		options:  options,
		config:   cfg,
		own:      &ownCredentials{source: cfg.Credentials, load: load, pause: options.TimeScale.Of(credentialsPause), clock: options.Clock},
		roles:    map[string]*roleCredentials{},
		limiters: map[stack.Location]*limiter{},
		clients:  map[clientKey]*Client{},
	}, nil
}

func httpClient(transport http.RoundTripper) aws.HTTPClient {
	if transport != nil {
		return &http.Client{Transport: transport}
	}
	// Enough idle connections that a location's workers do not repeat the TLS handshake for each call.
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.MaxIdleConnsPerHost = 32 })
}

// Region is the default region.
func (p *Provider) Region() string { return p.config.Region }

// CheckConfigured fails if no source of credentials is set up at all. A source that is set up but fails may recover.
func (p *Provider) CheckConfigured(ctx context.Context) error {
	// The instance role is the last resort of the SDK's chain.
	if !aws.IsCredentialsProvider(p.config.Credentials, (*ec2rolecreds.Provider)(nil)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if _, err := p.config.Credentials.Retrieve(ctx); err != nil {
		return errors.New("no AWS credentials: set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
			"or give the pod a role through EKS Pod Identity or IRSA")
	}
	return nil
}

// Account returns the account of a role, or of the operator's own credentials if role is empty. It fails
// unless the credentials can be had.
func (p *Provider) Account(ctx context.Context, role string) (string, error) {
	if role == "" {
		return p.ownAccount(ctx)
	}
	account, err := stack.RoleAccount(role)
	if err != nil {
		return "", err
	}
	p.mu.Lock()
	credentials := p.credentials(role)
	p.mu.Unlock()
	_, err = credentials.Retrieve(ctx)
	return account, classify("AssumeRole", err)
}

func (p *Provider) ownAccount(ctx context.Context) (string, error) {
	account, err := p.own.account(ctx, func(ctx context.Context) (string, error) {
		out, err := p.sts().GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err != nil {
			return "", classify("GetCallerIdentity", err)
		}
		return aws.ToString(out.Account), nil
	})
	if err == nil && p.options.Account != "" && account != p.options.Account {
		return "", &Error{Class: Blocked, Reason: v1alpha1.ReasonAccountMismatch, Message: fmt.Sprintf(
			"--account-id is %s, but the credentials belong to account %s; correct one of them", p.options.Account, account)}
	}
	return account, err
}

// Caller returns the ARN of the operator's own credentials.
func (p *Provider) Caller(ctx context.Context) (string, error) {
	out, err := p.sts().GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", classify("GetCallerIdentity", err)
	}
	return aws.ToString(out.Arn), nil
}

// sts is outside the limiters: a throttled account must not hold up another's credentials.
func (p *Provider) sts() *sts.Client {
	return sts.NewFromConfig(p.guarded(p.config.Region, p.own, nil))
}

// credentials must be called with p.mu held.
func (p *Provider) credentials(role string) source {
	if role == "" {
		return p.own
	}
	if p.roles[role] == nil {
		p.roles[role] = newRoleCredentials(p.sts(), role, p.options)
	}
	return p.roles[role]
}

// Client returns the client that acts in a location as role, or as the operator itself if role is empty.
func (p *Provider) Client(at stack.Location, role string) *Client {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := clientKey{at, role}
	if p.clients[key] == nil {
		if p.limiters[at] == nil {
			p.limiters[at] = newLimiter(at, p.options.Rate, p.options.Clock)
		}
		p.clients[key] = newClient(p, at, role, p.credentials(role), p.limiters[at])
	}
	return p.clients[key]
}

// Release drops a location's clients and limiter, and the credentials of roles that only they used.
func (p *Provider) Release(at stack.Location) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.limiters, at)
	unused := map[string]bool{}
	for key := range p.clients {
		if key.at == at {
			delete(p.clients, key)
			unused[key.role] = true
		}
	}
	for key := range p.clients {
		delete(unused, key.role)
	}
	maps.DeleteFunc(p.roles, func(role string, _ *roleCredentials) bool { return unused[role] })
}

// Own returns the client of the operator's own identity in the default region.
func (p *Provider) Own(ctx context.Context) (*Client, error) {
	account, err := p.Account(ctx, "")
	if err != nil {
		return nil, err
	}
	return p.Client(stack.Location{Account: account, Region: p.Region()}, ""), nil
}
