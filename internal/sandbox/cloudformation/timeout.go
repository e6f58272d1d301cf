package cloudformation

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

// readTimeout returns TimeoutInMinutes, or zero if the call has none.
func readTimeout(r *core.Request) (int, error) {
	if !r.Form.Has("TimeoutInMinutes") {
		return 0, nil
	}
	text := r.Form.Get("TimeoutInMinutes")
	minutes, err := strconv.ParseInt(text, 10, 32)
	if err != nil || minutes < 1 {
		return 0, core.ConstraintError(text, "timeoutInMinutes", "have value greater than or equal to 1")
	}
	return int(minutes), nil
}

// watchTimeout fails a create that is still in progress when the stack's time is up. A hold does not delay that.
func (o *operation) watchTimeout() {
	st := o.stack
	minute := cmp.Or(o.s.Timing.TimeoutMinute, time.Minute)
	if st.timeoutMinutes == 0 || time.Duration(st.timeoutMinutes) > math.MaxInt64/minute {
		return
	}
	o.s.Timeout(time.Duration(st.timeoutMinutes)*minute, func() {
		if st.running != o || st.status != createInProgress {
			return
		}
		// A copy takes over, which drops the steps that the create has scheduled.
		rollback := *o
		st.running = &rollback
		rollback.cancelJobs()
		rollback.fail("Stack creation time exceeded the specified timeout. ")
	})
}
