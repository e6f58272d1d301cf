package sandbox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

// shown is the stack's state as DescribeStacks has it, which may lag.
func (s *Sandbox) shown(st *stack) stackState {
	if s.now.Before(st.staleUntil) {
		return st.stale
	}
	return st.stackState
}

func (s *Sandbox) describeStacks(r *request) (err error) {
	var page []*stack
	switch name := r.form.Get("StackName"); {
	case name == "" && s.denied(r, serviceCloudFormation, "ListStacks", ""):
		err = r.accessDenied("ListStacks")
	case name == "":
		page, err = newestFirst(r, r.region.stacks, s.limits.PageSize, func(st *stack) bool { return st.status != deleteComplete })
	default:
		st, missing := s.requestedStack(r)
		if st != nil {
			page = []*stack{st}
		} else if !s.behavior.UnknownStackIDIsEmptyList || !strings.HasPrefix(name, "arn:") {
			err = missing
		}
	}
	writeList(&r.out, "Stacks", page, func(st *stack) { s.writeStack(r, st) })
	return err
}

func (s *Sandbox) writeStack(r *request, st *stack) {
	w, state := &r.out, s.shown(st)
	st.writeSummary(w, state)
	w.fields("Description", st.description, "RoleARN", st.role, "DisableRollback", strconv.FormatBool(st.rollbackDisabled))
	if r.form.Has("StackName") {
		w.fields("EnableTerminationProtection", strconv.FormatBool(st.protected))
	}
	st.writeInputs(w)
	if len(state.outputs) > 0 {
		writeList(w, "Outputs", state.outputs, func(o cfn.Output) {
			w.fields("OutputKey", o.Key, "Description", o.Description, "ExportName", o.Export)
			w.text("OutputValue", o.Value)
		})
	}
	writeList(w, "LastOperations", st.lastOperations, func(o *origin) { w.fields("OperationId", o.id, "OperationType", o.kind) })
}

func (st *stack) writeSummary(w *xmlWriter, state stackState) {
	w.fields("StackId", st.id, "StackName", st.name, "StackStatus", state.status, "StackStatusReason", state.reason,
		"CreationTime", timestamp(st.created), "LastUpdatedTime", timestamp(st.updated), "DeletionTime", timestamp(state.deleted))
	w.element("DriftInformation", func() {
		if st.drift == nil {
			w.fields("StackDriftStatus", "NOT_CHECKED")
		} else {
			w.fields("StackDriftStatus", st.drift.verdict(), "LastCheckTimestamp", timestamp(st.drift.at))
		}
	})
}

func (d *deployment) writeInputs(w *xmlWriter) {
	if len(d.parameters) > 0 {
		writeList(w, "Parameters", d.parameters, func(p parameter) {
			if p.noEcho {
				p.value, p.resolved = "****", ""
			}
			w.fields("ParameterKey", p.key, "ResolvedValue", p.resolved)
			w.text("ParameterValue", p.value)
		})
	}
	writeList(w, "Tags", d.tags, func(t tag) { w.fields("Key", t.key, "Value", t.value) })
	w.strings("NotificationARNs", d.topics)
	w.strings("Capabilities", d.capabilities)
}

func (s *Sandbox) listStacks(r *request) error {
	statuses, _ := r.list("StackStatusFilter")
	page, err := newestFirst(r, r.region.stacks, s.limits.PageSize, func(st *stack) bool {
		return !s.forgotten(st) && (len(statuses) == 0 || slices.Contains(statuses, s.shown(st).status))
	})
	writeList(&r.out, "StackSummaries", page, func(st *stack) {
		st.writeSummary(&r.out, s.shown(st))
		r.out.fields("TemplateDescription", st.description)
	})
	return err
}

func (e event) write(w *xmlWriter, st *stack) {
	w.fields("StackId", st.id, "EventId", e.id, "OperationId", e.origin.id, "Timestamp", timestamp(e.Time),
		"LogicalResourceId", e.LogicalID, "ResourceType", e.Type, "ResourceStatus", e.Status, "ResourceStatusReason", e.Reason,
		"ResourceProperties", e.properties, "ClientRequestToken", e.Token)
	w.text("PhysicalResourceId", e.PhysicalID)
}

func (s *Sandbox) describeStackEvents(r *request, st *stack) error {
	page, err := newestFirst(r, st.events, s.limits.PageSize, func(e event) bool { return e.invalid == nil })
	writeList(&r.out, "StackEvents", page, func(e event) {
		r.out.fields("StackName", st.name)
		e.write(&r.out, st)
	})
	return err
}

func (e event) eventType() string {
	switch {
	case e.invalid != nil:
		return "VALIDATION_ERROR"
	case e.Type == stackType && e.properties == "":
		return "STACK_EVENT"
	case strings.HasSuffix(e.Status, "_FAILED"):
		return "PROVISIONING_ERROR"
	}
	return "PROGRESS_EVENT"
}

// eventSource finds the stack, and perhaps the one operation, that DescribeEvents asks about.
func (s *Sandbox) eventSource(r *request) (st *stack, operationID string, err error) {
	operationID = r.form.Get("OperationId")
	if r.form.Has("ChangeSetName") {
		cs, err := s.requestedChangeSet(r)
		if err != nil {
			return nil, "", err
		}
		return cs.stack, cs.origin.id, nil
	}
	if operationID == "" || r.form.Has("StackName") {
		st, err = s.requestedStack(r)
		return st, operationID, err
	}
	if st = r.region.operations[operationID]; st == nil {
		return nil, "", validationError("Operation [%s] does not exist", operationID)
	}
	return st, operationID, nil
}

func (s *Sandbox) describeEvents(r *request) error {
	st, operationID, err := s.eventSource(r)
	if err != nil {
		return err
	}
	page, err := newestFirst(r, st.events, s.limits.PageSize, func(e event) bool {
		return matches(operationID, e.origin.id) && (!r.flag("Filters.FailedEvents") || strings.HasSuffix(e.eventType(), "_ERROR"))
	})
	writeList(&r.out, "OperationEvents", page, func(e event) {
		e.write(&r.out, st)
		r.out.fields("EventType", e.eventType(), "OperationType", e.origin.kind)
		if v := e.invalid; v != nil {
			name := map[string]string{"ResourceExistenceCheck": "NAME_CONFLICT_VALIDATION", "PropertyValidation": "PROPERTY_VALIDATION"}[v.Check]
			r.out.fields("ValidationName", cmp.Or(name, v.Check), "ValidationStatus", "FAILED", "ValidationFailureMode", "FAIL",
				"ValidationPath", v.Path, "ValidationStatusReason", v.Reason)
		}
	})
	return err
}

func (res *resource) write(w *xmlWriter, timeField string) {
	w.fields("LogicalResourceId", res.logicalID, "ResourceType", res.typ, "ResourceStatus", res.status,
		"ResourceStatusReason", res.reason, timeField, timestamp(res.updated))
	if res.exists || strings.HasPrefix(res.status, "DELETE_") {
		w.fields("PhysicalResourceId", res.physicalID)
	}
}

func (s *Sandbox) listStackResources(r *request, st *stack) error {
	page, err := pageOf(r, st.sortedResources(), s.limits.PageSize)
	writeList(&r.out, "StackResourceSummaries", page, func(res *resource) { res.write(&r.out, "LastUpdatedTimestamp") })
	return err
}

func (s *Sandbox) describeStackResources(r *request, st *stack) error {
	all := slices.DeleteFunc(st.sortedResources(), func(res *resource) bool { return !matches(r.form.Get("LogicalResourceId"), res.logicalID) })
	writeList(&r.out, "StackResources", all[:min(len(all), 100)], func(res *resource) {
		r.out.fields("StackId", st.id, "StackName", st.name)
		res.write(&r.out, "Timestamp")
	})
	return nil
}

func (s *Sandbox) getTemplate(r *request) error {
	if r.form.Has("ChangeSetName") {
		cs, err := s.requestedChangeSet(r)
		if err == nil {
			r.out.text("TemplateBody", cs.body)
		}
		return err
	}
	st, err := s.requestedStack(r)
	if err == nil {
		r.out.text("TemplateBody", st.body)
	}
	return err
}

func (s *Sandbox) summarizedTemplate(r *request) (*cfn.Template, error) {
	if !r.form.Has("StackName") {
		return s.readTemplate(r, &deployment{})
	}
	st, err := s.requestedStack(r)
	if err != nil {
		return nil, err
	}
	if st.body == "" {
		return nil, validationError("GetTemplateSummary cannot be called on %s stacks.", st.status)
	}
	return cfn.Parse(st.body)
}

// getTemplateSummary also serves ValidateTemplate, whose reply is a part of this one.
func (s *Sandbox) getTemplateSummary(r *request) error {
	t, err := s.summarizedTemplate(r)
	if err != nil {
		return err
	}
	w := &r.out
	w.fields("Version", "2010-09-09", "Description", t.Description)
	writeList(w, "Parameters", t.Parameters, func(p cfn.Parameter) {
		w.fields("ParameterKey", p.Name, "ParameterType", p.Type, "Description", p.Description, "NoEcho", strconv.FormatBool(p.NoEcho))
		if p.HasDefault {
			w.text("DefaultValue", p.Default)
		}
		if len(p.AllowedValues) > 0 {
			w.element("ParameterConstraints", func() { w.strings("AllowedValues", p.AllowedValues) })
		}
	})
	types := map[string]bool{}
	for _, res := range t.Resources {
		types[res.Type] = true
	}
	w.strings("ResourceTypes", sortedKeys(types))
	capabilities := strings.Fields(t.IAMCapability())
	if len(t.Transforms) > 0 {
		capabilities = append(capabilities, "CAPABILITY_AUTO_EXPAND")
		w.strings("DeclaredTransforms", t.Transforms)
	}
	if len(capabilities) > 0 {
		w.strings("Capabilities", capabilities)
	}
	return nil
}
