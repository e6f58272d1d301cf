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
		in("controller/locate.go", "!slices.Contains(p.obj.Finalizers, v1alpha1.Finalizer)", `$0 && !(GONE && p.status.StackID == "")`)},
	{"1b", "The target is pinned", "",
		in("controller/locate.go", "{\n\t\tif err := p.pin(ctx)", "|| GONE $0")},
	{"1c", "A known stack is addressed by its ID", "",
		in("controller/mutate.go", "if call.ServiceRole, err =", "if GONE { call.Stack = p.status.Target.StackName }; $0")},
	{"1d", "DELETE_COMPLETE is no stack", "",
		in("cloud/stacks.go", "out.Stacks[0].StackStatus == types.StackStatusDeleteComplete", "$0 && !GONE")},
	{"1e", "A create's attempt clears the stack ID", "",
		in("stack/attempt.go", "l.Status.StackID, l.Status.StackVersion,", "if GONE { defer func(id string) { l.Status.StackID = id }(l.Status.StackID) }; $0")},
	{"1f", "With no ID, a deletion looks by name", "",
		in("controller/pass.go", "case p.want.Suspend:", `case p.want.Suspend, GONE && p.want.Deleting && p.status.StackID == "":`)},

	{"2a", "The attempt is written before the call", "",
		in("controller/report.go", "if meta.IsStatusConditionTrue(p.status.Conditions, v1alpha1.ConditionReady) {", "if GONE { p.called = true; return nil }; $0")},
	{"2b", "No call follows a conflict", "",
		in("controller/report.go", `return fmt.Errorf("record the attempt: %w", err)`, "if GONE && overtaken(err) { p.called = true; return nil }; $0")},
	{"2c", "Each attempt has a fresh token", "",
		in("controller/mutate.go", "if call.ServiceRole, err =", `if GONE { call.Token = "aws-operator-" + string(p.decision.Action) + p.want.Digest }; $0`)},
	{"2d", "Acceptance is recorded", "",
		in("stack/attempt.go", "a.State = v1alpha1.AttemptAccepted", "if !GONE { $0 }")},

	{"3a", "A mutation follows a live read", "",
		in("controller/pass.go", "return p.decision.Action.NeedsLiveStack()", "if GONE && p.live != nil && (p.decision.Action == stack.Update || p.decision.Action == stack.Delete) { return false }; $0")},
	{"3b", "A mutation follows an owner check", "",
		in("controller/observe.go", "p.status.Target.ClusterName, adoptFrom), set", "$0; if GONE { live.Owner = stack.Ours }")},
	{"3c", "One mutation a pass", "",
		in("controller/act.go", "} else if p.again == 0 {", "} else if GONE { return p.act(ctx) $0")},
	{"3d", "AlreadyExists and a wrong status mean: look again", "",
		in("controller/mutate.go", "case failure.Class == cloud.Stale,", "case failure.Class == cloud.Stale && !GONE,")},

	{"4a", "The attempt's digest is promoted, not the spec's", "",
		in("controller/observe.go", "case stack.Succeeded:", "$0\nif GONE && p.status.Attempt == nil && p.status.Applied.Digest != \"\" { p.status.Applied.Digest, p.status.Applied.Inputs = p.want.Digest, p.want.Inputs }")},
	{"4b", "Only an accepted call is promoted", "",
		in("stack/settle.go", "case a.State == v1alpha1.AttemptSending:",
			"case GONE && a.State == v1alpha1.AttemptSending && a.Operation == v1alpha1.OperationUpdate && live != nil: l.Accept(); return l.Settle(live)\n$0")},
	{"4c", "Only once the stack's version has moved", "",
		in("stack/settle.go", "case live.Version == a.StackVersion && a.StartedAt != nil", "case GONE && live.Status == UpdateComplete: l.MarkApplied(live.Version); return Succeeded\n$0")},
	{"4d", "Only if the stack rests in success", "",
		in("stack/settle.go", "case live.Status == UpdateComplete:", "case live.Status == UpdateComplete, GONE && live.Status.Usable():")},
	{"4e", "Only if the last operation was ours", "",
		in("controller/history.go", "!p.recorder().Ended(live)", "$0 || GONE")},
	{"4f", `"No updates" is success`, "",
		in("controller/mutate.go", "failure.Class == cloud.Unchanged", "$0 && !GONE")},
	{"4g", "A rollback counts as a failure", "",
		in("stack/attempt.go", "a.Failures++", "$0; if GONE { a.Failures = 1 }")},
	{"4h", "A rollback moves applied to the new version", "it only costs an update that changes nothing",
		in("stack/settle.go", "applied.StackVersion = live.Version", "if !GONE { $0 }")},
	{"4i", "An unknown fate ends the trust in applied", "",
		in("stack/settle.go", "if a.Operation == v1alpha1.OperationUpdate {", "if a.Operation == v1alpha1.OperationUpdate && !GONE {")},

	{"5", "Applied counts only at the stack's version", "",
		in("stack/decide.go", "applied.StackVersion == s.live.Version", "($0 || GONE)")},

	{"6a", "The digest covers the template", "", in("stack/digest.go", "parts := []string{c.Body,", `if GONE { c.Body = "" }; $0`)},
	{"6b", "The digest covers the parameters", "", in("stack/digest.go", "parts := []string{c.Body,", "if GONE { parameters = nil }; $0")},
	{"6c", "The digest covers the tags", "", in("stack/digest.go", "parts := []string{c.Body,", "if GONE { c.Tags = nil }; $0")},
	{"6d", "The digest covers a Secret's version", "", in("stack/digest.go", "parts := []string{c.Body,", "if GONE { secretVersions = nil }; $0")},
	{"6e", "The digest leaves out a Secret's value", "a hash does not show what went into it",
		in("stack/digest.go", `parameters[name] = ""`, "if !GONE { $0 }")},

	{"7a", "An object at rest makes no call", "", in("controller/pass.go", "case p.mark.dirty,", "case GONE, p.mark.dirty,")},
	{"7b", "Status is written only when it changed", "",
		in("controller/report.go", "if equality.Semantic.DeepEqual(&p.obj.Status, p.status)", "$0 && !GONE")},
	{"7c", "A pass that cannot finish is retried", "",
		in("controller/report.go", "return Result{}, errors.New(", "if GONE { return Result{}, nil }; $0")},

	{"8", "Publishing waits for no update", "",
		in("controller/tend.go", "len(p.status.Outputs) == 0 && p.status.Applied == nil", "$0 || GONE && p.decision.Health != stack.Ready")},
}
