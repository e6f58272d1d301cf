package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// The names of the kind Guardrail.
const (
	KindGuardrail    = "Guardrail"
	PluralGuardrails = "guardrails"
)

// IsGuardrail reports whether a CRD is that of the built-in kind Guardrail.
func IsGuardrail(crd metav1.Object) bool {
	return crd.GetAnnotations()[annotationBuiltin] == KindGuardrail
}

// Guardrail returns the CRD of the kind Guardrail. It is not among Support, because it must never be applied over
// a user's kind of the same name.
func Guardrail() *apiextensionsv1.CustomResourceDefinition {
	root := props{
		Type: "object", Required: []string{"spec"},
		Description: "Sets limits that the objects it matches cannot override. Every Guardrail that matches applies, and the strictest wins.",
		Properties:  map[string]props{"spec": guardrailSpec(), "status": statusOf[v1alpha1.GuardrailStatus]()},
	}
	crd := newCRD(KindGuardrail, PluralGuardrails, nil, root, []column{
		readyColumn,
		{Name: "Matched", Type: "integer", JSONPath: ".status.matched"},
		{Name: "Stopped", Type: "integer", JSONPath: ".status.stopped"},
		{Name: "Protects", Type: "string", JSONPath: ".spec.protectDeletion"},
		{Name: "Approval", Type: "string", JSONPath: ".spec.minimumApproval"},
		ageColumn,
		messageColumn,
	})
	crd.Annotations = map[string]string{annotationBuiltin: KindGuardrail}
	crd.Spec.Scope = apiextensionsv1.ClusterScoped
	// Otherwise "kubectl delete aws --all" would take the Guardrails with what they protect.
	crd.Spec.Names.Categories = nil
	return crd
}

func guardrailSpec() props {
	tags := tagsSchema()
	tags.Description = "Tags for every stack, up to 46. They win over the object's own."
	allow := boundedList(200, nonEmpty(textSchema(256, "", "")), "Up to 200 patterns, such as AWS::RDS::*, of which each resource must match one. Left out, every type is allowed.")
	regions := boundedList(64, textSchema(32, `^[a-z]{2,}(-[a-z]+)+-\d+$`, ""), "The regions in which stacks may be created or changed, up to 64. Left out, every region is allowed.")
	// An empty list could mean all or none.
	allow.MinItems, regions.MinItems = new(int64(1)), new(int64(1))
	celRule := props{Type: "object", Required: []string{"rule"}, Properties: map[string]props{
		"rule":    nonEmpty(textSchema(4096, "", "CEL over spec, object and region that must be true, of up to 4,096 characters.")),
		"message": textSchema(512, "", "What to tell the owner of an object that breaks the rule, in up to 512 characters."),
	}}
	return props{Type: "object", Description: "Which objects the Guardrail matches, and what it demands of them.", Properties: map[string]props{
		"namespaceSelector": namespaceSelectorSchema(),
		"kinds":             boundedList(200, nonEmpty(textSchema(63, "", "")), "The kinds to match, up to 200, such as RDSInstance. Left out, every kind matches."),
		"protectDeletion": {
			Type: "string", Enum: enumOf(string(v1alpha1.ProtectStateful), string(v1alpha1.ProtectAll)),
			Description: "Whose stacks are deleted only after approval, as under the deletionPolicy Approve. Retain stays Retain.",
		},
		"minimumApproval": {
			Type: "string", Enum: enumOf(string(v1alpha1.ApprovalDestructive), string(v1alpha1.ApprovalAlways)),
			Description: "A floor under spec.stack.approval.",
		},
		"isolateNamespaces": flagSchema("An object reads, writes and changes only what its namespace owns, or what that namespace's annotation " +
			v1alpha1.AnnotationAllowARNs + " allows."),
		"regions": regions,
		"tags":    tags,
		"resourceTypes": {Type: "object", Description: "The resource types that templates may hold. A template whose types cannot be known is refused.", Properties: map[string]props{
			"allow": allow,
			"deny":  boundedList(200, nonEmpty(textSchema(256, "", "")), "Up to 200 patterns that no resource may match, whatever allow says."),
		}},
		"rules": boundedList(64, celRule, "Up to 64 checks of each object. One that cannot be evaluated stops the object."),
	}}
}

func namespaceSelectorSchema() props {
	labels := mapOf(textSchema(63, "", ""), "Labels that the namespace must have, up to 64.")
	labels.MaxProperties = new(int64(64))
	requirement := props{Type: "object", Required: []string{"key", "operator"}, Properties: map[string]props{
		"key":      textSchema(317, "", "The label's key."),
		"operator": {Type: "string", Description: "How the label relates to the values.", Enum: enumOf("In", "NotIn", "Exists", "DoesNotExist")},
		"values":   boundedList(256, textSchema(63, "", ""), "Up to 256 values, for In and NotIn."),
	}}
	return props{Type: "object", Description: "The namespaces to match, by their labels. Left out, every namespace matches.", Properties: map[string]props{
		"matchLabels":      labels,
		"matchExpressions": boundedList(64, requirement, "Up to 64 requirements, which must all hold."),
	}}
}
