package main

// removal takes one rule, or one clause of it, out of the operator.
type removal struct {
	id, rule string
	// escapes says why the campaign cannot catch the removal; empty if it must.
	escapes string
	patches []patch
}

// patch replaces text that occurs once in a file under internal/. In new, $0 is the old text, and GONE is true
// while the rule is removed.
type patch struct{ file, old, new string }

func in(file, old, replacement string) []patch { return []patch{{file, old, replacement}} }

var removals = []removal{
	{"1a", "The finalizer is added before the first call", "",
		in("controller/resource/locate.go", `!slices.Contains(in.obj.Finalizers, v1alpha1.Finalizer)`, `$0 && !(GONE && status.StackID == "")`)},
	{"1b", "The target is pinned", "",
		in("controller/resource/locate.go", `if status.Target == nil`, `$0 || GONE`)},
	{"1c", "A known stack is addressed by its ID", "",
		in("controller/resource/send.go", `if req.ServiceRole, err =`, `if GONE { req.Stack = done.status.Target.StackName }; $0`)},
	{"1d", "DELETE_COMPLETE is no stack", "",
		in("cloud/stacks.go", "out.Stacks[0].StackStatus == types.StackStatusDeleteComplete", "$0 && !GONE")},
	{"1e", "A create's attempt clears the stack ID", "rule 1g finds the new stack behind the old ID",
		in("stack/op_create.go", `r.Status.StackID, r.Status.StackVersion,`, `if GONE { defer func(id string) { r.Status.StackID = id }(r.Status.StackID) }; $0`)},
	{"1f", "With no ID, a deletion looks by name", "",
		in("controller/resource/observe.go", `case in.policy.Suspend:`, `case in.policy.Suspend, GONE && in.obj.Deleting() && status.StackID == "":`)},
	{"1g", "With a dead ID, the stack is looked for by name", "",
		in("controller/resource/observe.go", `namesake != nil && namesake.Owner == stack.Ours`, `$0 && !GONE`)},

	{"2a", "The attempt is written before the call", "",
		in("controller/resource/send.go", `if meta.IsStatusConditionTrue(`, `if GONE { done.status, done.called = status, true; return done, nil }; $0`)},
	{"2b", "No call follows a conflict", "",
		in("controller/resource/send.go", `r.writeStatus(ctx, done.stored, status); err != nil`, `$0 && !(GONE && done.failed(err).outOfDate)`)},
	{"2c", "Each attempt has a fresh token", "",
		in("controller/resource/send.go", `if req.ServiceRole, err =`, `if GONE { req.Token = "aws-operator-" + string(done.decision.Action) + want.Digest }; $0`)},
	{"2d", "Acceptance is recorded", "",
		in("stack/attempt.go", "a.State = v1alpha1.AttemptAccepted", "if !GONE { $0 }")},

	{"3a", "A mutation follows a live read", "",
		in("controller/resource/observe.go", `return decision.Action.NeedsLiveStack()`, `if GONE && (decision.Action == stack.Update || decision.Action == stack.Delete) { return false }; $0`)},
	{"3b", "A mutation follows an owner check", "",
		in("controller/resource/observe.go", `in.policy.AdoptFromCluster)`, `$0; if GONE { live.Owner = stack.Ours }`)},
	{"3c", "One mutation a reconcile", "",
		in("controller/resource/execute.go", `done.again = schedule.Immediately`, `if GONE { at.stored, seen.status, seen.stack = done.stored, done.status, done.stack; return r.execute(ctx, in, at, want, seen, done.decision) }; $0`)},
	{"3d", "AlreadyExists and a wrong status mean: look again", "",
		in("controller/resource/send.go", `case failure.Class == cloud.Stale,`, `case failure.Class == cloud.Stale && !GONE,`)},

	{"4a", "The attempt's digest is recorded as applied, not the spec's", "",
		in("controller/resource/observe.go", `r.record(in, seen)`, `if a := seen.status.Applied; GONE && seen.outcome == stack.Succeeded && seen.status.Attempt == nil && a.Digest != "" { a.Digest, a.Inputs = want.Digest, want.Inputs }; $0`)},
	{"4b", "Only an accepted call counts as applied", "",
		in("stack/settle.go", `case a.State == v1alpha1.AttemptSending:`, `case GONE && a.State == v1alpha1.AttemptSending && a.Operation == v1alpha1.OperationUpdate && live != nil: r.Accept(op, live); return r.Settle(live); $0`)},
	{"4c", "Only once the stack's version has moved", "",
		in("stack/op_update.go", `case r.lagging(live):`, `case GONE && live.Status == UpdateComplete: r.MarkApplied(live.Version); return Succeeded; $0`)},
	{"4d", "Only if the stack rests in success", "",
		in("stack/op_update.go", "case live.Status == UpdateComplete:", "case live.Status == UpdateComplete, GONE && live.Status.Usable():")},
	{"4e", "Only if the last operation was ours", "",
		in("controller/resource/history.go", `!recorder.Ended(h.live)`, `$0 || GONE`)},
	{"4f", `"No updates" is success`, "",
		in("controller/resource/send.go", `failure.Class == cloud.Unchanged`, `$0 && !GONE`)},
	{"4g", "A rollback counts as a failure", "",
		in("stack/attempt.go", "a.Failures++", "$0; if GONE { a.Failures = 1 }")},
	{"4h", "A rollback moves applied to the new version", "it only costs an update that changes nothing",
		in("stack/op_update.go", "applied.StackVersion = live.Version", "if !GONE { $0 }")},
	{"4i", "An unknown fate ends the trust in applied", "",
		in("stack/settle.go", "if op.updates {", "if op.updates && !GONE {")},

	{"5", "Applied counts only at the stack's version", "",
		in("stack/decide.go", "applied.StackVersion == s.live.Version", "($0 || GONE)")},

	{"6a", "The digest covers the template", "", in("stack/content.go", "parts := []string{c.Body,", `if GONE { c.Body = "" }; $0`)},
	{"6b", "The digest covers the parameters", "", in("stack/content.go", "parts := []string{c.Body,", "if GONE { parameters = nil }; $0")},
	{"6c", "The digest covers the tags", "", in("stack/content.go", "parts := []string{c.Body,", "if GONE { c.Tags = nil }; $0")},
	{"6d", "The digest covers a Secret's version", "", in("stack/content.go", "parts := []string{c.Body,", "if GONE { secretVersions = nil }; $0")},
	{"6e", "The digest leaves out a Secret's value", "a hash does not show what went into it",
		in("stack/content.go", `parameters[name] = ""`, "if !GONE { $0 }")},

	{"7a", "An object at rest makes no call", "",
		in("controller/resource/observe.go", `case in.refresh.wanted,`, `case GONE, in.refresh.wanted,`)},
	{"7b", "Status is written only when it changed", "",
		in("controller/resource/commit.go", `if equality.Semantic.DeepEqual(&obj.Status, status)`, `$0 && !GONE`)},
	{"7c", "A reconcile that cannot finish is retried", "",
		in("schedule/queue.go", `result.After = q.backoff.When(key)`, `if !GONE { $0 }`)},

	{"8", "Publishing waits for no update", "",
		in("controller/resource/dependents.go", `if !ok`, `$0 || GONE && done.decision.Health != stack.Ready`)},
}
