package crd

import (
	"strconv"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	// CloudFormation takes 50 tags, and the operator needs four.
	maxTags       = 46
	maxValuesFrom = 100
	maxPublished  = 200
	maxImports    = 200
	maxDependsOn  = 50

	tagPattern        = `^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`
	objectNamePattern = `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	kindPattern       = `^[A-Za-z][A-Za-z0-9]*$`
	timeoutPattern    = `^(\d{1,3}h)?(\d{1,4}m)?(\d{1,5}s)?$`
	dataKeyPattern    = `^[-._a-zA-Z0-9]{1,253}$`
)

// reservedSchemas returns the fields that every kind's spec has.
func reservedSchemas(m *model.Model) map[string]props {
	templateName := "A CloudFormationTemplate to run instead of the kind's own template."
	if m.Passthrough {
		templateName = "The CloudFormationTemplate to run."
	}
	return map[string]props{
		model.FieldStack:             stackSchema(m),
		model.FieldTemplateName:      textSchema(253, "^$|"+objectNamePattern, templateName),
		model.FieldTemplateNamespace: textSchema(63, "^$|"+objectNamePattern, "The namespace of that CloudFormationTemplate: the operator's --default-namespace or the object's own. Left out, they are tried in that order."),
		model.FieldRollbackCount:     {Type: "integer", Description: "Ignored; accepted for manifests written for aws-service-operator."},
	}
}

func defaultApproval(m *model.Model) v1alpha1.ApprovalPolicy {
	if m.Stateful {
		return v1alpha1.ApprovalDestructive
	}
	return v1alpha1.ApprovalNever
}

func stackDefaults(m *model.Model) map[string]any {
	return map[string]any{
		"deletionPolicy": string(v1alpha1.DeletionDelete), "approval": string(defaultApproval(m)), "drift": string(v1alpha1.DriftIgnore),
	}
}

// stackSchema describes v1alpha1.StackOptions.
func stackSchema(m *model.Model) props {
	return props{
		Type: "object", Description: "How the operator runs the object's stack.", Default: rawJSON(stackDefaults(m)),
		Properties: map[string]props{
			"name":   textSchema(128, `^$|^[a-zA-Z][-a-zA-Z0-9]*$`, "The stack's name. Immutable. By default it is made from the cluster, kind, namespace and name."),
			"region": textSchema(32, `^$|^[a-z]{2,}(-[a-z]+)+-\d+$`, "The stack's region. Immutable. The default is the namespace's, then the operator's."),
			"tags":   tagsSchema(),
			"deletionPolicy": choiceSchema("Delete removes the stack with the object. Retain leaves the stack and all in it. Approve removes it once the plan of that is approved.",
				v1alpha1.DeletionDelete, v1alpha1.DeletionDelete, v1alpha1.DeletionRetain, v1alpha1.DeletionApprove),
			"approval": choiceSchema("Which updates wait for the approve annotation. Destructive means those that may remove or replace a resource.",
				defaultApproval(m), v1alpha1.ApprovalNever, v1alpha1.ApprovalDestructive, v1alpha1.ApprovalAlways),
			"drift": choiceSchema("What to do about changes made outside CloudFormation.",
				v1alpha1.DriftIgnore, v1alpha1.DriftIgnore, v1alpha1.DriftDetect, v1alpha1.DriftRepair),
			"timeout":          textSchema(16, timeoutPattern, "How long a create or update may run, such as 30m or 1h30m. An update is then cancelled; a create fails, after a whole number of minutes."),
			"suspend":          flagSchema("Stops every change to the stack, deletion included."),
			"adopt":            flagSchema("Takes over the stack if nobody owns it, and creates it if there is none."),
			"adoptFromCluster": textSchema(256, tagPattern, "With adopt, also takes the stack from the operator of the cluster with this name."),
			"adoptFrom":        adoptFromSchema(),
			"import":           importSchema(),
			"dependsOn":        dependsOnSchema(),
			"valuesFrom":       valuesFromSchema(m),
			"publish":          publishSchema(),
		},
		XValidations: []rule{{
			Rule: "self.?adoptFromCluster.orValue('') == '' || self.?adopt.orValue(false)", FieldPath: ".adoptFromCluster",
			Message: "adoptFromCluster needs adopt: true",
		}, {
			Rule: "!has(self.adoptFrom) || self.?adopt.orValue(false)", FieldPath: ".adoptFrom", Message: "adoptFrom needs adopt: true",
		}, {
			Rule: "!has(self.adoptFrom) || self.?adoptFromCluster.orValue('') == ''", FieldPath: ".adoptFrom",
			Message: "adoptFrom names an object of this cluster; with adoptFromCluster, give the stack's name in name instead",
		}},
	}
}

func adoptFromSchema() props {
	return props{
		Type: "object", MinProperties: new(int64(1)),
		Description: "With adopt, takes the stack of that object once it is gone, and creates none. Each part defaults to this object's own.",
		Properties: map[string]props{
			"kind":      textSchema(63, kindPattern, "The object's kind."),
			"namespace": textSchema(63, objectNamePattern, "The object's namespace."),
			"name":      textSchema(253, objectNamePattern, "The object's name."),
		},
	}
}

func dependsOnSchema() props {
	return boundedList(maxDependsOn, props{Type: "object", Required: []string{"kind", "name"}, Properties: map[string]props{
		"kind": textSchema(63, kindPattern, "The object's kind."),
		"name": textSchema(253, objectNamePattern, "The object's name."),
	}}, "Objects of this namespace that must be Ready before the stack is first created. If they are deleted too, this one goes first.")
}

func importSchema() props {
	list := boundedList(maxImports, props{Type: "object", Required: []string{"id", "resource"}, Properties: map[string]props{
		"resource": textSchema(255, `^[A-Za-z0-9]+$`, "The resource's logical ID in the template."),
		"id":       textSchema(2048, `^[^\p{C}]+$`, "Its primary identifier, such as a bucket's name or a queue's URL. Parts are joined by |."),
	}}, "Resources that exist and belong to no stack, to take in instead of creating them.")
	list.XListType, list.XListMapKeys = new("map"), []string{"resource"}
	return list
}

func tagsSchema() props {
	tags := mapOf(nonEmpty(textSchema(256, tagPattern, "")), "Tags for the stack, which passes them on to its resources.")
	tags.MaxProperties = new(int64(maxTags))
	tags.XValidations = []rule{{
		Rule:    "self.all(k, size(k) >= 1 && size(k) <= 128 && k.matches(" + strconv.Quote(tagPattern) + "))",
		Message: "a tag's key is 1 to 128 letters, digits, spaces and _.:/=+-@",
	}, {
		Rule: "self.all(k, !k.matches('^(?i)(aws:|service-operator[.]aws/)') && !(k in ['ClusterName', 'Namespace', 'ResourceName']))",
		Message: "the tags ClusterName, Namespace and ResourceName, and those that start with aws: or " + v1alpha1.GroupName +
			"/, are reserved",
	}}
	return tags
}

func valuesFromSchema(m *model.Model) props {
	keyRef := func(description string) props {
		return props{Type: "object", Description: description, Required: []string{"key", "name"}, Properties: map[string]props{
			"name": textSchema(253, objectNamePattern, "Its name."),
			"key":  textSchema(253, dataKeyPattern, "The key that holds the value."),
		}}
	}
	entry := props{
		Type: "object", Required: []string{"targetPath"},
		Properties: map[string]props{
			"targetPath": nonEmpty(textSchema(512, "", "The field to fill, as a path under spec such as networking.vpcID or subnets[0].")),
			"outputRef": {Type: "object", Description: "An output of another object.", Required: []string{"kind", "name", "output"}, Properties: map[string]props{
				"kind":      textSchema(63, kindPattern, "The object's kind."),
				"namespace": textSchema(63, objectNamePattern, "The object's namespace, if it is another. The object's annotation "+v1alpha1.AnnotationShareWith+" must list this one."),
				"name":      textSchema(253, objectNamePattern, "The object's name."),
				"output":    nonEmpty(textSchema(255, "", "A key of its status.outputs.")),
			}},
			"format":          textSchema(1024, `^$|\{\}`, "Text around the value, which takes the place of {}. An empty value stays empty."),
			"configMapKeyRef": keyRef("A key of a ConfigMap."),
			"secretKeyRef":    keyRef("A key of a Secret that has the label " + v1alpha1.LabelInput + `: "true". It can only fill a secret field.`),
		},
		XValidations: []rule{{
			Rule:    "[has(self.outputRef), has(self.configMapKeyRef), has(self.secretKeyRef)].exists_one(given, given)",
			Message: "give exactly one of outputRef, configMapKeyRef and secretKeyRef",
		}},
	}
	entry.Properties["secretKeyRef"].Properties["generate"] = flagSchema("Creates the Secret with a random value, if it is missing and there is no stack yet.")
	if m.Passthrough {
		entry.Properties["allowExposure"] = flagSchema("Lets the template use this secret in Outputs or Metadata, where whoever can read the stack sees it.")
	}
	list := boundedList(maxValuesFrom, entry, "Fills fields from other objects. A value from here replaces one in the spec.")
	list.XListType, list.XListMapKeys = new("map"), []string{"targetPath"}
	return list
}

func publishSchema() props {
	const defaultName = "The default is the object's name, with dots turned into hyphens."
	disabled := flagSchema("Leaves out this entry alone.")
	keyed := func(values props, description string) props {
		s := mapOf(values, description)
		s.MaxProperties = new(int64(maxPublished))
		s.XValidations = []rule{{Rule: "self.all(k, k.matches(" + strconv.Quote(dataKeyPattern) + "))", Message: "a key is letters, digits, -, _ and ."}}
		return s
	}
	data := func(description string) props {
		return props{Type: "object", Description: description, Properties: map[string]props{
			"disabled": disabled,
			"name":     textSchema(253, "^$|"+objectNamePattern, "Its name. "+defaultName),
			"keys":     keyed(nonEmpty(textSchema(255, "", "")), "The output that fills each key; region and serviceName work too. With no keys, every output is published."),
			"literals": keyed(textSchema(4096, "", ""), "Keys with fixed values."),
		}}
	}
	return props{Type: "object", Description: "Where the outputs go. Each entry replaces the kind's own of that type.", Properties: map[string]props{
		"disabled":  flagSchema("Publishes nothing."),
		"configMap": data("A ConfigMap of outputs."),
		"secret":    data("A Secret of outputs."),
		"service": {Type: "object", Description: "An ExternalName Service.", Properties: map[string]props{
			"disabled": disabled,
			"name":     textSchema(63, `^$|^[a-z]([-a-z0-9]*[a-z0-9])?$`, "Its name. "+defaultName),
			"host":     textSchema(255, "", "The output that holds the external name. The default is the kind's."),
			"port":     textSchema(255, "", "The output that holds the port, or a number in quotes. The default is the kind's."),
		}},
	}}
}
