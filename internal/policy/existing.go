package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// moveFrom judges spec.stack.adoptFrom. Within one namespace and kind it gives no more than taking the old name does.
func (e Effective) moveFrom(key object.Key) *stack.Move {
	own := e.Identity
	move := &stack.Move{From: stack.Identity{Cluster: own.Cluster, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}}
	switch {
	case !e.MayTakeFrom(key.Namespace):
		move.Refusal = fmt.Sprintf("This namespace may not take stacks from %s. An administrator can allow it with: %s",
			key.Namespace, e.addToAnnotation(v1alpha1.AnnotationAdoptFrom, e.namespace.AdoptFrom, key.Namespace))
	case key.Kind != own.Kind && !e.AdoptionAllowed:
		move.Refusal = fmt.Sprintf("Taking the stack of another kind is not allowed in this namespace. "+
			"An administrator can allow it with: kubectl annotate namespace %s %s=true", own.Namespace, v1alpha1.AnnotationAllowAdoption)
	}
	return move
}

// MayTakeFrom reports whether stacks may move to the object's namespace from that one.
func (e Effective) MayTakeFrom(namespace string) bool {
	return namespace == e.Identity.Namespace || object.Matches(e.namespace.AdoptFrom, namespace)
}

// CheckImport refuses a resource that the object may not take. anyTemplate is true for a kind that an administrator
// has written, or whose users write their own templates.
func (e Effective) CheckImport(resource stack.Import, anyTemplate bool) error {
	var err error
	switch parts := strings.FieldsFunc(resource.ID, func(r rune) bool { return strings.ContainsRune(":/|", r) }); {
	case resource.Type == "AWS::EKS::PodIdentityAssociation" && !anyTemplate:
		err = fmt.Errorf("%s needs its IAM role, which only a Stack or a kind of your own may import. Remove it from spec.stack.import", resource.LogicalID)
	case strings.Contains(resource.ID, "://") && (strings.ContainsAny(resource.ID, "?#%") || slices.Contains(parts, "..")):
		err = fmt.Errorf("%q could pass for another resource. Give its URL as AWS shows it", resource.ID)
	case strings.HasPrefix(resource.Type, "AWS::IAM::") && !anyTemplate:
		err = fmt.Errorf("%s is an IAM resource, which only a Stack or a kind of your own may import. Remove it from spec.stack.import", resource.LogicalID)
	case slices.ContainsFunc(parts, channelName.MatchString), e.flags.TopicARN != "" && strings.HasPrefix(resource.ID+":", e.flags.TopicARN+":"):
		err = fmt.Errorf("%q carries the stack events of an operator, and cannot be imported. Remove it from spec.stack.import", resource.ID)
	case !e.MayImport(resource.ID):
		err = fmt.Errorf("this namespace may not import %q. An administrator can allow it with: %s",
			resource.ID, e.addToAnnotation(v1alpha1.AnnotationAllowImport, e.namespace.AllowImport, resource.ID))
	default:
		return nil
	}
	return &stack.Problem{Reason: v1alpha1.ReasonImportNotAllowed, Stalled: true, Message: err.Error()}
}

// MayImport reports whether the namespace's allow-import lists an identifier.
func (e Effective) MayImport(id string) bool { return object.Matches(e.namespace.AllowImport, id) }

// CheckSnapshot refuses a snapshot that is not the namespace's. One that does not exist has no tags and reads the
// same, so that nobody learns what other teams have.
func (e Effective) CheckSnapshot(path, id string, tags map[string]string) error {
	if owner := stack.OwnerOf(tags); owner.Cluster == e.Identity.Cluster && owner.Namespace == e.Identity.Namespace {
		return nil
	}
	return &stack.Problem{Reason: v1alpha1.ReasonImportNotAllowed, Stalled: true, Message: fmt.Sprintf(
		"spec.%s is %q, which does not exist or lacks the tags %s=%s and %s=%s. If it has just been made, run: %s. An administrator can allow another's with: %s",
		path, id, stack.TagCluster, e.Identity.Cluster, stack.TagNamespace, e.Identity.Namespace, stack.RetryCommand(e.Identity),
		e.addToAnnotation(v1alpha1.AnnotationAllowImport, e.namespace.AllowImport, id))}
}

// addToAnnotation returns the command that adds one value to a list on the namespace. The value is a tenant's, so it
// must neither leave its quotes nor pass for a pattern.
func (e Effective) addToAnnotation(key, list, value string) string {
	if strings.ContainsAny(value, "*,'\" ") {
		value = "PATTERN"
	}
	list = strings.Join(append(object.Patterns(list), value), ",")
	return fmt.Sprintf("kubectl annotate --overwrite namespace %s '%s=%s'", e.Identity.Namespace, key, list)
}
