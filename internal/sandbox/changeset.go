package sandbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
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

func (s *Sandbox) requestedChangeSet(r *request) (*changeSet, error) {
	name := r.form.Get("ChangeSetName")
	cs := r.region.changeSets[name]
	if !strings.HasPrefix(name, "arn:") {
		if r.form.Get("StackName") == "" {
			return nil, validationError("StackName must be specified if ChangeSetName is not specified as an ARN.")
		}
		st, err := s.requestedStack(r)
		if err != nil {
			return nil, err
		}
		cs = st.changeSetNamed(name)
	}
	if cs == nil {
		return nil, &apiError{http.StatusNotFound, changeSetNotFound, "ChangeSet [" + name + "] does not exist"}
	}
	return cs, nil
}

func onChangeSet(h func(*Sandbox, *request, *changeSet) error) handler {
	return func(s *Sandbox, r *request) error {
		cs, err := s.requestedChangeSet(r)
		if err != nil {
			return err
		}
		return h(s, r, cs)
	}
}

func (s *Sandbox) stackForChangeSet(r *request) (*stack, error) {
	if mode := r.form.Get("DeploymentMode"); mode != "" && mode != "REVERT_DRIFT" {
		return nil, constraintError(mode, "deploymentMode", "satisfy enum value set: [REVERT_DRIFT]")
	}
	switch kind := r.form.Get("ChangeSetType"); kind {
	case "CREATE":
		st, err := s.stackToCreate(r)
		if st == nil && err == nil {
			err = validationError("Stack [%s] already exists and cannot be created again with the changeSet [%s].", r.call.Stack, r.call.Target)
		}
		return st, err
	case "UPDATE", "":
		st, err := s.requestedStack(r)
		if err != nil {
			return nil, err
		}
		if r.form.Get("OnStackFailure") == "DELETE" {
			return nil, validationError("OnStackFailure=DELETE is only valid for a change set of type CREATE.")
		}
		return st, st.checkUpdatable(true)
	default:
		return nil, notImplemented("change sets of type " + kind)
	}
}

func (s *Sandbox) createChangeSet(r *request) error {
	name := r.param("ChangeSetName")
	if err := checkName(name, "changeSetName"); err != nil {
		return err
	}
	st, err := s.stackForChangeSet(r)
	if err != nil {
		return err
	}
	cs := st.changeSetNamed(name)
	switch {
	case cs != nil && cs.request != r.fingerprint():
		return badRequest("AlreadyExistsException", "ChangeSet %s cannot be created due to a mismatch with existing attribute Template", name)
	case cs != nil:
	case len(st.changeSets) >= s.limits.ChangeSets:
		return badRequest("LimitExceededException", "ChangeSet limit exceeded for stack %s", st.id)
	default:
		if cs, err = s.addChangeSet(r, st, name); err != nil {
			return err
		}
	}
	r.out.fields("Id", cs.id, "StackId", st.id)
	return nil
}

func (s *Sandbox) addChangeSet(r *request, st *stack, name string) (*changeSet, error) {
	t, p, err := s.prepare(r, st)
	if err != nil {
		return nil, err
	}
	cs := &changeSet{
		id: r.region.arn("cloudformation", "changeSet/"+name+"/"+s.uuid()), name: name, note: r.param("Description"),
		stack: st, origin: s.newOrigin(r, "CREATE_CHANGESET"), request: r.fingerprint(), created: s.now,
		deployment: t.deployment, revertDrift: t.revertDrift, onFailure: r.param("OnStackFailure"), status: createInProgress,
	}
	if st.status == "" {
		s.addStack(st)
		st.rested = s.now
		s.setStatus(st, cs.origin, reviewInProgress, "User Initiated")
	}
	st.changeSets, r.region.changeSets[cs.id] = append(st.changeSets, cs), cs
	empty, validate := p.empty(t), !r.flag("DisableValidation")
	s.after(s.timing.Resource, func() {
		cs.status = changeSetFailed
		switch {
		case p.missingExport != nil:
			cs.reason = p.missingExport.Error()
		case empty && len(t.instance.Transforms) > 0:
			cs.reason = "No updates are to be performed."
		case empty:
			cs.reason = "The submitted information didn't contain changes. Submit different information to create a change set."
		case validate && s.failsValidation(cs, t):
		default:
			cs.status = createComplete
			for _, id := range sortedKeys(p.changes) {
				cs.changes = append(cs.changes, p.changes[id])
			}
		}
	})
	return cs, nil
}

func (s *Sandbox) failsValidation(cs *changeSet, t target) bool {
	f, ok := s.faults.validations.take(func(f ValidationFailure) bool { return matches(f.Stack, cs.stack.name) })
	if !ok {
		return false
	}
	if f.LogicalID == "" && len(t.instance.Waves) > 0 {
		f.LogicalID = t.instance.Waves[0][0]
	}
	f.Check, f.Path = cmp.Or(f.Check, "PropertyValidation"), cmp.Or(f.Path, "/Resources/"+f.LogicalID)
	f.Reason = cmp.Or(f.Reason, "The sandbox was told to fail this validation.")
	e := event{Event: Event{LogicalID: f.LogicalID}, id: s.uuid(), origin: cs.origin, invalid: &f}
	if res := t.instance.Resources[f.LogicalID]; res != nil {
		e.Type = res.Type
	}
	s.record(cs.stack, e)
	cs.reason = "The following hook(s)/validation failed: [AWS::EarlyValidation::" + f.Check + "]. To troubleshoot " +
		"Early Validation errors, use the DescribeEvents API for detailed failure information."
	return true
}

func (s *Sandbox) executeChangeSet(r *request, cs *changeSet) error {
	st := cs.stack
	if cs.status != createComplete {
		return badRequest("InvalidChangeSetStatus", "ChangeSet [%s] cannot be executed in its current status of [%s]", cs.id, cs.status)
	}
	if status := cs.executionStatus(); status != "AVAILABLE" {
		return badRequest("InvalidChangeSetStatus", "ChangeSet [%s] cannot be executed in its current execution status of [%s]", cs.id, status)
	}
	onFailure, err := r.onFailure(cs.onFailure)
	if err != nil {
		return err
	}
	if err := st.checkUpdatable(onFailure == "DO_NOTHING"); err != nil && st.status != reviewInProgress {
		return err
	}
	for _, arn := range cs.topics {
		if s.topics[arn] == nil {
			return validationError("Topic does not exist (Service: AmazonSNS; Status Code: 404; Error Code: NotFound)")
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
	s.deploy(r, st, t, p, onFailure).changeSet = cs
	return nil
}

func (s *Sandbox) deleteChangeSet(r *request) error {
	cs, err := s.requestedChangeSet(r)
	if e, ok := errors.AsType[*apiError](err); ok && e.code == changeSetNotFound && s.behavior.DeleteUnknownChangeSetSucceeds {
		return nil
	}
	if err != nil {
		return err
	}
	if cs.status == createInProgress || cs.execution == executeInProgress {
		return badRequest("InvalidChangeSetStatus", "Cannot delete ChangeSet in status %s", cmp.Or(cs.execution, cs.status))
	}
	cs.stack.dropChangeSets(func(other *changeSet) bool { return other == cs })
	delete(r.region.changeSets, cs.id) // an executed one is on no list
	return nil
}
