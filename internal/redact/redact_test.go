package redact

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func valuesHash(secretVersion string) string {
	return digest.Values(nil, map[string]string{"password": secretVersion})
}

func applied(secretVersion string) *v1alpha1.ObjectStatus {
	inputs := digest.WithTemplate(valuesHash(secretVersion), "template")
	return &v1alpha1.ObjectStatus{HeldSecrets: true, Applied: &v1alpha1.Applied{Digest: "d", Inputs: inputs, StackVersion: "v1"}}
}

func TestEverySpellingOfASecretIsReplaced(t *testing.T) {
	var s Secrets
	s.Remember(valuesHash("1"), []string{"hunter"})
	s.Remember(valuesHash("2"), []string{"hunter2\"&\n", "line one\nline two", ""})
	for text, want := range map[string]string{
		`bad hunter2"& given`:         "bad [redacted] given",
		`{"Password":"hunter2\"&\n"}`: `{"Password":"[redacted]"}`,
		"?p=hunter2%22%26%0A":         "?p=[redacted]",
		"the old one, hunter":         "the old one, [redacted]",
		"aHVudGVy":                    "[redacted]",
		"cut at line two":             "cut at [redacted]",
		"nothing here":                "nothing here",
	} {
		if got := s.Redactor(&v1alpha1.ObjectStatus{}, false, noon).Reason(Seal(text)); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestAReasonIsWithheldWhileTheStackMayHoldAnUnknownSecret(t *testing.T) {
	var s Secrets
	status := applied("1")
	reason := func(text string, at time.Time) string {
		s.MarkKnown(status, noon)
		return s.Redactor(status, false, at).Reason(Seal(text))
	}
	s.Remember(valuesHash("2"), []string{"second"})
	if got := reason("first is too short", noon); got != Withheld {
		t.Errorf("with only a later secret known: %q", got)
	}
	if got := reason("User Initiated", noon); got != "User Initiated" {
		t.Errorf("a fixed phrase gives %q", got)
	}
	s.Remember(valuesHash("1"), []string{"first"})
	status.StackVersion, status.HeldSecrets = "later", true
	if got := reason("third is too short", noon); got != Withheld {
		t.Errorf("after somebody else's update: %q", got)
	}
	status.StackVersion = status.Applied.StackVersion
	if got := reason("first is too short", noon); got != "[redacted] is too short" {
		t.Errorf("with the secret known: %q", got)
	}
	if got := reason("zeroth is too short", noon.Add(-time.Second)); got != Withheld {
		t.Errorf("a message from before that gives %q", got)
	}
}

type refusal struct{ words Text }

func (refusal) Error() string  { return "UpdateStack was refused" }
func (r refusal) Sealed() Text { return r.words }

func TestOnlyARedactorOpensAWSsWords(t *testing.T) {
	var s Secrets
	s.Remember(valuesHash("1"), []string{"hunter"})
	words := Seal("hunter is too short")
	err := errors.Join(fmt.Errorf("sync: %w", refusal{words}), errors.New("more"))
	if formatted := fmt.Sprintf("%v %s %+v %v", words, words, words, err); strings.Contains(formatted, "short") {
		t.Errorf("formatting shows the words: %s", formatted)
	}
	if got, want := s.Redactor(applied("0"), true, noon).Error(err), "sync: UpdateStack was refused: [redacted] is too short\nmore"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPlanShowsValuesOnlyWhereNoSecretCanBe(t *testing.T) {
	plain := &v1alpha1.Applied{Digest: "d", Inputs: "t:v", StackVersion: "v1"}
	for _, tt := range []struct {
		name    string
		applied *v1alpha1.Applied
		inputs  string
		masked  bool
		shows   bool
	}{
		{"no secret on either side", plain, "t:w", false, true},
		{"NoEcho parameters that status shows to be empty", plain, "t:w", true, true},
		{"NoEcho parameters that somebody else filled", nil, "t:w", true, false},
		{"a secret before", applied("1").Applied, "t:w", false, false},
		{"a secret after", plain, valuesHash("1"), false, false},
	} {
		r, ok := ForPlan(&v1alpha1.ObjectStatus{Applied: tt.applied}, tt.inputs, "v1", tt.masked)
		if ok != tt.shows || (r.Reason(Seal("value")) == "value") != tt.shows {
			t.Errorf("%s: shown is %t, want %t", tt.name, ok, tt.shows)
		}
	}
}
