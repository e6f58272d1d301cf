package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/cli/screen"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// RetryOptions names the resources that a stuck stack may pass over.
type RetryOptions struct {
	// Skip is for a failed rollback and Retain for a failed delete.
	Skip, Retain []string
}

// maxLogicalID has room for two IDs and a dot.
const maxLogicalID = 2*255 + 1

// logicalID also takes the form NestedStack.Resource.
var logicalID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)

// Retry asks the operator to try again now.
func (c *Connection) Retry(ctx context.Context, out *screen.Screen, ref Reference, o RetryOptions) error {
	if len(o.Skip) > 0 && len(o.Retain) > 0 {
		return errors.New("--skip-resources is for a failed rollback and --retain-resources for a failed delete; give one of them")
	}
	for _, id := range slices.Concat(o.Skip, o.Retain) {
		if len(id) > maxLogicalID || !logicalID.MatchString(id) {
			return fmt.Errorf("%q is not a logical ID; those are in the RESOURCE column of status", id)
		}
	}
	return c.annotate(ctx, out, ref, func(s *subject, obj *object.Object) (AnnotateResult, error) {
		if err := s.checkRetry(obj, o); err != nil {
			return AnnotateResult{}, err
		}
		result := AnnotateResult{
			Annotations: map[string]*string{v1alpha1.AnnotationRetry: newToken()},
			Message:     fmt.Sprintf("Asked for a retry of %s.%s", s, retryEffect(obj, o)),
		}
		for key, ids := range map[string][]string{v1alpha1.AnnotationSkipResources: o.Skip, v1alpha1.AnnotationRetainResources: o.Retain} {
			if len(ids) > 0 {
				result.Annotations[key] = new(strings.Join(ids, ","))
			} else if obj.Annotations[key] != "" {
				// The operator would apply a list that is left from an earlier failure to this one.
				result.Annotations[key] = nil
				result.Message += fmt.Sprintf(" Removed the earlier annotation %s.", key)
			}
		}
		return result, nil
	})
}

func (s *subject) checkRetry(obj *object.Object, o RetryOptions) error {
	status := stack.Status(obj.Status.ResourceStatus)
	actual := "has no stack"
	if status != "" {
		actual = "is " + string(status)
	}
	switch {
	case obj.Options.Suspend:
		return stateError("%s is suspended, so nothing would be tried. Set spec.stack.suspend to false first", s)
	case waitingPlan(obj) != nil:
		return stateError("%s has not failed: plan %s waits for approval. Read it with: %s", s, obj.Status.Plan.ID, s.command("plan"))
	case len(o.Skip) > 0 && obj.Deleting():
		return stateError("%s is being deleted, so it has no rollback to continue. For a failed delete, use --retain-resources", s)
	case len(o.Skip) > 0 && status != stack.UpdateRollbackFailed:
		return stateError("--skip-resources needs a stack that is %s, and %s %s", stack.UpdateRollbackFailed, s, actual)
	case len(o.Retain) > 0 && status != stack.DeleteFailed:
		return stateError("--retain-resources needs a stack that is %s, and %s %s", stack.DeleteFailed, s, actual)
	}
	return nil
}

func retryEffect(obj *object.Object, o RetryOptions) string {
	switch state, reason, _ := stateOf(obj); {
	case len(obj.Status.ViolatedGuardrails) > 0 && !needsEdit(reason):
		return " It also violates a Guardrail, so nothing happens until that is resolved."
	case len(o.Skip) > 0:
		return " The rollback passes over " + strings.Join(o.Skip, ", ") + ", which may then differ from the template."
	case len(o.Retain) > 0:
		return " The delete leaves " + strings.Join(o.Retain, ", ") + " in AWS."
	case lostAfterMove(obj):
		return " No stack is created while spec.stack.adoptFrom is set."
	case reason == v1alpha1.ReasonStackLost:
		return " The stack is created again, empty."
	case reason == v1alpha1.ReasonCancelled:
		return " The cancelled update is sent again."
	case needsEdit(reason):
		return " It is " + reason + ", which only an edit ends."
	case obj.Observes:
		return " The observed stack is read again."
	case state == StateReady:
		return " It is Ready, so this only applies an outdated template and repeats a drift check, where there is one."
	case stack.Status(obj.Status.ResourceStatus) == stack.DeleteInProgress && obj.Status.Applied != nil && !obj.Deleting():
		return " The stack is being deleted. If the object then reports StackLost, run retry again to create it, empty."
	case stack.Status(obj.Status.ResourceStatus).InProgress():
		return " The stack is busy; the request counts once it is at rest."
	}
	return ""
}

func retryPending(obj *object.Object) bool {
	value := obj.Annotations[v1alpha1.AnnotationRetry]
	return value != "" && value != obj.Status.HandledRetry
}
