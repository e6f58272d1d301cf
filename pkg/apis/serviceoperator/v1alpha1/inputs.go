package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// SecretVersion tells a change of a Secret's value from a change of anything else in the Secret.
type SecretVersion struct {
	ResourceVersion string `json:"resourceVersion" doc:"The Secret's version when the value was first seen."`
	Check           string `json:"check" doc:"Shows whether the value is still that one, but only to those who know the Secret's UID."`
}

// Steps holds the values of the fields that a model's step rules read, by name. An empty map says that none is set.
type Steps struct {
	Applied       map[string]runtime.RawExtension `json:"applied,omitzero" doc:"The values that the stack runs."`
	AppliedInputs string                          `json:"appliedInputs,omitempty" doc:"Hash of the inputs that those values belong to."`
	Sent          map[string]runtime.RawExtension `json:"sent,omitzero" doc:"The values that were last sent, until they are applied."`
	SentInputs    string                          `json:"sentInputs,omitempty" doc:"Hash of the inputs that those values belong to."`
}
