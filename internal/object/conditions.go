package object

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// maxMessage keeps a condition readable, and far below the API server's limit.
const maxMessage = 4096

// Conditions edits a list of conditions on behalf of one generation.
type Conditions struct {
	List       *[]metav1.Condition
	Generation int64
	Now        time.Time
}

// Set adds or replaces a condition.
func (c Conditions) Set(kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(c.List, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: stack.Clip(message, maxMessage),
		ObservedGeneration: c.Generation, LastTransitionTime: metav1.NewTime(c.Now.Truncate(time.Second)),
	})
}

// SetIf keeps a condition only while it is true, as kstatus has it for the abnormal ones.
func (c Conditions) SetIf(on bool, kind, reason, message string) {
	if on {
		c.Set(kind, metav1.ConditionTrue, reason, message)
	} else {
		meta.RemoveStatusCondition(c.List, kind)
	}
}

// SetHealth sets Ready, Reconciling and Stalled.
func (c Conditions) SetHealth(d stack.Decision) {
	ready := metav1.ConditionFalse
	if d.Health == stack.Ready {
		ready = metav1.ConditionTrue
	}
	c.Set(v1alpha1.ConditionReady, ready, d.Reason, d.Message)
	c.SetIf(d.Health == stack.Progressing, v1alpha1.ConditionReconciling, d.Reason, d.Message)
	c.SetIf(d.Health == stack.Stalled, v1alpha1.ConditionStalled, d.Reason, d.Message)
}
