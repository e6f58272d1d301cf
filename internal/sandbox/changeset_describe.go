package sandbox

import (
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

func (cs *changeSet) writeSummary(w *xmlWriter) {
	w.fields("ChangeSetId", cs.id, "ChangeSetName", cs.name, "StackId", cs.stack.id, "StackName", cs.stack.name,
		"Status", cs.status, "StatusReason", cs.reason, "ExecutionStatus", cs.executionStatus(),
		"Description", cs.note, "CreationTime", timestamp(cs.created))
}

func (s *Sandbox) listChangeSets(r *request, st *stack) error {
	page, err := pageOf(r, st.changeSets, s.limits.PageSize)
	writeList(&r.out, "Summaries", page, func(cs *changeSet) { cs.writeSummary(&r.out) })
	return err
}

func (s *Sandbox) describeChangeSet(r *request, cs *changeSet) error {
	w := &r.out
	cs.writeSummary(w)
	cs.writeInputs(w)
	w.fields("OnStackFailure", cs.onFailure)
	if cs.revertDrift {
		verdict := inSync
		if slices.ContainsFunc(cs.changes, func(c change) bool { return c.driftStatus() != inSync }) {
			verdict = drifted
		}
		w.fields("DeploymentMode", "REVERT_DRIFT", "StackDriftStatus", verdict)
	}
	page, err := pageOf(r, cs.changes, s.limits.PageSize)
	writeList(w, "Changes", page, func(c change) {
		w.fields("Type", "Resource")
		w.element("ResourceChange", func() {
			c.write(w, r.flag("IncludePropertyValues"))
			if cs.revertDrift {
				w.fields("ResourceDriftStatus", c.driftStatus())
			}
		})
	})
	return err
}

func (c change) driftStatus() string {
	switch {
	case c.old != nil && c.Action == actionAdd:
		return "DELETED"
	case c.old != nil && c.before != c.old.properties:
		return "MODIFIED"
	}
	return inSync
}

func (c change) policyAction() string {
	switch {
	case c.Action == actionRemove:
		return strings.TrimSuffix(c.old.policy(false), "ExceptOnCreate")
	case c.Replacement == "True":
		return "ReplaceAnd" + c.next.policy(true)
	}
	return ""
}

func (c change) write(w *xmlWriter, values bool) {
	w.fields("Action", c.Action, "LogicalResourceId", c.LogicalID, "ResourceType", c.Type,
		"Replacement", c.Replacement, "PolicyAction", c.policyAction())
	if c.old != nil {
		w.fields("PhysicalResourceId", c.old.physicalID)
	}
	if values && c.Action != actionAdd {
		w.fields("BeforeContext", `{"Properties":`+c.before+"}")
	}
	if values && c.Action != actionRemove {
		w.fields("AfterContext", `{"Properties":`+c.next.properties+"}")
	}
	var scope []string
	for _, d := range c.details {
		scope = append(scope, d.attribute)
	}
	w.strings("Scope", slices.Compact(scope))
	writeList(w, "Details", c.details, func(d detail) { d.write(w, values) })
}

func (d detail) write(w *xmlWriter, values bool) {
	if strings.Contains(d.after, cfn.Unknown) {
		w.fields("Evaluation", "Dynamic", "ChangeSource", "ResourceAttribute")
	} else {
		w.fields("Evaluation", "Static", "ChangeSource", "DirectModification")
	}
	w.element("Target", func() {
		w.fields("Attribute", d.attribute, "Name", d.name, "RequiresRecreation", d.recreation)
		if !values {
			return
		}
		how := actionModify
		if d.before == "" && d.after != "" {
			how = actionAdd
		} else if d.before != "" && d.after == "" {
			how = actionRemove
		}
		w.fields("Path", strings.TrimSuffix("/"+d.attribute+"/"+d.name, "/"), "AttributeChangeType", how, "BeforeValue", d.before, "AfterValue", d.after)
	})
}
