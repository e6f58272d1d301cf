package sandbox

import "time"

// RuleID names a fault or a hold, for Clear.
//
// The string fields that select what a rule applies to are patterns: empty matches everything,
// and * matches any run of characters.
type RuleID int

// Phase is the kind of work in which a resource can be made to fail.
type Phase string

// The phases. A Failure that names none applies to OnCreate and OnUpdate.
const (
	// OnCreate is the creation of a resource, in a new stack or as an update's addition or replacement.
	OnCreate Phase = "create"
	// OnUpdate is an update's change to a resource that exists, in place or by replacement.
	OnUpdate Phase = "update"
	// OnRollback is the undoing of a create or an update: it ends in ROLLBACK_FAILED or UPDATE_ROLLBACK_FAILED.
	OnRollback Phase = "rollback"
	// OnDelete is any deletion: with the stack, in an update's cleanup, or as a create rolls back.
	OnDelete Phase = "delete"
)

// Failure makes resources fail.
type Failure struct {
	// Stack, LogicalID and Type select the resources.
	Stack     string `json:"stack"`
	LogicalID string `json:"logicalID"`
	Type      string `json:"type"`
	On        Phase  `json:"on"`
	// Times is how many failures to cause; zero means until cleared.
	Times int `json:"times"`
	// Contains limits the failure to resources whose evaluated properties hold this text: in
	// Property (a name or a dotted path) if that is set, else anywhere.
	Contains string `json:"contains"`
	Property string `json:"property"`
	// Reason is the failed event's reason. ${Name} or ${A.B} in it echoes that property, and
	// ${*} all of them.
	Reason string `json:"reason"`
}

// Hold keeps stacks in progress until it is cleared.
type Hold struct {
	Stack string `json:"stack"`
	// Status is the status to stay in, such as UPDATE_IN_PROGRESS. Empty means any.
	Status string `json:"status"`
}

// ValidationFailure makes change sets fail early validation, whose detail only DescribeEvents has.
type ValidationFailure struct {
	Stack string `json:"stack"`
	// Times is how many change sets to fail; zero means until cleared.
	Times int `json:"times"`
	// Check is PropertyValidation (the default) or ResourceExistenceCheck.
	Check string `json:"check"`
	// LogicalID is the resource to blame (default: the first), and Path the place in the template.
	LogicalID string `json:"logicalID"`
	Path      string `json:"path"`
	Reason    string `json:"reason"`
}

// Effect is what a CallFault does to a call.
type Effect string

// The effects. Only Slow and LoseReply let the call take effect.
const (
	// Throttle answers with the service's throttling error.
	Throttle Effect = "throttle"
	// Deny answers with the service's access-denied error.
	Deny Effect = "deny"
	// ServerError answers 500.
	ServerError Effect = "serverError"
	// Unavailable answers 503.
	Unavailable Effect = "unavailable"
	// ExpiredToken answers that the caller's credentials have expired.
	ExpiredToken Effect = "expiredToken"
	// Slow waits for the fault's Delay, then serves the call.
	Slow Effect = "slow"
	// Disconnect drops the connection before the call takes effect.
	Disconnect Effect = "disconnect"
	// LoseReply drops the connection after the call has taken effect.
	LoseReply Effect = "loseReply"
)

// CallFilter selects calls by the fields of Call that have the same names.
type CallFilter struct {
	Service string `json:"service"`
	Action  string `json:"action"`
	Account string `json:"account"`
	Region  string `json:"region"`
	Role    string `json:"role"`
	Stack   string `json:"stack"`
	Target  string `json:"target"`
}

// CallFault spoils calls. To refuse a role, Deny the Action AssumeRole with the role's ARN as
// Target; to take an account down, give only Account and Unavailable.
type CallFault struct {
	Service string `json:"service"`
	Action  string `json:"action"`
	Account string `json:"account"`
	Region  string `json:"region"`
	Role    string `json:"role"`
	Stack   string `json:"stack"`
	Target  string `json:"target"`

	Effect Effect `json:"effect"`
	// Times is how many calls to spoil; zero means until cleared.
	Times int `json:"times"`
	// Delay is how long a Slow call takes.
	Delay time.Duration `json:"delay"`
}

// RateLimit throttles calls beyond a rate, counted apart for each account and region.
type RateLimit struct {
	// Service is "cloudformation" if empty.
	Service   string  `json:"service"`
	Account   string  `json:"account"`
	Region    string  `json:"region"`
	PerSecond float64 `json:"perSecond"`
	// Burst is how many calls may come at once. The default is one second's worth.
	Burst int `json:"burst"`
}

// MessageFaults gives the chance, from 0 to 1, of each mishap to a message on its way from a
// topic to a queue.
type MessageFaults struct {
	Drop   float64 `json:"drop"`
	Double float64 `json:"double"`
	// Delay holds a message back for a random time up to MaxDelay (default 1 s).
	Delay    float64       `json:"delay"`
	MaxDelay time.Duration `json:"maxDelay"`
	// Reorder holds a message back until a later one has overtaken it, or MaxDelay has passed.
	Reorder float64 `json:"reorder"`
}

// Hooks run around every AWS call, on the caller's goroutine and outside the sandbox's lock, so
// they may use the controls. An error from either drops the connection.
type Hooks struct {
	// Before runs before the call takes effect.
	Before func(Call) error
	// After runs once the call has taken effect or been refused, before the reply is sent.
	After func(Call) error
}

// Credentials ties an access key to an account and, if Role (an ARN) is set, to a role.
type Credentials struct {
	AccessKey string `json:"accessKey"`
	Account   string `json:"account"`
	Role      string `json:"role"`
}

// Cluster is an EKS cluster, the same in every account and region. Empty fields get plausible values.
type Cluster struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// AuthenticationMode is API, API_AND_CONFIG_MAP (the default) or CONFIG_MAP.
	AuthenticationMode   string   `json:"authenticationMode"`
	Status               string   `json:"status"`
	Endpoint             string   `json:"endpoint"`
	CertificateAuthority string   `json:"certificateAuthority"`
	ServiceCIDR          string   `json:"serviceCIDR"`
	VPCID                string   `json:"vpcID"`
	SecurityGroupID      string   `json:"securityGroupID"`
	SubnetIDs            []string `json:"subnetIDs"`
}
