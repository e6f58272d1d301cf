package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/test/world"
)

func TestAHundredObjectsBecomeReadyInACrowdedAndThrottledAccount(t *testing.T) {
	t.Parallel()
	// The operator's default of 20 calls a second against an allowance of 5, with everything five times as fast.
	w := world.New(t, world.NoOperator(), world.Args("--aws-rate=100", "--loglevel=info"), world.TimerScale(0.2))
	w.AWS.SeedStacks(sandbox.Scope{}, 1500)
	w.AWS.LimitRate(sandbox.RateLimit{PerSecond: 25, Burst: 5})
	// A busy machine may never reach the limit, so some calls are throttled in any case.
	for _, action := range []string{"CreateStack", "DescribeStacks"} {
		w.AWS.FailCalls(sandbox.CallFault{Action: action, Stack: "*topic-1*", Effect: sandbox.Throttle, Times: 5})
	}
	var topics []*world.Object
	for i := range 100 {
		topics = append(topics, w.Create("SNSTopic", fmt.Sprint("topic-", i), ""))
	}
	w.StartOperator()
	waitAllReady(topics)

	calls := w.AWS.Calls(sandbox.CallFilter{Service: "cloudformation"})
	served := slices.DeleteFunc(slices.Clone(calls), func(call sandbox.Call) bool { return call.Error == "Throttling" })
	if throttled := len(calls) - len(served); throttled == 0 || throttled > len(served)/2 {
		t.Errorf("%d of %d calls were throttled; want some, and then a slower pace", throttled, len(calls))
	}
	if creates := slices.DeleteFunc(served, func(call sandbox.Call) bool { return call.Action != "CreateStack" }); len(creates) != 100 {
		t.Errorf("100 objects took %d creates", len(creates))
	}
	wantStackCount(t, w, 100)
}
