package cloud

import (
	"slices"
	"testing"

	"github.com/aws-operator/aws-operator/internal/stack"
)

func TestTopLevelStacksLeavesOutNestedOnes(t *testing.T) {
	const tags = `<StackStatus>CREATE_COMPLETE</StackStatus><Tags><member><Key>ClusterName</Key><Value>prod</Value></member></Tags>`
	client, _ := answering(t, page(200, `<DescribeStacksResponse><DescribeStacksResult><Stacks>
		<member><StackName>child</StackName><ParentId>parent</ParentId><RootId>parent</RootId>`+tags+`</member>
		<member><StackName>parent</StackName>`+tags+`</member>
	</Stacks></DescribeStacksResult></DescribeStacksResponse>`))
	var got []string
	err := client.TopLevelStacks(t.Context(), func(s *stack.Stack) { got = append(got, s.Name, s.Tags[stack.TagCluster]) })
	if err != nil || !slices.Equal(got, []string{"parent", "prod"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
