package cloudformation

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

const (
	changeSetFailed   = "FAILED"
	executeInProgress = "EXECUTE_IN_PROGRESS"
)

type changeSet struct {
	id, name, note string
	stack          *stack
	origin         *origin
	request        [sha256.Size]byte
	created        time.Time
	*deployment
	revertDrift bool
	onFailure   string
	toImport    resourcesToImport

	status, reason string
	changes        []change
	// execution is empty until the change set is executed.
	execution string
	obsolete  bool
}

func (cs *changeSet) executionStatus() string {
	switch {
	case cs.execution != "":
		return cs.execution
	case cs.status != createComplete:
		return "UNAVAILABLE"
	case cs.obsolete:
		return "OBSOLETE"
	}
	return "AVAILABLE"
}

// executed takes the change set off its stack's list. It can still be read by its ID.
func (cs *changeSet) executed(ok bool) {
	if cs.execution = "EXECUTE_FAILED"; ok {
		cs.execution = "EXECUTE_COMPLETE"
	}
	cs.stack.changeSets = slices.DeleteFunc(cs.stack.changeSets, func(other *changeSet) bool { return other == cs })
}

// dropChangeSets deletes those for which drop holds, or all if it is nil.
func (st *stack) dropChangeSets(drop func(*changeSet) bool) {
	st.changeSets = slices.DeleteFunc(st.changeSets, func(cs *changeSet) bool {
		if drop != nil && !drop(cs) {
			return false
		}
		delete(st.region.changeSets, cs.id)
		return true
	})
}

func (st *stack) changeSetNamed(name string) *changeSet {
	if i := slices.IndexFunc(st.changeSets, func(cs *changeSet) bool { return cs.name == name }); i >= 0 {
		return st.changeSets[i]
	}
	return nil
}

const changeSetNotFound = "ChangeSetNotFound"

func (s *CloudFormation) requestedChangeSet(r *core.Request) (*changeSet, error) {
	name := r.Form.Get("ChangeSetName")
	cs := s.region(r.Scope).changeSets[name]
	if !strings.HasPrefix(name, "arn:") {
		if r.Form.Get("StackName") == "" {
			return nil, core.ValidationError("StackName must be specified if ChangeSetName is not specified as an ARN.")
		}
		st, err := s.requestedStack(r)
		if err != nil {
			return nil, err
		}
		cs = st.changeSetNamed(name)
	}
	if cs == nil {
		return nil, &core.Error{Status: http.StatusNotFound, Code: changeSetNotFound, Message: "ChangeSet [" + name + "] does not exist"}
	}
	return cs, nil
}

func (s *CloudFormation) stackForChangeSet(r *core.Request) (*stack, error) {
	if mode := r.Form.Get("DeploymentMode"); mode != "" && mode != "REVERT_DRIFT" {
		return nil, core.ConstraintError(mode, "deploymentMode", "satisfy enum value set: [REVERT_DRIFT]")
	}
	switch kind := r.Form.Get("ChangeSetType"); kind {
	case "CREATE":
		st, err := s.stackToCreate(r)
		if st == nil && err == nil {
			err = core.ValidationError("Stack [%s] already exists and cannot be created again with the changeSet [%s].", r.Call.Stack, r.Call.Target)
		}
		return st, err
	case "UPDATE", "":
		st, err := s.requestedStack(r)
		if err != nil {
			return nil, err
		}
		if r.Form.Get("OnStackFailure") == "DELETE" {
			return nil, core.ValidationError("OnStackFailure=DELETE is only valid for a change set of type CREATE.")
		}
		return st, st.checkUpdatable(true)
	case "IMPORT":
		return s.stackForImport(r)
	default:
		return nil, core.NotImplemented("change sets of type " + kind)
	}
}

func (s *CloudFormation) createChangeSet(r *core.Request) error {
	// CDK always sends these two, also with their defaults.
	if r.Form.Get("DeploymentConfig.Mode") == "EXPRESS" || r.Flag("DeploymentConfig.DisableRollback") {
		return core.NotImplemented("a DeploymentConfig other than the default")
	}
	if r.Flag("ImportExistingResources") {
		return core.NotImplemented("the parameter ImportExistingResources of CreateChangeSet")
	}
	name := r.Param("ChangeSetName")
	if err := checkName(name, "changeSetName"); err != nil {
		return err
	}
	st, err := s.stackForChangeSet(r)
	if err != nil {
		return err
	}
	cs := st.changeSetNamed(name)
	switch {
	case cs != nil && cs.request != sha256.Sum256(r.Body):
		return core.BadRequest("AlreadyExistsException", "ChangeSet %s cannot be created due to a mismatch with existing attribute Template", name)
	case cs != nil:
	case len(st.changeSets) >= s.Limits.ChangeSets:
		return core.BadRequest("LimitExceededException", "ChangeSet limit exceeded for stack %s", st.id)
	default:
		if cs, err = s.addChangeSet(r, st, name); err != nil {
			return err
		}
	}
	r.Out.Fields("Id", cs.id, "StackId", st.id)
	return nil
}

func (s *CloudFormation) addChangeSet(r *core.Request, st *stack, name string) (*changeSet, error) {
	t, p, err := s.prepare(r, st)
	if err != nil {
		return nil, err
	}
	toImport, err := s.readImport(r, st, t, p)
	if err != nil {
		return nil, err
	}
	cs := &changeSet{
		id: r.ARN("cloudformation", "changeSet/"+name+"/"+s.UUID()), name: name, note: r.Param("Description"),
		stack: st, origin: s.newOrigin(r, "CREATE_CHANGESET"), request: sha256.Sum256(r.Body), created: s.Time,
		deployment: t.deployment, revertDrift: t.revertDrift, onFailure: r.Param("OnStackFailure"), toImport: toImport, status: createInProgress,
	}
	if st.status == "" {
		s.addStack(st)
		st.rested = s.Time
		s.setStatus(st, cs.origin, reviewInProgress, "User Initiated")
	}
	st.changeSets, s.region(r.Scope).changeSets[cs.id] = append(st.changeSets, cs), cs
	empty, validate := p.empty(t), !r.Flag("DisableValidation")
	s.After(s.Timing.Resource, func() {
		cs.status = changeSetFailed
		switch err := cmp.Or(p.missingExport, s.planImports(toImport, p)); {
		case err != nil:
			cs.reason = err.Error()
		case empty && len(t.instance.Transforms) > 0:
			cs.reason = "No updates are to be performed."
		case empty:
			cs.reason = "The submitted information didn't contain changes. Submit different information to create a change set."
		case validate && s.failsValidation(cs, t):
		default:
			cs.status = createComplete
			for _, id := range core.SortedKeys(p.changes) {
				cs.changes = append(cs.changes, p.changes[id])
			}
		}
	})
	return cs, nil
}

func (s *CloudFormation) failsValidation(cs *changeSet, t target) bool {
	f, ok := core.TakeRule(s.World, func(f ValidationFailure) bool { return core.Matches(f.Stack, cs.stack.name) })
	if !ok {
		return false
	}
	if f.LogicalID == "" && len(t.instance.Waves) > 0 {
		f.LogicalID = t.instance.Waves[0][0]
	}
	f.Check, f.Path = cmp.Or(f.Check, "PropertyValidation"), cmp.Or(f.Path, "/Resources/"+f.LogicalID)
	f.Reason = cmp.Or(f.Reason, "The sandbox was told to fail this validation.")
	e := event{Event: Event{LogicalID: f.LogicalID}, id: s.UUID(), origin: cs.origin, invalid: &f}
	if res := t.instance.Resources[f.LogicalID]; res != nil {
		e.Type = res.Type
	}
	s.record(cs.stack, e)
	cs.reason = "The following hook(s)/validation failed: [AWS::EarlyValidation::" + f.Check + "]. To troubleshoot " +
		"Early Validation errors, use the DescribeEvents API for detailed failure information."
	return true
}

func (s *CloudFormation) executeChangeSet(r *core.Request, cs *changeSet) error {
	st := cs.stack
	if cs.status != createComplete {
		return core.BadRequest("InvalidChangeSetStatus", "ChangeSet [%s] cannot be executed in its current status of [%s]", cs.id, cs.status)
	}
	if status := cs.executionStatus(); status != "AVAILABLE" {
		return core.BadRequest("InvalidChangeSetStatus", "ChangeSet [%s] cannot be executed in its current execution status of [%s]", cs.id, status)
	}
	onFailure, err := onFailureOf(r, cs.onFailure)
	if err != nil {
		return err
	}
	if len(cs.toImport) > 0 && onFailure != "ROLLBACK" {
		return core.NotImplemented("an import with DisableRollback")
	}
	if err := st.checkUpdatable(onFailure == "DO_NOTHING"); err != nil && st.status != reviewInProgress {
		return err
	}
	for _, arn := range cs.topics {
		if !s.topics.HasTopic(arn) {
			return core.ValidationError("Topic does not exist (Service: AmazonSNS; Status Code: 404; Error Code: NotFound)")
		}
	}
	t := target{deployment: cs.deployment, revertDrift: cs.revertDrift}
	if t.instance, err = cs.bind(st); err != nil {
		return err
	}
	p, err := s.plan(st, t)
	if err != nil {
		return err
	}
	cs.execution = executeInProgress
	st.dropChangeSets(func(other *changeSet) bool { return other != cs })
	s.touch(st)
	if len(cs.toImport) > 0 {
		s.startImport(r, cs, t, p)
	} else {
		s.deploy(r, st, t, p, onFailure).changeSet = cs
	}
	return nil
}

func (s *CloudFormation) deleteChangeSet(r *core.Request) error {
	cs, err := s.requestedChangeSet(r)
	if e, ok := errors.AsType[*core.Error](err); ok && e.Code == changeSetNotFound && s.Behavior.DeleteUnknownChangeSetSucceeds {
		return nil
	}
	if err != nil {
		return err
	}
	if cs.status == createInProgress || cs.execution == executeInProgress {
		return core.BadRequest("InvalidChangeSetStatus", "Cannot delete ChangeSet in status %s", cmp.Or(cs.execution, cs.status))
	}
	cs.stack.dropChangeSets(func(other *changeSet) bool { return other == cs })
	delete(s.region(r.Scope).changeSets, cs.id) // an executed one is on no list
	return nil
}

func (cs *changeSet) writeSummary(w *core.Writer) {
	w.Fields("ChangeSetId", cs.id, "ChangeSetName", cs.name, "StackId", cs.stack.id, "StackName", cs.stack.name,
		"Status", cs.status, "StatusReason", cs.reason, "ExecutionStatus", cs.executionStatus(),
		"Description", cs.note, "CreationTime", core.Timestamp(cs.created))
}

func (s *CloudFormation) listChangeSets(r *core.Request, st *stack) error {
	return core.WritePage(r, "Summaries", st.changeSets, func(cs *changeSet) { cs.writeSummary(&r.Out) })
}

func (s *CloudFormation) describeChangeSet(r *core.Request, cs *changeSet) error {
	w := &r.Out
	cs.writeSummary(w)
	cs.writeInputs(w)
	w.Fields("OnStackFailure", cs.onFailure)
	if cs.revertDrift {
		verdict := inSync
		if slices.ContainsFunc(cs.changes, func(c change) bool { return c.driftStatus() != inSync }) {
			verdict = drifted
		}
		w.Fields("DeploymentMode", "REVERT_DRIFT", "StackDriftStatus", verdict)
	}
	return core.WritePage(r, "Changes", cs.changes, func(c change) {
		w.Fields("Type", "Resource")
		w.Element("ResourceChange", func() {
			c.write(w, r.Flag("IncludePropertyValues"))
			if cs.revertDrift {
				w.Fields("ResourceDriftStatus", c.driftStatus())
			}
		})
	})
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

func (c change) write(w *core.Writer, values bool) {
	w.Fields("Action", c.Action, "LogicalResourceId", c.LogicalID, "ResourceType", c.Type,
		"Replacement", c.Replacement, "PolicyAction", c.policyAction())
	if c.old != nil {
		w.Fields("PhysicalResourceId", c.old.physicalID)
	} else if c.Action == actionImport {
		w.Fields("PhysicalResourceId", c.next.physicalID)
	}
	if values && c.Action != actionAdd && c.Action != actionImport {
		w.Fields("BeforeContext", `{"Properties":`+c.before+"}")
	}
	if values && c.Action != actionRemove {
		w.Fields("AfterContext", `{"Properties":`+c.next.properties+"}")
	}
	var scope []string
	for _, d := range c.details {
		scope = append(scope, d.attribute)
	}
	w.Strings("Scope", slices.Compact(scope))
	core.WriteList(w, "Details", c.details, func(d detail) { d.write(w, values) })
}

func (d detail) write(w *core.Writer, values bool) {
	if strings.Contains(d.after, cfn.Unknown) {
		w.Fields("Evaluation", "Dynamic", "ChangeSource", "ResourceAttribute")
	} else {
		w.Fields("Evaluation", "Static", "ChangeSource", "DirectModification")
	}
	w.Element("Target", func() {
		w.Fields("Attribute", d.attribute, "Name", d.name, "RequiresRecreation", d.recreation)
		if !values {
			return
		}
		how := actionModify
		if d.before == "" && d.after != "" {
			how = actionAdd
		} else if d.before != "" && d.after == "" {
			how = actionRemove
		}
		w.Fields("Path", strings.TrimSuffix("/"+d.attribute+"/"+d.name, "/"), "AttributeChangeType", how, "BeforeValue", d.before, "AfterValue", d.after)
	})
}
