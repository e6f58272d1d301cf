package v1alpha1

// StackOptions is spec.stack, the same on every kind.
type StackOptions struct {
	// Name is the stack's name. It is immutable; the default is derived from the object's identity.
	Name string `json:"name,omitempty"`
	// Region is immutable; the default is the namespace's, then the operator's.
	Region string `json:"region,omitempty"`
	// Tags go on the stack, which passes them on to its resources.
	Tags           map[string]string `json:"tags,omitempty"`
	DeletionPolicy DeletionPolicy    `json:"deletionPolicy,omitempty"`
	Approval       ApprovalPolicy    `json:"approval,omitempty"`
	Drift          DriftPolicy       `json:"drift,omitempty"`
	// Timeout, such as 30m, cancels an update or fails a create that runs longer.
	Timeout string `json:"timeout,omitempty"`
	// Suspend stops every change to the stack, deletion included.
	Suspend bool `json:"suspend,omitempty"`
	// Adopt takes over a stack that nobody owns, or creates it if there is none.
	Adopt bool `json:"adopt,omitempty"`
	// AdoptFromCluster, with Adopt, also takes the stack from that cluster's operator.
	AdoptFromCluster string `json:"adoptFromCluster,omitempty"`
	// AdoptFrom, with Adopt, takes the stack of that object once it is gone, and creates none.
	AdoptFrom *ObjectRef `json:"adoptFrom,omitempty"`
	// Import brings resources that belong to no stack into this one.
	Import []ResourceImport `json:"import,omitempty"`
	// DependsOn names objects that must be Ready before the stack is first created, and that are deleted after it.
	DependsOn  []Dependency `json:"dependsOn,omitempty"`
	ValuesFrom []ValueFrom  `json:"valuesFrom,omitempty"`
	Publish    *Publish     `json:"publish,omitempty"`
}

// ObjectRef names another object. Each part that is empty is the referring object's own.
type ObjectRef struct {
	Kind      string `json:"kind,omitempty" doc:"The object's kind."`
	Namespace string `json:"namespace,omitempty" doc:"Its namespace."`
	Name      string `json:"name,omitempty" doc:"Its name."`
}

// Dependency names another object of the namespace.
type Dependency struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// ResourceImport says which existing resource a resource of the template is.
type ResourceImport struct {
	// Resource is the logical ID.
	Resource string `json:"resource"`
	// ID is the resource's primary identifier, its parts joined by |.
	ID string `json:"id"`
}

// DeletionPolicy says what deleting an object does to its stack.
type DeletionPolicy string

// The deletion policies. The default is Delete.
const (
	DeletionDelete DeletionPolicy = "Delete"
	DeletionRetain DeletionPolicy = "Retain"
	// DeletionApprove deletes the stack once a person has approved the plan of its deletion.
	DeletionApprove DeletionPolicy = "Approve"
)

// ApprovalPolicy says which updates wait for a person.
type ApprovalPolicy string

// The approval policies. The default is Destructive on stateful kinds and Never on the others.
const (
	ApprovalNever       ApprovalPolicy = "Never"
	ApprovalDestructive ApprovalPolicy = "Destructive"
	ApprovalAlways      ApprovalPolicy = "Always"
)

// DriftPolicy says what to do about changes made outside CloudFormation.
type DriftPolicy string

// The drift policies. The default is Ignore.
const (
	DriftIgnore DriftPolicy = "Ignore"
	DriftDetect DriftPolicy = "Detect"
	DriftRepair DriftPolicy = "Repair"
)

// ValueFrom fills one field of the spec from one source.
type ValueFrom struct {
	// TargetPath is the field's dotted path under spec.
	TargetPath      string     `json:"targetPath"`
	OutputRef       *OutputRef `json:"outputRef,omitempty"`
	ConfigMapKeyRef *KeyRef    `json:"configMapKeyRef,omitempty"`
	SecretKeyRef    *KeyRef    `json:"secretKeyRef,omitempty"`
	// Format is text around the value, which takes the place of {}.
	Format string `json:"format,omitempty"`
	// AllowExposure lets a Stack's template use a secret in Outputs or Metadata.
	AllowExposure bool `json:"allowExposure,omitempty"`
}

// OutputRef names an output of another object.
type OutputRef struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Output string `json:"output"`
	// Namespace is empty for the object's own. In another, the source needs the annotation share-with.
	Namespace string `json:"namespace,omitempty"`
}

// KeyRef names a key of a ConfigMap or Secret.
type KeyRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	// Generate creates a Secret with a random value, if it is missing and there is no stack yet.
	Generate bool `json:"generate,omitempty"`
}

// Publish says where outputs go. Each entry replaces the model's entry of that type.
type Publish struct {
	// Disabled publishes nothing.
	Disabled  bool            `json:"disabled,omitempty"`
	ConfigMap *PublishData    `json:"configMap,omitempty"`
	Secret    *PublishData    `json:"secret,omitempty"`
	Service   *PublishService `json:"service,omitempty"`
}

// PublishData describes a ConfigMap or Secret of outputs.
type PublishData struct {
	// Disabled leaves out this entry alone.
	Disabled bool `json:"disabled,omitempty"`
	// Name defaults to the object's, with dots turned into hyphens.
	Name string `json:"name,omitempty"`
	// Keys maps each key to the output that fills it. With no keys, every output is published.
	Keys map[string]string `json:"keys,omitempty"`
	// Literals are published as they are.
	Literals map[string]string `json:"literals,omitempty"`
}

// PublishService describes an ExternalName Service.
type PublishService struct {
	// Disabled leaves out this entry alone.
	Disabled bool `json:"disabled,omitempty"`
	// Name defaults to the object's, with dots turned into hyphens.
	Name string `json:"name,omitempty"`
	// Host is the output that holds the external name. The default is the model's.
	Host string `json:"host,omitempty"`
	// Port is the output that holds the port, or a number in quotes. The default is the model's.
	Port string `json:"port,omitempty"`
}
