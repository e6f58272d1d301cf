package sandbox

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

// deployment is what a caller asked a stack to be. It keeps the template as text, since a parsed
// one for each of thousands of stacks would be large.
type deployment struct {
	body, url, description string
	parameters             []parameter
	tags                   []tag
	topics, capabilities   []string
	role                   string
}

type parameter struct {
	key, value string
	resolved   string // the value fetched from SSM
	noEcho     bool
}

type tag struct{ key, value string }

// deploymentParameters are the call parameters that readDeployment implements.
const deploymentParameters = "StackName TemplateBody TemplateURL Parameters Tags NotificationARNs Capabilities RoleARN DisableValidation "

var (
	stackNamePattern = regexp.MustCompile(`^[a-zA-Z][-a-zA-Z0-9]*$`)
	capabilityNames  = []string{"CAPABILITY_AUTO_EXPAND", "CAPABILITY_NAMED_IAM", "CAPABILITY_IAM"}
)

func checkName(name, field string) error {
	if len(name) > 128 {
		return constraintError(name, field, "have length less than or equal to 128")
	}
	if !stackNamePattern.MatchString(name) {
		return constraintError(name, field, "satisfy regular expression pattern: [a-zA-Z][-a-zA-Z0-9]*|arn:[-a-zA-Z0-9:/._+]*")
	}
	return nil
}

func (s *Sandbox) readTemplate(r *request, previous *deployment) (*cfn.Template, error) {
	body, url := r.form.Get("TemplateBody"), r.form.Get("TemplateURL")
	var err error
	switch {
	case r.flag("UsePreviousTemplate") && previous.body != "" && body+url == "":
		body = previous.body
	case r.flag("UsePreviousTemplate") || body != "" && url != "":
		return nil, validationError("Specify exactly one of TemplateBody, TemplateURL or, for a stack that has one, UsePreviousTemplate.")
	case len(body) > 51200:
		return nil, constraintError(body, "templateBody", "have length less than or equal to 51200")
	case url != "":
		if body, err = s.templateAt(r, url); err != nil {
			return nil, err
		}
	case body == "":
		return nil, validationError("Either Template URL or Template Body must be specified.")
	}
	return cfn.Parse(body)
}

// readDeployment reads and checks what a create, an update or a change set asks of a stack.
// Tags, topics and the role carry over from the previous deployment when the call omits them.
func (s *Sandbox) readDeployment(r *request, st *stack, previous *deployment) (*deployment, *cfn.Instance, error) {
	t, err := s.readTemplate(r, previous)
	if err != nil {
		return nil, nil, err
	}
	d := &deployment{body: t.Body, url: r.param("TemplateURL"), description: t.Description}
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
	d.capabilities, _ = r.list("Capabilities")
	return d, in, checkCapabilities(d.capabilities, in.Template, r.call.Action != "CreateChangeSet")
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
		Partition: in.partition(), URLSuffix: in.urlSuffix(), NotificationARNs: d.topics,
	})
}

func (s *Sandbox) readParameters(r *request, t *cfn.Template, previous *deployment) ([]parameter, error) {
	given := map[string]string{}
	for _, entry := range r.entries("Parameters.member", "ParameterKey") {
		key, value := r.form.Get(entry+"ParameterKey"), r.form.Get(entry+"ParameterValue")
		if r.flag(entry + "UsePreviousValue") {
			i := slices.IndexFunc(previous.parameters, func(p parameter) bool { return p.key == key })
			const cannot = "Invalid input for parameter key %s. Cannot specify usePreviousValue as true "
			if value != "" {
				return nil, validationError(cannot+"and non empty value for a parameter", key)
			}
			if i < 0 {
				return nil, validationError(cannot+"for a parameter key not in the previous template", key)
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
			if p.resolved = s.parameter(r.region.Scope, p.value); p.resolved == "" {
				return nil, validationError("Unable to fetch parameters [%s] from parameter store for this account.", p.value)
			}
		}
		parameters[i] = p
	}
	return parameters, nil
}

func readTags(r *request, previous []tag) ([]tag, error) {
	entries := r.entries("Tags.member", "Key")
	if len(entries) == 0 && !r.form.Has("Tags") {
		return previous, nil
	}
	if len(entries) > 50 {
		return nil, constraintError("[...]", "tags", "have length less than or equal to 50")
	}
	byKey := map[string]tag{}
	for _, entry := range entries {
		t := tag{r.param(entry + "Key"), r.param(entry + "Value")}
		switch {
		case t.key == "" || utf8.RuneCountInString(t.key) > 128:
			return nil, constraintError(t.key, strings.ToLower(entry)+"key", "have length between 1 and 128")
		case t.value == "" || utf8.RuneCountInString(t.value) > 256:
			return nil, constraintError(t.value, strings.ToLower(entry)+"value", "have length between 1 and 256")
		case strings.HasPrefix(strings.ToLower(t.key), "aws:"):
			return nil, validationError("aws: prefixed tag key names are not allowed for external use.")
		case byKey[t.key] != tag{}:
			return nil, validationError("Duplicate tag key %s.", t.key)
		}
		byKey[t.key] = t
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b tag) int { return cmp.Compare(a.key, b.key) }), nil
}

var errTopicARN = validationError("Invalid parameter: TopicArn (Service: AmazonSNS; Status Code: 400; Error Code: InvalidParameter)")

func (s *Sandbox) readTopics(r *request, previous []string) ([]string, error) {
	topics, given := r.list("NotificationARNs")
	if !given {
		return previous, nil
	}
	if len(topics) > 5 {
		return nil, constraintError("["+strings.Join(topics, ", ")+"]", "notificationARNs", "have length less than or equal to 5")
	}
	for _, arn := range topics {
		if scope, _, ok := parseARN(arn, "sns"); !ok || scope.Region != r.region.Region || strings.HasSuffix(arn, ".fifo") {
			return nil, errTopicARN
		}
		if s.denied(r, "sns", "Publish", arn) {
			return nil, validationError("User: %s is not authorized to perform: SNS:Publish on resource: %s "+
				"(Service: AmazonSNS; Status Code: 403; Error Code: AuthorizationError)", r.caller.arn(r.region.Scope), arn)
		}
	}
	return topics, nil
}

func (s *Sandbox) readRole(r *request, previous string) (string, error) {
	role := cmp.Or(r.param("RoleARN"), previous)
	if role == "" {
		return "", nil
	}
	_, refused := s.faults.calls.take(func(f CallFault) bool {
		return f.Effect == Deny && f.Action == "AssumeRole" && f.Target != "" && matches(f.Target, role)
	})
	if refused || !roleARN.MatchString(role) {
		return "", validationError("Role %s is invalid or cannot be assumed", role)
	}
	return role, nil
}

func checkCapabilities(given []string, t *cfn.Template, direct bool) error {
	for _, name := range given {
		if !slices.Contains(capabilityNames, name) {
			return constraintError(name, "capabilities", "satisfy enum value set: ["+strings.Join(capabilityNames, ", ")+"]")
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
		return badRequest("InsufficientCapabilitiesException", "Requires capabilities : [%s]", missing)
	}
	return nil
}
