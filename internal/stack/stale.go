package stack

import (
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// DescribeStacks can return any earlier state of a stack, also after it has returned a later one. Status proves some
// reads stale, and the stack's events judge those that are in doubt.

// Older reports whether a read shows an earlier version of the stack than status has seen. Both times are AWS's.
func Older(status *v1alpha1.ObjectStatus, live *Stack) bool {
	known := Recorded(status)
	return known != nil && live != nil && live.ID == known.ID && versionBefore(live.Version, versionTime(known.Version))
}

// Later reports whether a read, unless it is Older, shows that the stack has moved on from what status records.
func Later(status *v1alpha1.ObjectStatus, live *Stack) bool {
	return live != nil && live.ID == status.StackID && (live.Version != status.StackVersion || live.Status.stage() > Status(status.ResourceStatus).stage())
}

func versionTime(version string) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, version)
	return at
}

func versionBefore(version string, at time.Time) bool {
	return version != "" && versionTime(version).Before(at)
}

// InDoubt reports whether a read could be stale in a way that status would come to believe. It is false for the usual
// news, a stack that has moved on, which thus costs no further call. live is nil if the read found no stack, not even a deleted one.
func InDoubt(status *v1alpha1.ObjectStatus, live *Stack) bool {
	a, known := status.Attempt, Recorded(status)
	accepted := a != nil && a.State == v1alpha1.AttemptAccepted && a.Operation != v1alpha1.OperationPlan
	switch {
	case a != nil && a.State == v1alpha1.AttemptSending:
		return true
	case live == nil:
		return known != nil
	case known != nil && live.ID == known.ID && live.Version == known.Version && live.Status.stage() < known.Status.stage():
		return true
	case known == nil || live.ID != known.ID || known.Owner != Ours:
		// There is nothing to compare it with. Of another's stack, status keeps too little to be harmed.
		return live.Owner == Ours || live.ID == status.StackID && known == nil
	case known.Version == "" && !accepted:
		return true
	}
	// This may be the end of an earlier operation. A clock that is wrong only costs a look at the events.
	return accepted && !live.Status.InProgress() && (live.Version == a.StackVersion || a.StartedAt != nil && versionBefore(live.Version, a.StartedAt.Time))
}

// stage orders the statuses that a stack passes through under one version. It goes back only when a rollback or a
// delete is tried again, or a delete bounces.
func (s Status) stage() int {
	switch {
	case s == ReviewInProgress:
		return 0
	case s == DeleteFailed:
		return 6
	case s == DeleteInProgress:
		return 5
	case s.Failed():
		return 3
	case !s.InProgress():
		return 4
	case s.Rollback(), strings.Contains(string(s), "CLEANUP"):
		return 2
	}
	return 1
}

// Contradicts reports whether a stack's latest events, newest first, show that it is not as the read has it. live is nil
// if the read found no stack.
func Contradicts(events []Event, live *Stack) bool {
	own := ownEvents(events)
	switch {
	case len(events) == 0:
		return false
	case live == nil:
		return len(own) == 0 || own[0].Status != DeleteComplete
	case events[0].StackID != live.ID:
		return true
	case len(own) == 0:
		// Every operation ends in an event of the stack's own.
		return !live.Status.InProgress()
	case own[0].Status != live.Status:
		return true
	}
	// The status fits, but may be that of an earlier update. The latest one's time is after the end of the one before.
	before, found := beforeLatestUpdate(own)
	return found && versionBefore(live.Version, before.Time)
}

// EndsWithinUpdate reports whether events, newest first, stop short of the start of the latest update, or do not show
// which operation they belong to. Contradicts needs the earlier ones then.
func EndsWithinUpdate(events []Event) bool {
	own := ownEvents(events)
	if len(own) == 0 {
		return len(events) > 0
	}
	_, found := beforeLatestUpdate(own)
	return !found && (strings.HasPrefix(string(own[0].Status), "UPDATE_") || strings.HasPrefix(string(own[0].Status), "IMPORT_"))
}

func ownEvents(events []Event) (own []Event) {
	for _, e := range events {
		if e.OfStack && !e.IsNote && e.Status != "" {
			own = append(own, e)
		}
	}
	return own
}

// beforeLatestUpdate returns the event that ended the operation before the latest update or import.
func beforeLatestUpdate(own []Event) (Event, bool) {
	for i := 1; i < len(own); i++ {
		began, before := own[i-1].Status, own[i]
		if (began == UpdateInProgress || began == ImportInProgress) && !before.Status.InProgress() && before.Status != ReviewInProgress {
			return before, true
		}
	}
	return Event{}, false
}

// AwaitsCreate reports whether a create was accepted so lately that the stack, and its events, may not show yet.
func (r AttemptRecorder) AwaitsCreate() bool {
	a := r.Status.Attempt
	return a != nil && a.Operation == v1alpha1.OperationCreate && a.State == v1alpha1.AttemptAccepted && a.StartedAt != nil &&
		r.Now.Before(r.TimeScale.After(a.StartedAt.Time, startGrace).Time)
}
