package e2e

import (
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestTheExampleLoadBalancerAsksBeforeItEmptiesItsTargetGroup(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	balancer := w.ApplyFile("examples/loadbalancer.yaml")[0]
	balancer.WaitReady()
	balancer.Patch("spec: {targetGroup: {port: 9090}}")
	plan, _ := waitForPlan(balancer)
	wantChange(t, plan, "TargetGroup", "Modify", "True", "Port")
	wantOperations(t, w, "CreateStack")
}
