package sandbox_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/aws-operator/aws-operator/internal/sandbox"
)

// Whatever calls and faults a stack meets, it comes to rest, can be deleted, and accounts for
// each resource exactly once.
func TestRandomHistoriesLoseNoResource(t *testing.T) {
	for seed := range uint64(150) {
		w := inProcess(t, sandbox.Options{ManualClock: true, Seed: seed})
		random := rand.New(rand.NewPCG(seed, 0))
		for range 40 {
			w.randomStep(random)
		}
		w.ClearFaults()
		if st := w.settled("shop", nil); st.ID != "" && st.RestedAt.IsZero() {
			t.Fatalf("seed %d never came to rest:\n%s", seed, history(st))
		}
		w.delete("shop")
		equal(t, len(w.Stacks()), 0)

		var removed, abandoned, left []string
		for _, r := range w.Removals() {
			if slices.Contains(removed, r.PhysicalID) {
				t.Fatalf("seed %d removed %s twice", seed, r.PhysicalID)
			}
			if removed = append(removed, r.PhysicalID); r.Retained && r.LogicalID == "Queue" {
				abandoned = append(abandoned, r.PhysicalID)
			}
		}
		for _, q := range w.Queues() {
			left = append(left, q.URL)
		}
		slices.Sort(abandoned)
		equal(t, left, abandoned)
	}
}

// randomStep ignores refusals, which are part of a history.
func (w *world) randomStep(random *rand.Rand) {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	ctx, name := w.t.Context(), new("shop")
	body := pick(shop, shop, strings.Replace(shop, "{DelaySeconds", "{FifoQueue: true, DelaySeconds", 1), strings.ReplaceAll(shop, "User:", "Admin:"))
	values := []string{"Key", pick("id", "sku"), "Delay", pick("0", "1")}
	switch pick("create", "update", "update", "plan", "delete", "continue", "cancel", "fail", "fail", "vanish", "hold", "clear", "settle", "settle") {
	case "create":
		_, _ = w.startCreate("shop", body, values...)
	case "update":
		_ = w.startUpdate("shop", body, values...)
	case "plan":
		in := changeSetInput(pick("a", "b"), body, values...)
		in.DeploymentMode = "REVERT_DRIFT"
		_, _ = w.cfn.CreateChangeSet(ctx, in)
		w.Settle()
		_, _ = w.cfn.ExecuteChangeSet(ctx, &cloudformation.ExecuteChangeSetInput{StackName: name, ChangeSetName: in.ChangeSetName})
	case "delete":
		_ = w.startDelete("shop")
	case "continue":
		_, _ = w.cfn.ContinueUpdateRollback(ctx, &cloudformation.ContinueUpdateRollbackInput{StackName: name, ResourcesToSkip: strings.Fields(pick("", "Queue", "Table"))})
	case "cancel":
		_, _ = w.cfn.CancelUpdateStack(ctx, &cloudformation.CancelUpdateStackInput{StackName: name})
	case "fail":
		w.Fail(sandbox.Failure{LogicalID: pick("Queue", "Table", "User"), On: sandbox.Phase(pick("update", "", "rollback", "delete")), Times: 1 + random.IntN(3)})
	case "vanish":
		_ = w.Vanish("shop", pick("Queue", "Table"))
	case "hold":
		w.Hold(sandbox.Hold{Status: pick("CREATE*", "ROLLBACK*", "UPDATE_IN*", "*CLEANUP*")})
	case "clear":
		w.ClearFaults()
	case "settle":
		w.Settle()
	}
	w.Advance(time.Duration(random.IntN(40)) * time.Millisecond)
}
