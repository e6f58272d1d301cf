package resource

import "testing"

func TestOurTopicIsNotBlamedForARefusalThatNamesAnother(t *testing.T) {
	choice := topicChoice{sent: []string{"arn:audit", "arn:audit-ours"}, ours: "arn:audit-ours"}
	for cause, want := range map[string]bool{"denied on arn:audit (Sns)": false, "denied on arn:audit-ours (Sns)": true, "denied (Sns)": true} {
		if got := choice.mayBlameOurs(cause); got != want {
			t.Errorf("%q gives %t, want %t", cause, got, want)
		}
	}
}
