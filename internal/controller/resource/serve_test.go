package resource

import (
	"context"
	"testing"

	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

type harmReporter struct{ driver.Default }

func (harmReporter) Serve(context.Context, driver.Served) driver.Report {
	return driver.Report{CancelCause: "a node has not joined"}
}

func TestFindingAnUpdateHarmfulUsesUpAnEarlierRetry(t *testing.T) {
	f := builtIn(t, "SQSQueue", "")
	f.runUntil(v1alpha1.ReasonApplied)
	f.edit("delaySeconds: 2")
	f.runUntil(v1alpha1.ReasonUpdating)
	f.retry("early")
	in := f.request()
	in.driver = harmReporter{}
	if status := f.serve(f.ctx, in, in.initialTarget(), desired{}).status; cancelledBy(status) == "" || in.retryPending(status) {
		t.Errorf("got %+v", status)
	}
}
