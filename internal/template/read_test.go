package template

import (
	"strings"
	"testing"
)

func TestASyntaxErrorNamesWhatPastingLeftBehind(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\na: b\n```\n":             "Markdown fence on line 1",
		"{\n  // note\n  \"a\": 1\n}\n":    "comment on line 2",
		"a:\u00a0b\n\nc: d\n":              "no-break space on line 1",
		"a:\n\tb: c\n":                     "indent line 2 with spaces",
		"{\n\t\"a\": 1\n\t\"b\": [2}\n}\n": "brackets and quotes",
	} {
		if _, err := Read("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
