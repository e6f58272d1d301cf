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

func TestATableTakesOneIndexAnUpdateAndRedefinesNone(t *testing.T) {
	table := func(indexes string) string {
		return `Resources: {Table: {Type: "AWS::DynamoDB::Table", Properties: {BillingMode: PAY_PER_REQUEST, GlobalSecondaryIndexes: [` + indexes + `]}}}`
	}
	w := newWorld(t)
	w.create("table", table("{IndexName: a}"))
	contains(t, history(w.update("table", table("{IndexName: b}"))), "more than one GSI")
	contains(t, history(w.update("table", table("{IndexName: a, KeySchema: [{AttributeName: x}]}"))), "KeySchema or Projection")
	equal(t, w.update("table", table("{IndexName: a}, {IndexName: b}")).Status, "UPDATE_COMPLETE")
}
