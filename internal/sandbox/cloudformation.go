package sandbox

import (
	"cmp"
	"slices"
	"strings"
)

var cloudFormationActions = map[string]action{
	"CreateStack": writes(query(deploymentParameters+"ClientRequestToken OnFailure DisableRollback RetainExceptOnCreate EnableTerminationProtection",
		once((*Sandbox).createStack))),
	"UpdateStack": writes(query(deploymentParameters+"ClientRequestToken UsePreviousTemplate DisableRollback RetainExceptOnCreate",
		once(onStack((*Sandbox).updateStack)))),
	"DeleteStack":                 writes(query("StackName ClientRequestToken RetainResources RoleARN DeletionMode", once((*Sandbox).deleteStack))),
	"CancelUpdateStack":           writes(query("StackName ClientRequestToken", once(onStack((*Sandbox).cancelUpdateStack)))),
	"ContinueUpdateRollback":      writes(query("StackName ClientRequestToken ResourcesToSkip RoleARN", once(onStack((*Sandbox).continueUpdateRollback)))),
	"UpdateTerminationProtection": writes(query("StackName EnableTerminationProtection", onStack((*Sandbox).updateTerminationProtection))),

	"DescribeStacks":         reads(query("StackName NextToken", (*Sandbox).describeStacks)),
	"ListStacks":             reads(query("StackStatusFilter NextToken", (*Sandbox).listStacks)),
	"DescribeStackEvents":    reads(query("StackName NextToken", onStack((*Sandbox).describeStackEvents))),
	"DescribeEvents":         reads(query("StackName ChangeSetName OperationId Filters NextToken", (*Sandbox).describeEvents)),
	"ListStackResources":     reads(query("StackName NextToken", onStack((*Sandbox).listStackResources))),
	"DescribeStackResources": reads(query("StackName LogicalResourceId", onStack((*Sandbox).describeStackResources))),
	"GetTemplate":            reads(query("StackName ChangeSetName TemplateStage", (*Sandbox).getTemplate)),
	"GetTemplateSummary":     reads(query("StackName TemplateBody TemplateURL", (*Sandbox).getTemplateSummary)),
	"ValidateTemplate":       reads(query("TemplateBody TemplateURL", (*Sandbox).getTemplateSummary)),
	"DescribeType":           reads(query("Type TypeName", (*Sandbox).describeType)),

	"CreateChangeSet": writes(query(deploymentParameters+"ChangeSetName ChangeSetType ClientToken Description UsePreviousTemplate "+
		"DeploymentMode OnStackFailure IncludeNestedStacks", (*Sandbox).createChangeSet)),
	"DescribeChangeSet": reads(query("StackName ChangeSetName IncludePropertyValues NextToken", onChangeSet((*Sandbox).describeChangeSet))),
	"ExecuteChangeSet": writes(query("StackName ChangeSetName ClientRequestToken DisableRollback RetainExceptOnCreate",
		once(onChangeSet((*Sandbox).executeChangeSet)))),
	"DeleteChangeSet": writes(query("StackName ChangeSetName", (*Sandbox).deleteChangeSet)),
	"ListChangeSets":  reads(query("StackName NextToken", onStack((*Sandbox).listChangeSets))),

	"DetectStackDrift":                  reads(query("StackName", onStack((*Sandbox).detectStackDrift))),
	"DescribeStackDriftDetectionStatus": reads(query("StackDriftDetectionId", (*Sandbox).describeDetection)),
	"DescribeStackResourceDrifts": reads(query("StackName StackResourceDriftStatusFilters MaxResults NextToken",
		onStack((*Sandbox).describeResourceDrifts))),
}

// requestedStack finds the stack that a call names. AWS words its absence in two ways.
func (s *Sandbox) requestedStack(r *request) (*stack, error) {
	name := r.form.Get("StackName")
	if st := s.lookup(r.region, name); st != nil {
		return st, nil
	}
	if name == "" {
		return nil, constraintError("null", "stackName", "not be null")
	}
	switch r.call.Action {
	case "DescribeStacks", "GetTemplate", "GetTemplateSummary", "ListStackResources", "DescribeStackResources":
		return nil, validationError("Stack with id %s does not exist", name)
	}
	return nil, validationError("Stack [%s] does not exist", name)
}

func onStack(h func(*Sandbox, *request, *stack) error) handler {
	return func(s *Sandbox, r *request) error {
		st, err := s.requestedStack(r)
		if err != nil {
			return err
		}
		return h(s, r, st)
	}
}

// stackToCreate returns the empty stack that a change set left under the requested name, or a new
// one that is not yet in the sandbox. It returns nil if the name is taken.
func (s *Sandbox) stackToCreate(r *request) (*stack, error) {
	name := r.param("StackName")
	if st := s.lookup(r.region, name); st != nil {
		if st.status != reviewInProgress {
			return nil, nil
		}
		return st, nil
	}
	if err := checkName(name, "stackName"); err != nil {
		return nil, err
	}
	if r.region.live >= s.limits.Stacks {
		return nil, badRequest("LimitExceededException", "Limit for stack has been exceeded")
	}
	st := s.newStack(r.region, name)
	st.deployment = &deployment{}
	return st, nil
}

// prepare reads what a call asks of a stack, and forecasts it.
func (s *Sandbox) prepare(r *request, st *stack) (t target, p *plan, err error) {
	t.revertDrift = r.form.Get("DeploymentMode") == "REVERT_DRIFT"
	if t.deployment, t.instance, err = s.readDeployment(r, st, st.deployment); err == nil {
		p, err = s.plan(st, t)
	}
	return t, p, err
}

// onFailure merges DisableRollback with the other way to say what a failure leads to.
func (r *request) onFailure(given string) (string, error) {
	switch {
	case given != "" && r.form.Has("DisableRollback"):
		return "", validationError("You cannot specify both DisableRollback and OnFailure.")
	case !slices.Contains([]string{"", "DO_NOTHING", "ROLLBACK", "DELETE"}, given):
		return "", constraintError(given, "onFailure", "satisfy enum value set: [ROLLBACK, DELETE, DO_NOTHING]")
	case r.flag("DisableRollback"):
		return "DO_NOTHING", nil
	}
	return cmp.Or(given, "ROLLBACK"), nil
}

func (s *Sandbox) createStack(r *request) error {
	st, err := s.stackToCreate(r)
	if err != nil {
		return err
	}
	if st == nil {
		return badRequest("AlreadyExistsException", "Stack [%s] already exists", r.call.Stack)
	}
	onFailure, err := r.onFailure(r.param("OnFailure"))
	if err != nil {
		return err
	}
	t, p, err := s.prepare(r, st)
	if err != nil {
		return err
	}
	if st.status == "" {
		s.addStack(st)
	}
	st.protected = r.flag("EnableTerminationProtection")
	r.out.fields("StackId", st.id, "OperationId", s.deploy(r, st, t, p, onFailure).id)
	return nil
}

// checkUpdatable refuses an update in the wrong status. A failed stack takes one only with rollback disabled.
func (st *stack) checkUpdatable(rollbackDisabled bool) error {
	switch st.status {
	case createComplete, updateComplete, updateRollbackComplete:
		return nil
	case createFailed, updateFailed:
		if rollbackDisabled {
			return nil
		}
		return validationError("This stack is currently in a non-terminal [%s] state. To update the stack from this state, please use the "+
			"disable-rollback parameter with update-stack API. To rollback to the last known good state, use the rollback-stack API", st.status)
	}
	return validationError("Stack:%s is in %s state and can not be updated.", st.id, st.status)
}

func (s *Sandbox) updateStack(r *request, st *stack) error {
	if err := st.checkUpdatable(r.flag("DisableRollback")); err != nil {
		return err
	}
	t, p, err := s.prepare(r, st)
	if err != nil {
		return err
	}
	// AWS cannot tell ahead what a transform or a dynamic reference will give.
	if p.empty(t) && len(t.instance.Transforms) == 0 && !strings.Contains(t.body, "{{resolve:") {
		return validationError("No updates are to be performed.")
	}
	onFailure, _ := r.onFailure("") // only a second way to say it can conflict
	s.touch(st)
	r.out.fields("StackId", st.id, "OperationId", s.deploy(r, st, t, p, onFailure).id)
	return nil
}

func (s *Sandbox) updateTerminationProtection(r *request, st *stack) error {
	st.protected = r.flag("EnableTerminationProtection")
	r.out.fields("StackId", st.id)
	return nil
}
