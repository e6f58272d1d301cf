// Package model compiles a model file into a kind: its CRD, and the template and parameters for each object.
package model

import (
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

var errPending = errors.New("the model compiler is not complete")

// DriverNodeGroup is the name of the one driver.
const DriverNodeGroup = "nodeGroup"

// Model is a compiled model. It is immutable and safe for concurrent use.
type Model struct {
	Kind, Plural, Description, Driver string
	ShortNames                        []string
	Stateful                          bool
	// Passthrough marks the kind Stack, which has no template of its own.
	Passthrough bool
	// Spec is the root of the field tree: an Object with the model's own fields and top-level rules.
	Spec *Field
	// DeclaredOutputs are the template's outputs, sorted by name.
	DeclaredOutputs []Output
	Publish         Publish
}

// Output is an output of a model's template.
type Output struct {
	Name        string // in status.outputs
	LogicalID   string
	Description string
	Conditional bool
	Aliases     []string
}

// Publish is what a model publishes unless an object says otherwise. A nil entry is not published.
type Publish struct {
	ConfigMap, Secret *PublishData
	Service           *PublishService
}

// PublishData describes a ConfigMap or Secret.
type PublishData struct {
	AllOutputs     bool
	Keys, Literals map[string]string
}

// PublishService lists, best first, where a Service's host and port come from.
type PublishService struct{ Host, Port []string }

// Load compiles a ModelDefinition in YAML or JSON, and checks its CRD as an API server would.
// The error joins one *template.Error for each mistake.
func Load(filename string, data []byte) (*Model, error) { return nil, errPending }

// LoadTrusted is Load without the slow checks, for models that tests have already put through Load.
func LoadTrusted(filename string, data []byte) (*Model, error) { return nil, errPending }

// CRD returns a new copy of the kind's CustomResourceDefinition.
func (m *Model) CRD() *apiextensionsv1.CustomResourceDefinition { return nil }

// SupportCRDs returns the CRDs of ModelDefinition and CloudFormationTemplate.
func SupportCRDs() []*apiextensionsv1.CustomResourceDefinition { return nil }

// Template returns the render with no spec; Root.YAML prints it. It is nil for a Passthrough model.
func (m *Model) Template() (*template.Template, error) { return nil, errPending }

// LeastSpec returns a spec with only the required fields; required secrets come from stack.valuesFrom.
func (m *Model) LeastSpec() map[string]any { return nil }

// ExampleSpec returns LeastSpec with every field that has an example.
func (m *Model) ExampleSpec() map[string]any { return nil }

// Sample returns the field's example or default, or else a value made to fit its constraints.
func (f *Field) Sample() any { return nil }

// References returns the spec's ref fields as outputRefs.
func (m *Model) References(spec map[string]any) ([]v1alpha1.ValueFrom, error) { return nil, errPending }

// Field returns the field that a path such as buckets[0].name leads to, or nil.
func (m *Model) Field(path string) *Field { return nil }

// Value is a resolved valuesFrom entry or, with Ref, a resolved reference.
type Value struct {
	Path, Text  string
	Secret, Ref bool
}

// Values is a spec with its defaults and outside values filled in.
type Values struct{}

// Merge fills in and validates a spec. Every entry of References needs its Value.
func (m *Model) Merge(spec map[string]any, values []Value) (*Values, error) { return nil, errPending }

// Text returns a scalar as text and a list comma-joined; "" when unset.
func (v *Values) Text(path string) string { return "" }

// With returns a copy with the driver's values at those paths.
func (v *Values) With(filled map[string]string) (*Values, error) { return nil, errPending }

// Fingerprint hashes the user's values that feed the render.
func (v *Values) Fingerprint() string { return "" }

// Input is what a render depends on.
type Input struct {
	Name, Namespace, ClusterName string
	Values                       *Values
	Override                     string
}

// Rendered is what CloudFormation is sent.
type Rendered struct {
	Body, URL        string
	Parameters       map[string]string
	SecretParameters []string
	Capabilities     []string
}

// Render returns the template and parameters for one object.
func (m *Model) Render(in Input) (*Rendered, error) { return nil, errPending }

// Parameter returns the parameter name of the field at path, or "".
func (m *Model) Parameter(path string) string { return "" }

// Outputs turns a stack's outputs into status.outputs.
func (m *Model) Outputs(stack map[string]string) map[string]string { return nil }

// Publication is a ConfigMap, Secret or Service to keep.
type Publication struct {
	Kind, Name string
	Data       map[string]string
	Host       string
	Port       int32
}

// Publications returns what an object publishes.
func (m *Model) Publications(name, region string, outputs map[string]string, user *v1alpha1.Publish) ([]Publication, error) {
	return nil, errPending
}

// CheckGrowth lists every way in which next breaks objects of old.
func CheckGrowth(old, next *Model) error { return errPending }
