package main

import "slices"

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

var removals = slices.Concat(protocolRemovals, featureRemovals)

var protocolRemovals = []removal{
	{"1a", "The finalizer is added before the first call", "",
		in("controller/resource/locate.go", `!slices.Contains(in.obj.Finalizers, v1alpha1.Finalizer)`, `$0 && !(GONE && status.StackID == "")`)},
	{"1b", "The target is pinned", "",
		in("controller/resource/locate.go", `if status.Target == nil`, `$0 || GONE`)},
	{"1c", "A known stack is addressed by its ID", "",
		in("controller/resource/prepare.go", `if req.ServiceRole, err =`, `if GONE { req.Stack = done.status.Target.StackName }; $0`)},
	{"1d", "DELETE_COMPLETE is no stack", "",
		in("cloud/stacks.go", "out.Stacks[0].StackStatus == types.StackStatusDeleteComplete", "$0 && !GONE")},
	{"1e", "A create's attempt clears the stack ID", "rule 1g finds the new stack behind the old ID",
		in("stack/op_create.go", `r.Status.StackID, r.Status.StackVersion,`, `if GONE { defer func(id string) { r.Status.StackID = id }(r.Status.StackID) }; $0`)},
	{"1f", "With no ID, a deletion looks by name", "",
		in("controller/resource/observe.go", `case in.policy.Suspend:`, `case in.policy.Suspend, GONE && in.obj.Deleting() && status.StackID == "":`)},
	{"1g", "With a dead ID, the stack is looked for by name", "",
		in("controller/resource/observe.go", `namesake != nil && namesake.Owner == stack.Ours`, `$0 && !GONE`)},
	{"1h", "Only a retry at StackLost makes a lost stack again", "", in("controller/resource/desire.go", `in.recreateLost`, `($0 || GONE)`)},

	{"2a", "The attempt is written before the call", "",
		in("controller/resource/send.go", `if meta.IsStatusConditionTrue(`, `if GONE { done.status, done.called = status, true; return done, nil }; $0`)},
	{"2b", "No call follows a conflict", "",
		in("controller/resource/send.go", `r.writeStatus(ctx, done.stored, status); err != nil`, `$0 && !(GONE && done.failed(err).outOfDate)`)},
	{"2c", "Each attempt has a fresh token", "",
		in("controller/resource/prepare.go", `if req.ServiceRole, err =`, `if GONE { req.Token = "aws-operator-" + string(done.decision.Action) + want.Digest }; $0`)},
	{"2d", "Acceptance is recorded", "",
		in("stack/attempt.go", "a.State = v1alpha1.AttemptAccepted", "if !GONE { $0 }")},

	{"3a", "A mutation follows a live read", "",
		in("controller/resource/observe.go", `return decision.Action.NeedsLiveStack()`, `if GONE && (decision.Action == stack.Update || decision.Action == stack.Delete) { return false }; $0`)},
	{"3b", "A mutation follows an owner check", "",
		in("controller/resource/observe.go", `in.policy.Owns(live.Tags, status.Target.ClusterName)`, `$0; if GONE { live.Owner = stack.Ours }`)},
	{"3c", "One mutation a reconcile", "",
		in("controller/resource/execute.go", `done.again = schedule.Immediately`, `if GONE { at.stored, seen.status, seen.stack = done.stored, done.status, done.stack; return r.execute(ctx, in, at, want, seen, done.decision) }; $0`)},
	{"3d", "AlreadyExists and a wrong status mean: look again", "",
		in("controller/resource/send.go", `case failure.Class == cloud.Stale,`, `case failure.Class == cloud.Stale && !GONE,`)},
	{"3e", "A wait that runs out in mid-reconcile brings a read", "", in("controller/resource/stale.go", `needsRead(in, at, decision)`, `$0 && !GONE`)},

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
	{"6d", "The digest covers a Secret's version", "", in("stack/content.go", "parts := []string{c.Body,", "if GONE { secretIDs = nil }; $0")},
	{"6e", "The digest leaves out a Secret's value", "a hash does not show what went into it",
		in("stack/content.go", `parameters[name] = ""`, "if !GONE { $0 }")},

	{"7a", "An object at rest makes no call", "",
		in("controller/resource/observe.go", `case at.adoptable,`, `case GONE, at.adoptable,`)},
	{"7b", "Status is written only when it changed", "",
		in("controller/resource/commit.go", `if equality.Semantic.DeepEqual(&obj.Status, status)`, `$0 && !GONE`)},
	{"7c", "A reconcile that cannot finish is retried", "",
		in("schedule/queue.go", `result.After = q.backoff.When(key)`, `if !GONE { $0 }`)},

	{"8", "Publishing waits for no update", "",
		in("controller/resource/dependents.go", `if !ok`, `$0 || GONE && done.decision.Health != stack.Ready`)},

	{"9a", "A Guardrail stops a change", "", in("stack/decide.go", `case violation == nil`, `$0 || GONE`)},
	{"9b", "It also stops a plan that was made before it", "", in("stack/decision.go", `a == AwaitApproval || a == ExecutePlan`, `$0 && !GONE`)},
	{"9c", "A rule that errs is a breach", "", in("guardrail/rules.go", `r.Test(variables); err != nil {`, `$0 if GONE { continue }`)},
	{"9d", "A broken Guardrail stops all that it matches", "", in("guardrail/check.go", `if len(g.Mistakes) > 0`, `$0 && !GONE`)},
	{"9e", "Its tags win", "", in("policy/guardrails.go", `e.Tags = e.Identity.Tags(e.Tags, e.Guardrails.Tags())`, `if !GONE { $0 }`)},
	{"9f", "Two values for one tag are a breach", "", in("guardrail/check.go", `first.key != key || first.value != value`, `($0) && !GONE`)},
	{"9g", "minimumApproval is a floor", "", in("policy/guardrails.go", `floor != ""`, `$0 && !GONE`)},
	{"9h", "regions holds for a stack that exists", "", in("guardrail/check.go", `found = append(found, g.checkRegion(subject.Region)...)`, `if !GONE { $0 }`)},
	{"9i", "resourceTypes is checked", "", in("guardrail/check.go", `g.spec.ResourceTypes != nil && subject.Content != nil`, `$0 && !GONE`)},
	{"9j", "A change to a Guardrail wakes its objects", "", in("controller/resource/controller.go", `if concerns(obj.Kind,`, `if GONE { return }; $0`)},

	{"10a", "Under Approve a deletion waits", "", in("stack/deletion.go", `case !s.want.ApproveDeletion`, `case (!s.want.ApproveDeletion || GONE)`)},
	{"10b", "Under protectDeletion it does too", "", in("controller/resource/deletion.go", `if in.deletionProtection != nil`, `$0 && !GONE`)},
	{"10c", "Protection outlasts its Guardrail by an hour", "",
		in("policy/guardrails.go", `scale.After(now, protectionGrace)`, `$0; if GONE { recorded.ExpiresAt = scale.After(now, protectionGrace-2*time.Minute) }`)},
	{"10d", "A deletion that began under it waits for ever", "", in("policy/guardrails.go", `now = obj.DeletionTimestamp.Time`, `if !GONE { $0 }`)},
	{"10e", "An approval names the plan", "", in("stack/deletion.go", `s.want.Approved == s.deletionPlanID()`, `$0 || GONE && s.want.Approved != ""`)},
	{"10f", "A plan is for one version of the stack", "",
		in("stack/deletion.go", `return digest.Of(string(s.want.UID)`, `if GONE { s.live = &Stack{ID: s.live.ID} }; $0`)},
	{"10g", "A plan is for one deletion of one object", "",
		in("stack/deletion.go", `return digest.Of(string(s.want.UID)`, `if GONE { s.want.UID, s.want.Deletion.Since = "", time.Time{} }; $0`)},
	{"10h", "An approval in use outlasts only its own changes", "", in("stack/deletion.go", `begun && a.StackVersion == s.live.Version`, `begun && (a.StackVersion == s.live.Version || GONE)`)},
	{"10i", "protectsDeletion holds the delete", "", in("stack/deletion.go", `case blocker != nil`, `$0 && !GONE`)},
	{"10j", "It is switched off in the stack first", "", in("stack/deletion.go", `s.live.Status.Usable() && !PreparedForDelete(s.status.Attempt, s.live)`, `$0 && !GONE`)},
	{"10k", "Deleting referrers go first", "", in("stack/deletion.go", `case len(deletion.DeletingDependents) > 0`, `$0 && !GONE`)},
	{"10l", "Other referrers get ten seconds", "", in("stack/deletion.go", `case len(deletion.LiveDependents) > 0`, `$0 && !GONE`)},
	{"10m", "A cycle does not block", "", in("controller/resource/deletion.go", `!r.Index.DependsOn(in.obj.Key(), dependent.Key())`, `$0 || GONE`)},
	{"10n", "A referrer that goes wakes what waits for it", "", in("controller/resource/controller.go", `obj != nil && obj.Deleting()`, `$0 && !GONE`)},

	{"11a", "A cancel holds under a new template or tag", "", in("stack/decide.go", `case s.cancelled() && live.Status.Usable()`, `$0 && !GONE`)},
	{"11b", "An outsider's cancel is noticed", "", in("controller/resource/history.go", `case stack.WasCancelled(events, token)`, `$0 && !GONE`)},
	{"11c", "Also after the update's reply was lost", "", in("stack/op_cancel.go", `strings.HasPrefix(events[i].Token, TokenPrefix)`, `$0 && !GONE`)},
	{"11d", "A cancel that finds no update is used up", "", in("controller/resource/request.go", `!stack.UpdateRunning(live, status.Attempt)`, `$0 && !GONE`)},
	{"11e", "A cancel uses up an earlier retry", "", in("controller/resource/send.go", `.Action == stack.Cancel`, `$0 && !GONE`)},
	{"11f", "The timeout cancels only our own update", "", in("stack/op_cancel.go", `!s.now.Before(deadline) && !s.live.UpdatedByOthers`, `($0 || GONE && !s.now.Before(deadline))`)},
	{"11g", "A cancel outlasts a failed rollback", "", in("stack/decide.go", `d.CancelledBy = s.attempt.CancelledBy`, `if !GONE { $0 }`)},

	{"12a", "A resource is imported with Retain", "", in("render/import.go", `n.Add("DeletionPolicy", template.NewString("Retain"))`,
		`if GONE { n.Add("DeletionPolicy", template.NewString("Delete")) } else { $0 }`)},
	{"12b", "What would change it waits for approval", "", in("controller/resource/resets.go", `found.afterImport(valued)`, `if !GONE { $0 }`)},
	{"12c", "So does a deletion before the import has ended", "", in("stack/import.go", `s.status.Import.Finishing`, `$0 && !GONE`)},
	{"12d", "An object leaves its stack to the one that waits for it", "", in("stack/decide.go", `want.Taker != nil`, `$0 && !GONE`)},
	{"12e", "That one waits until the other is gone", "", in("stack/move.go", `(m.Exists || m.Unknown)`, `$0 && !GONE`)},

	{"13a", "A read of an earlier version is dropped", "", in("controller/resource/stale.go", `stack.Older(status, read.stack)`, `$0 && !GONE`)},
	{"13b", "A read that is in doubt is checked against the events", "", in("controller/resource/stale.go", `stack.InDoubt(status, read.stack)`, `$0 && !GONE`)},
	{"13c", "So is the read before a mutation", "", in("controller/resource/stale.go", `action != stack.Create`, `$0 && !GONE`)},
}
