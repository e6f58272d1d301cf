package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// +genclient
// +genclient:nonNamespaced
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ModelDefinition defines a kind whose objects each run a CloudFormation stack. Its name is the kind's plural.
type ModelDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   ModelDefinitionSpec   `json:"spec"`
	Status ModelDefinitionStatus `json:"status,omitzero"`
}

// ModelDefinitionSpec is a model. The parts with a format of their own, which docs/models.md describes, stay JSON.
type ModelDefinitionSpec struct {
	Kind        string   `json:"kind"`
	Description string   `json:"description,omitempty"`
	ShortNames  []string `json:"shortNames,omitempty"`
	// Stateful says that the stack holds data, so destructive changes wait for approval.
	Stateful bool `json:"stateful,omitempty"`
	// Fields are the fields of the kind's spec, by name.
	Fields map[string]runtime.RawExtension `json:"fields,omitempty"`
	Rules  []runtime.RawExtension          `json:"rules,omitempty"`
	// Template is CloudFormation in YAML or JSON.
	Template string `json:"template,omitempty"`
	// Parameters and OverrideParameters map names of parameters to the CEL that computes them.
	Parameters         map[string]string `json:"parameters,omitempty"`
	OverrideParameters map[string]string `json:"overrideParameters,omitempty"`
	// OutputAliases lists other names under which an override template may give each output.
	OutputAliases map[string][]string   `json:"outputAliases,omitempty"`
	Publish       *runtime.RawExtension `json:"publish,omitempty"`
	// KeepOnDelete names the resources that outlive the stack, although an edit can remove them.
	KeepOnDelete *runtime.RawExtension `json:"keepOnDelete,omitempty"`
	// Driver names Go code in the operator that the kind needs beyond its stack.
	Driver string `json:"driver,omitempty"`
	// Passthrough marks a kind whose objects bring their own template.
	Passthrough bool `json:"passthrough,omitempty"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// ModelDefinitionList is a list of ModelDefinition objects.
type ModelDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ModelDefinition `json:"items"`
}

// +genclient
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// CloudFormationTemplate is a template that other objects name in spec.cloudFormationTemplateName.
type CloudFormationTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Data   CloudFormationTemplateData   `json:"data"`
	Status CloudFormationTemplateStatus `json:"status,omitzero"`
}

// CloudFormationTemplateData is the content of a CloudFormationTemplate.
type CloudFormationTemplateData struct {
	// Key is the template's file name in the operator's bucket.
	Key string `json:"key,omitempty"`
	// Template is CloudFormation in YAML or JSON.
	Template string `json:"template"`
}

// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object

// CloudFormationTemplateList is a list of CloudFormationTemplate objects.
type CloudFormationTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []CloudFormationTemplate `json:"items"`
}

func init() {
	schemeBuilder.Register(func(scheme *runtime.Scheme) error {
		scheme.AddKnownTypes(SchemeGroupVersion,
			&ModelDefinition{}, &ModelDefinitionList{}, &CloudFormationTemplate{}, &CloudFormationTemplateList{})
		return nil
	})
}
