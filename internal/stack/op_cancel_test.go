package stack

import (
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func updating() *world {
	w := atRest()
	w.edit()
	w.send()
	w.live.Status, w.live.Version = UpdateInProgress, "v2"
	return w
}

func TestATimeoutWakesTheObjectAndSparesOtherPeoplesUpdates(t *testing.T) {
	w := updating()
	w.want.Timeout = time.Minute
	early := w.decide()
	if early.Action != None || early.Wait < time.Minute {
		t.Fatalf("before the timeout: %+v", early)
	}
	if d := Decide(w.want, w.live, w.status, noon.Add(early.Wait)); d.Action != Cancel || d.CancelledBy != v1alpha1.CancelledByTimeout {
		t.Errorf("after the timeout: %+v", d)
	}
	w.live.UpdatedByOthers = true
	if d := Decide(w.want, w.live, w.status, noon.Add(early.Wait)); d.Action != None || d.Wait != 0 {
		t.Errorf("for somebody else's update: %+v", d)
	}
}

func TestWhatFollowsACancel(t *testing.T) {
	for name, tt := range map[string]struct {
		then   func(*world)
		reason string
	}{
		"nothing":              {func(*world) {}, v1alpha1.ReasonCancelled},
		"an upgrade":           {func(w *world) { w.want.Digest = "B2" }, v1alpha1.ReasonCancelled},
		"an update by another": {func(w *world) { w.live.Status, w.live.Version = UpdateComplete, "v3" }, v1alpha1.ReasonCancelled},
		"a retry":              {func(w *world) { w.want.Retry = true }, v1alpha1.ReasonUpdating},
		"another edit":         {func(w *world) { w.want.Digest, w.want.Inputs = "C", "c" }, v1alpha1.ReasonUpdating},
		"undoing the edit":     {func(w *world) { w.want.Digest, w.want.Inputs = "A", "a" }, v1alpha1.ReasonApplied},
	} {
		w := updating()
		w.want.Cancel = true
		w.send()
		w.want.Cancel, w.live.Status = false, UpdateRollbackComplete
		w.settle(t)
		tt.then(w)
		if d := Decide(w.want, w.live, w.status, noon.Add(24*time.Hour)); d.Reason != tt.reason {
			t.Errorf("after %s: %+v", name, d)
		}
	}
}

func TestWasCancelled(t *testing.T) {
	rollback := func(reason, token string) Event {
		return Event{OfStack: true, Status: UpdateRollbackInProgress, Reason: redact.Seal(reason), Token: token}
	}
	for name, tt := range map[string]struct {
		events []Event
		want   bool
	}{
		"by its reason":         {[]Event{rollback(userInitiated, token)}, true},
		"by its token":          {[]Event{rollback("", "console")}, true},
		"a failure":             {[]Event{rollback("The following resource(s) failed to update: [Queue].", token)}, false},
		"an export in use":      {[]Event{rollback("Delete canceled. Cannot delete export shared.", token)}, false},
		"a continued rollback":  {[]Event{rollback("failed", token), rollback(userInitiated, "continue")}, false},
		"an update that worked": {nil, false},
	} {
		events := append([]Event{{OfStack: true, Status: UpdateInProgress, Token: token}}, tt.events...)
		if WasCancelled(events, token) != tt.want || WasCancelled(events, "another update") {
			t.Errorf("%s: want %t, and false for another token", name, tt.want)
		}
	}
}
