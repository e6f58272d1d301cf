package sandbox_test

import "testing"

func TestAProtectedLoadBalancerIsNotDeleted(t *testing.T) {
	const body = `
Parameters: {Protected: {Type: String}}
Resources:
  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties: {LoadBalancerAttributes: [{Key: deletion_protection.enabled, Value: !Ref Protected}]}
`
	w := newWorld(t)
	for protected, want := range map[string]string{"true": "DELETE_FAILED", "false": "DELETE_COMPLETE"} {
		id := w.create("protected-"+protected, body, "Protected", protected).ID
		equal(t, w.delete(id).Status, want)
	}
}
