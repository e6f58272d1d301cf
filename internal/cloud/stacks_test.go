package cloud

import (
	"slices"
	"testing"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
)

func TestListingsHaveNoPagesForStacksThatTheyLeaveOut(t *testing.T) {
	aws := sandbox.New(sandbox.Options{ManualClock: true, Limits: sandbox.Limits{PageSize: 1}})
	client, _ := answering(t, aws.ServeHTTP)
	for _, name := range []string{"deleted", "resting", "working"} {
		aws.Settle()
		if _, err := client.CreateStack(t.Context(), stack.Call{Stack: name, Token: name}, stack.Content{Body: `Resources: {T: {Type: "AWS::SNS::Topic"}}`}); err != nil {
			t.Fatal(err)
		}
		if name == "deleted" {
			if err := client.DeleteStack(t.Context(), stack.Call{Stack: name, Token: "delete"}, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	var names []string
	visit := func(s *stack.Stack) {
		names = append(names, s.Name)
		if read, err := client.DescribeStack(t.Context(), s.ID); err != nil || read.Version != s.Version || read.Status != s.Status {
			t.Errorf("the summary is %+v, and the stack %+v: %v", s, read, err)
		}
	}
	if pages, err := client.ListStacks(t.Context(), visit); err != nil || pages != 2 || !slices.Equal(names, []string{"working", "resting"}) {
		t.Errorf("all stacks are %v, in %d pages: %v", names, pages, err)
	}
	names = nil
	if pages, err := client.ListStacksInFlight(t.Context(), visit); err != nil || pages != 1 || !slices.Equal(names, []string{"working"}) {
		t.Errorf("the stacks in flight are %v, in %d pages: %v", names, pages, err)
	}
}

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
