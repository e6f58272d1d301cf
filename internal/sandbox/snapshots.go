package sandbox

import "time"

// Call is one request to an AWS API.
type Call struct {
	Time time.Time `json:"time"`
	// Service is cloudformation, sns, sqs, sts, s3, eks, ssm or autoscaling.
	Service string `json:"service"`
	Action  string `json:"action"`
	Account string `json:"account"`
	Region  string `json:"region"`
	// Role is the ARN of the caller's role, or empty for an account's own identity.
	Role string `json:"role,omitempty"`
	// Stack is the stack's name, even if the call gave its ID. It is empty in a listing.
	Stack string `json:"stack,omitempty"`
	// Target is whatever else the call is about: a role, topic, queue, group, cluster, parameter,
	// change set, or bucket/key.
	Target string `json:"target,omitempty"`
	// Token is the ClientRequestToken.
	Token string `json:"token,omitempty"`
	// Mutating is true for actions that can change something, whether or not this call did.
	Mutating bool `json:"mutating,omitempty"`
	// Error is the error code, or empty on success; Message is the error's text.
	Error   string `json:"error,omitempty"`
	Message string `json:"message,omitempty"`
	// ReplyLost is true if the connection was dropped instead of answered.
	ReplyLost bool `json:"replyLost,omitempty"`
}

// Stack is a copy of a stack's true state, with nothing masked and no lag.
type Stack struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Account string `json:"account"`
	Region  string `json:"region"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`

	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
	// RestedAt is when the stack last came to rest. It is zero while an operation runs.
	RestedAt time.Time `json:"restedAt,omitzero"`

	Template         string            `json:"template"`
	TemplateURL      string            `json:"templateURL,omitempty"`
	Parameters       map[string]string `json:"parameters"`
	Tags             map[string]string `json:"tags"`
	Outputs          map[string]string `json:"outputs"`
	Capabilities     []string          `json:"capabilities,omitempty"`
	NotificationARNs []string          `json:"notificationARNs,omitempty"`
	RoleARN          string            `json:"roleARN,omitempty"`

	// Resources holds what exists now, by logical ID.
	Resources  map[string]Resource `json:"resources"`
	ChangeSets []ChangeSet         `json:"changeSets,omitempty"`
	// Events is oldest first.
	Events []Event `json:"events"`
}

// Resource is one resource of a stack.
type Resource struct {
	Type       string `json:"type"`
	PhysicalID string `json:"physicalID"`
	Status     string `json:"status"`
	// Properties are the template's, evaluated. As in CloudFormation, every scalar is a string.
	Properties map[string]any `json:"properties"`
	// Drifted is true while Drift or Vanish has made the real resource differ from Properties.
	Drifted bool `json:"drifted,omitempty"`
}

// ChangeSet is a change set that has not been deleted.
type ChangeSet struct {
	ID              string   `json:"id"`
	Name            string   `json:"name"`
	Status          string   `json:"status"`
	ExecutionStatus string   `json:"executionStatus"`
	Reason          string   `json:"reason,omitempty"`
	RevertDrift     bool     `json:"revertDrift,omitempty"`
	Changes         []Change `json:"changes"`
}

// Change is what a change set would do to one resource.
type Change struct {
	LogicalID string `json:"logicalID"`
	Type      string `json:"type"`
	// Action is Add, Modify or Remove; Replacement is True, Conditional or False for a Modify.
	Action      string `json:"action"`
	Replacement string `json:"replacement,omitempty"`
}

// Event is a stack event. A stack-level one has the stack's ID as its PhysicalID.
type Event struct {
	Time       time.Time `json:"time"`
	LogicalID  string    `json:"logicalID"`
	PhysicalID string    `json:"physicalID,omitempty"`
	Type       string    `json:"type"`
	Status     string    `json:"status"`
	Reason     string    `json:"reason,omitempty"`
	Token      string    `json:"token,omitempty"`
}

// Removal records that a resource which had been created left its stack.
type Removal struct {
	Time       time.Time `json:"time"`
	StackID    string    `json:"stackID"`
	Stack      string    `json:"stack"`
	LogicalID  string    `json:"logicalID"`
	Type       string    `json:"type"`
	PhysicalID string    `json:"physicalID"`
	// Replaced is true if a new resource took its logical ID.
	Replaced bool `json:"replaced,omitempty"`
	// RolledBack is true if the operation that removed it had also created it.
	RolledBack bool `json:"rolledBack,omitempty"`
	// Retained is true if it was left behind rather than destroyed; Snapshot if a copy was kept.
	Retained bool `json:"retained,omitempty"`
	Snapshot bool `json:"snapshot,omitempty"`
	// Action and Token identify the call; ChangeSet and ChangeSetID are set for ExecuteChangeSet.
	Action      string `json:"action"`
	Token       string `json:"token,omitempty"`
	ChangeSet   string `json:"changeSet,omitempty"`
	ChangeSetID string `json:"changeSetID,omitempty"`
}

// Group is an Auto Scaling group.
type Group struct {
	Name            string `json:"name"`
	Account         string `json:"account"`
	Region          string `json:"region"`
	MinSize         int    `json:"minSize"`
	MaxSize         int    `json:"maxSize"`
	DesiredCapacity int    `json:"desiredCapacity"`
}

// Queue is an SQS queue.
type Queue struct {
	Name       string            `json:"name"`
	ARN        string            `json:"arn"`
	URL        string            `json:"url"`
	Attributes map[string]string `json:"attributes"`
	// Messages holds the bodies that have not been deleted, those in flight included.
	Messages []string `json:"messages"`
}

// Topic is an SNS topic.
type Topic struct {
	ARN string `json:"arn"`
	// Endpoints has one entry for each subscription.
	Endpoints []string `json:"endpoints"`
}

// Object is an S3 object.
type Object struct {
	Bucket string `json:"bucket"`
	Key    string `json:"key"`
	Body   string `json:"body"`
	// ACL and Encryption are the x-amz-acl and x-amz-server-side-encryption headers of its upload.
	ACL        string `json:"acl,omitempty"`
	Encryption string `json:"encryption,omitempty"`
}
