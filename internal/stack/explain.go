package stack

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws-operator/aws-operator/internal/redact"
)

// userInitiated is the reason of a stack's event that a call has caused.
const userInitiated = "User Initiated"

var (
	handlerWrapper = regexp.MustCompile(`(?s)^Resource handler returned message: "(.*)" \(RequestToken: .*\)$`)
	cancelled      = regexp.MustCompile(`^Resource \w+ cancell?ed`)
)

// PlainReason strips the request bookkeeping that CloudFormation wraps around a resource's own words.
func PlainReason(reason string) string {
	return handlerWrapper.ReplaceAllString(strings.TrimSpace(reason), "$1")
}

var groupInUse = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`resource (sg-[0-9A-Za-z]+) has a dependent object`)
})

// failureAdvice returns the next step for a resource's failure that AWS words too briefly, or "".
func failureAdvice(reason string) string {
	group := groupInUse().FindStringSubmatch(reason)
	if group == nil {
		return ""
	}
	return " A network interface that outlived its node, or another group's rule, still uses it. List the interfaces with " +
		"`aws ec2 describe-network-interfaces --filters Name=group-id,Values=" + group[1] + "`, and delete those that are available."
}

// failedAsNotFound keeps the error code in a cause whose reason is withheld or cut short. A deletion looks for this
// text in stored status, so it must not be reworded.
const failedAsNotFound = "failed with NotFound"

// Explain says why the last operation failed, or is rolling back. events are that operation's, oldest first.
func Explain(live *Stack, events []Event, redactor redact.Redactor) string {
	reasonOf := func(e Event) string { return redactor.Reason(e.Reason) }
	realFailure := func(e Event) bool { return !e.OfStack && e.Status.Failed() && !cancelled.MatchString(reasonOf(e)) }
	failure := func(e Event) string {
		verb := "failed"
		if e.Status == "UPDATE_FAILED" && e.Reason.SaysNotFound() {
			verb = failedAsNotFound
		}
		return Sentence(fmt.Sprintf("%s (%s) %s: %s", e.LogicalID, e.Type, verb, PlainReason(reasonOf(e)))) + failureAdvice(reasonOf(e))
	}
	first := slices.IndexFunc(events, realFailure)
	if i := slices.IndexFunc(events, func(e Event) bool { return !e.OfStack && e.Status.Failed() }); first < 0 && i >= 0 && WasCancelled(events, events[0].Token) {
		return fmt.Sprintf("%s (%s) had not finished.", events[i].LogicalID, events[i].Type)
	}
	if first < 0 {
		// Some failures, such as an export in use, belong to no resource.
		return explainByStack(live, events, redactor)
	}
	text := failure(events[first])
	if !live.Status.Failed() {
		return text
	}
	// A stack that is stuck needs what blocks it named too: the failures since its last rollback or delete began.
	since := 0
	for i, e := range events {
		if e.OfStack && e.Status.InProgress() {
			since = i
		}
	}
	const most = 3
	var blockers []string
	for _, e := range events[max(since, first+1):] {
		if realFailure(e) && len(blockers) < most {
			blockers = append(blockers, failure(e))
		}
	}
	switch {
	case len(blockers) == 0:
		return text
	case live.Status.Rollback():
		text += " Then the rollback failed too:"
	}
	return text + " " + strings.Join(blockers, " ")
}

func explainByStack(live *Stack, events []Event, redactor redact.Redactor) string {
	reason := redactor.Reason(live.Reason)
	for _, e := range events {
		// What a stack says on its way forward is no cause.
		if said := redactor.Reason(e.Reason); e.OfStack && (!e.Status.InProgress() || e.Status.Rollback()) && said != "" && said != userInitiated {
			reason = said
			break
		}
	}
	if IsNote(reason) || reason == userInitiated {
		reason = ""
	}
	if live.Status.InProgress() {
		return Sentence(reason)
	}
	return strings.TrimSpace(fmt.Sprintf("The stack ended in %s. %s", live.Status, Sentence(reason)))
}
