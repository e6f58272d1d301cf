package v1alpha1

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestStringListReadsBothForms(t *testing.T) {
	for text, want := range map[string]StringList{`["a", "b"]`: {"a", "b"}, `" a, b,"`: {"a", "b"}, `""`: nil, `null`: nil} {
		got := StringList{"old"}
		if err := json.Unmarshal([]byte(text), &got); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
	if err := json.Unmarshal([]byte(`5`), new(StringList)); err == nil {
		t.Error("a number was read as a list")
	}
}
