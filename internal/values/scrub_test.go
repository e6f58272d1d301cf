package values

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestScrub(t *testing.T) {
	var s Scrubber
	key := object.Key{Name: "db"}
	s.Remember(key, "old", []string{"hunter"})
	s.Remember(key, "new", []string{"hunter2\"&\n", "line one\nline two", ""})
	for text, want := range map[string]string{
		`bad hunter2"& given`:         "bad [redacted] given",
		`{"Password":"hunter2\"&\n"}`: `{"Password":"[redacted]"}`,
		"?p=hunter2%22%26%0A":         "?p=[redacted]",
		"the old one, hunter":         "the old one, [redacted]",
		"aHVudGVy":                    "[redacted]",
		"cut at line two":             "cut at [redacted]",
		"nothing here":                "nothing here",
	} {
		if got := s.Scrub(key, text); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestAReasonIsWithheldIfTheStackMayHoldAnUnknownSecret(t *testing.T) {
	var s Scrubber
	key := object.Key{Name: "db"}
	old := stack.Inputs(nil, map[string]string{"password": "1"})
	status := &v1alpha1.ObjectStatus{Applied: &v1alpha1.Applied{Inputs: old}}
	s.Remember(key, stack.Inputs(nil, map[string]string{"password": "2"}), []string{"second"})
	if got := s.Reason(key, status, "first is too short"); got != Withheld {
		t.Errorf("got %q", got)
	}
	s.Remember(key, old, []string{"first"})
	if got := s.Reason(key, status, "first is too short"); got != "[redacted] is too short" {
		t.Errorf("got %q", got)
	}
}
