package resource

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// setOutputs puts outputs into status if the object has room for them. Those that it holds already have.
func setOutputs(obj *object.Object, status *v1alpha1.ObjectStatus, outputs map[string]string) {
	status.Outputs, status.OmittedOutputBytes = outputs, 0
	if len(obj.Spec)+sizeOf(outputs) > object.MaxSize && !maps.Equal(outputs, obj.Status.Outputs) {
		omitOutputs(status)
	}
}

func omitOutputs(status *v1alpha1.ObjectStatus) {
	if len(status.Outputs) > 0 {
		status.Outputs, status.OmittedOutputBytes = nil, int64(sizeOf(status.Outputs))
	}
}

func sizeOf(outputs map[string]string) int {
	encoded, _ := json.Marshal(outputs)
	return len(encoded)
}

// shrink drops what status can do without, after the API server has found it too large all the same.
func shrink(obj *object.Object, status *v1alpha1.ObjectStatus) {
	omitOutputs(status)
	if status.Plan != nil {
		for i := range status.Plan.Changes {
			status.Plan.Changes[i].Properties = nil
		}
	}
	if obj.Deleting() {
		// These take more room than the attempt needs, so a deletion always gets its record.
		status.Conditions, status.Plan, status.Drift, status.ResourceStatusReason = nil, nil, nil, ""
	}
}

// outputsOmitted is what keeps an object from being Ready while status lacks its outputs.
func outputsOmitted(obj *object.Object, status *v1alpha1.ObjectStatus) stack.Decision {
	return (&stack.Problem{Reason: v1alpha1.ReasonObjectTooLarge, Stalled: true, Message: fmt.Sprintf(
		"The stack's outputs take %d bytes and the spec %d, and an object with its annotations may take %d. The stack works, but its outputs are "+
			"not in status and are not published. Remove some outputs, or move the template into a CloudFormationTemplate.",
		status.OmittedOutputBytes, len(obj.Spec), object.MaxSize)}).Decision()
}
