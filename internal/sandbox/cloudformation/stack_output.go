package cloudformation

import (
	"cmp"
	"fmt"

	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
	"github.com/aws-operator/aws-operator/internal/sandbox/core"
)

// stackOutput is Fn::GetStackOutput. Unlike an import, it puts no hold on the other stack.
func (s *CloudFormation) stackOutput(reader *stack, wanted cfn.StackOutput) (string, error) {
	role, _, _ := core.ParseARN(wanted.RoleARN, "iam")
	scope := core.Scope{Account: cmp.Or(role.Account, reader.region.Account), Region: cmp.Or(wanted.Region, reader.region.Region)}
	st := s.lookup(s.region(scope), wanted.Stack)
	if st == nil {
		return "", fmt.Errorf("Fn::GetStackOutput: Stack with id %s does not exist", wanted.Stack)
	}
	for _, output := range st.outputs {
		if output.Key == wanted.Output {
			return output.Value, nil
		}
	}
	return "", fmt.Errorf("Fn::GetStackOutput: the stack %s has no output %s", wanted.Stack, wanted.Output)
}

func (o *operation) StackOutput(wanted cfn.StackOutput) (string, error) {
	return o.s.stackOutput(o.stack, wanted)
}

func (p *plan) StackOutput(wanted cfn.StackOutput) (string, error) {
	if value, err := p.s.stackOutput(p.stack, wanted); err == nil {
		return value, nil
	}
	return cfn.Unknown, nil // the failure comes when the deployment runs
}
