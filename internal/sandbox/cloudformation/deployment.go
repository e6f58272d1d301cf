package cloudformation

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
	"github.com/aws-operator/aws-operator/internal/sandbox/core"
	"github.com/aws-operator/aws-operator/internal/sandbox/sts"
)

// deployment is what a caller asked a stack to be. It keeps the template as text, since a parsed
// one for each of thousands of stacks would be large.
type deployment struct {
	body, url, description string
	parameters             []parameter
	tags                   map[string]string
	topics, capabilities   []string
	role                   string
}

type parameter struct {
	key, value string
	resolved   string // the value fetched from SSM
	noEcho     bool
}

// deploymentParameters are the call parameters that readDeployment implements.
const deploymentParameters = "StackName TemplateBody TemplateURL Parameters Tags NotificationARNs Capabilities RoleARN DisableValidation "

var (
	stackNamePattern = regexp.MustCompile(`^[a-zA-Z][-a-zA-Z0-9]*$`)
	capabilityNames  = []string{"CAPABILITY_AUTO_EXPAND", "CAPABILITY_NAMED_IAM", "CAPABILITY_IAM"}
)

func checkName(name, field string) error {
	if len(name) > 128 {
		return core.ConstraintError(name, field, "have length less than or equal to 128")
	}
	if !stackNamePattern.MatchString(name) {
		return core.ConstraintError(name, field, "satisfy regular expression pattern: [a-zA-Z][-a-zA-Z0-9]*|arn:[-a-zA-Z0-9:/._+]*")
	}
	return nil
}

func (s *CloudFormation) readTemplate(r *core.Request, previous *deployment) (*cfn.Template, error) {
	body, url := r.Form.Get("TemplateBody"), r.Form.Get("TemplateURL")
	var err error
	switch {
	case r.Flag("UsePreviousTemplate") && previous.body != "" && body+url == "":
		body = previous.body
	case r.Flag("UsePreviousTemplate") || body != "" && url != "":
		return nil, core.ValidationError("Specify exactly one of TemplateBody, TemplateURL or, for a stack that has one, UsePreviousTemplate.")
	case len(body) > 51200:
		return nil, core.ConstraintError(body, "templateBody", "have length less than or equal to 51200")
	case url != "":
		if body, err = s.buckets.TemplateAt(r, url); err != nil {
			return nil, err
		}
	case body == "":
		return nil, core.ValidationError("Either Template URL or Template Body must be specified.")
	}
	return cfn.Parse(body)
}

// readDeployment reads and checks what a create, an update or a change set asks of a stack.
// Tags, topics and the role carry over from the previous deployment when the call omits them.
func (s *CloudFormation) readDeployment(r *core.Request, st *stack, previous *deployment) (*deployment, *cfn.Instance, error) {
	t, err := s.readTemplate(r, previous)
	if err != nil {
		return nil, nil, err
	}
	d := &deployment{body: t.Body, url: r.Param("TemplateURL"), description: t.Description}
	if d.parameters, err = s.readParameters(r, t, previous); err != nil {
		return nil, nil, err
	}
	if d.tags, err = readTags(r, previous.tags); err != nil {
		return nil, nil, err
	}
	if d.topics, err = s.readTopics(r, previous.topics); err != nil {
		return nil, nil, err
	}
	if d.role, err = s.readRole(r, previous.role); err != nil {
		return nil, nil, err
	}
	in, err := d.bind(st)
	if err != nil {
		return nil, nil, err
	}
	d.capabilities, _ = r.List("Capabilities")
	return d, in, checkCapabilities(d.capabilities, in.Template, r.Call.Action != "CreateChangeSet")
}

func (d *deployment) bind(st *stack) (*cfn.Instance, error) {
	t, err := cfn.Parse(d.body)
	if err != nil {
		return nil, err
	}
	values := make(map[string]string, len(d.parameters))
	for _, p := range d.parameters {
		values[p.key] = cmp.Or(p.resolved, p.value)
	}
	in := st.region
	return t.Bind(values, cfn.Stack{
		ID: st.id, Name: st.name, Account: in.Account, Region: in.Region,
		Partition: in.Partition(), URLSuffix: in.URLSuffix(), NotificationARNs: d.topics,
	})
}

func (s *CloudFormation) readParameters(r *core.Request, t *cfn.Template, previous *deployment) ([]parameter, error) {
	given := map[string]string{}
	for _, entry := range r.Entries("Parameters.member", "ParameterKey") {
		key, value := r.Form.Get(entry+"ParameterKey"), r.Form.Get(entry+"ParameterValue")
		if r.Flag(entry + "UsePreviousValue") {
			i := slices.IndexFunc(previous.parameters, func(p parameter) bool { return p.key == key })
			const cannot = "Invalid input for parameter key %s. Cannot specify usePreviousValue as true "
			if value != "" {
				return nil, core.ValidationError(cannot+"and non empty value for a parameter", key)
			}
			if i < 0 {
				return nil, core.ValidationError(cannot+"for a parameter key not in the previous template", key)
			}
			value = previous.parameters[i].value
		}
		given[key] = value
	}
	values, err := t.Values(given)
	if err != nil {
		return nil, err
	}
	parameters := make([]parameter, len(t.Parameters))
	for i, declared := range t.Parameters {
		p := parameter{key: declared.Name, value: values[declared.Name], noEcho: declared.NoEcho}
		if declared.FromSSM() {
			if s.denies("GetParameters", p.value) {
				return nil, core.ValidationError("AccessDenied. User doesn't have permission to call ssm:GetParameters")
			}
			if p.resolved = s.parameters.Parameter(r.Scope, p.value); p.resolved == "" {
				return nil, core.ValidationError("Unable to fetch parameters [%s] from parameter store for this account.", p.value)
			}
		}
		parameters[i] = p
	}
	return parameters, nil
}

func readTags(r *core.Request, previous map[string]string) (map[string]string, error) {
	entries := r.Entries("Tags.member", "Key")
	if len(entries) == 0 && !r.Form.Has("Tags") {
		return previous, nil
	}
	if len(entries) > 50 {
		return nil, core.ConstraintError("[...]", "tags", "have length less than or equal to 50")
	}
	tags := map[string]string{}
	for _, entry := range entries {
		key, value := r.Param(entry+"Key"), r.Param(entry+"Value")
		switch {
		case key == "" || utf8.RuneCountInString(key) > 128:
			return nil, core.ConstraintError(key, strings.ToLower(entry)+"key", "have length between 1 and 128")
		case value == "" || utf8.RuneCountInString(value) > 256:
			return nil, core.ConstraintError(value, strings.ToLower(entry)+"value", "have length between 1 and 256")
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			return nil, core.ValidationError("aws: prefixed tag key names are not allowed for external use.")
		case tags[key] != "":
			return nil, core.ValidationError("Duplicate tag key %s.", key)
		}
		tags[key] = value
	}
	return tags, nil
}

func (s *CloudFormation) readTopics(r *core.Request, previous []string) ([]string, error) {
	topics, given := r.List("NotificationARNs")
	if !given {
		return previous, nil
	}
	if len(topics) > 5 {
		return nil, core.ConstraintError("["+strings.Join(topics, ", ")+"]", "notificationARNs", "have length less than or equal to 5")
	}
	for _, arn := range topics {
		if scope, _, ok := core.ParseARN(arn, "sns"); !ok || scope.Region != r.Region || strings.HasSuffix(arn, ".fifo") {
			return nil, core.ValidationError("Invalid parameter: TopicArn (Service: AmazonSNS; Status Code: 400; Error Code: InvalidParameter)")
		}
		if s.Denied(r, "sns", "Publish", arn) {
			return nil, core.ValidationError("User: %s is not authorized to perform: SNS:Publish on resource: %s "+
				"(Service: AmazonSNS; Status Code: 403; Error Code: AuthorizationError)", r.Caller.ARN(r.Scope), arn)
		}
	}
	return topics, nil
}

func (s *CloudFormation) readRole(r *core.Request, previous string) (string, error) {
	role := cmp.Or(r.Param("RoleARN"), previous)
	if role == "" {
		return "", nil
	}
	if r.Call.ServiceRole = r.Param("RoleARN"); r.Call.ServiceRole != "" && s.denies("PassRole", role) {
		return "", &core.Error{Status: http.StatusForbidden, Code: "AccessDenied",
			Message: "User: " + r.Caller.ARN(r.Scope) + " is not authorized to perform: iam:PassRole on resource: " + role}
	}
	if s.denies("AssumeRole", role) || !sts.RoleARN.MatchString(role) {
		return "", core.ValidationError("Role %s is invalid or cannot be assumed", role)
	}
	return role, nil
}

// denies reports whether a rule refuses a right that CloudFormation asks of its caller or role.
func (s *CloudFormation) denies(action, target string) bool {
	_, denied := core.TakeRule(s.World, func(f core.CallFault) bool {
		return f.Effect == core.Deny && f.Action == action && f.Target != "" && core.Matches(f.Target, target)
	})
	return denied
}

func checkCapabilities(given []string, t *cfn.Template, direct bool) error {
	for _, name := range given {
		if !slices.Contains(capabilityNames, name) {
			return core.ConstraintError(name, "capabilities", "satisfy enum value set: ["+strings.Join(capabilityNames, ", ")+"]")
		}
	}
	missing := t.IAMCapability()
	if slices.Contains(given, missing) || slices.Contains(given, "CAPABILITY_NAMED_IAM") {
		missing = ""
	}
	if direct && len(t.Transforms) > 0 && !slices.Contains(given, "CAPABILITY_AUTO_EXPAND") {
		missing = "CAPABILITY_AUTO_EXPAND"
	}
	if missing != "" {
		return core.BadRequest("InsufficientCapabilitiesException", "Requires capabilities : [%s]", missing)
	}
	return nil
}
