package screen

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestControlCharactersAreSpeltOut(t *testing.T) {
	const hostile = "a\x1b[2J\u009b\r\n\u202e\x7fé"
	if got, want := Safe(hostile), `a\x1b[2J\u009b\r\n\u202e\x7fé`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var out strings.Builder
	if err := New(&out, JSON).Show(hostile, nil); err != nil {
		t.Fatal(err)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != hostile || strings.ContainsFunc(strings.TrimSpace(out.String()), unsafe) {
		t.Errorf("the JSON %q is unsafe or reads back as %q (%v)", out.String(), back, err)
	}
}

func TestARedrawErasesTheRowsThatTheLastFrameFilled(t *testing.T) {
	line := func(text string) Line { return Line{{Text: text}} }
	for name, c := range map[string]struct {
		frame []Line
		want  string
	}{
		"a full row is one":      {[]Line{line("0123456789"), nil}, "0123456789\n\n\r\x1b[2A" + eraseDown},
		"a long line wraps":      {[]Line{line("0123456789a")}, "0123456789a\n\r\x1b[2A" + eraseDown},
		"wide letters count two": {[]Line{line("日本語日本語")}, "日本語日本語\n\r\x1b[2A" + eraseDown},
		"a tall frame is cut":    {[]Line{line("a"), line("b"), line("c"), line("d")}, "a\nb\n...\n\r\x1b[3A" + eraseDown},
	} {
		var out strings.Builder
		s := &Screen{out: &out, size: func() (int, int) { return 10, 4 }}
		for _, frame := range [][]Line{c.frame, nil} {
			if err := s.Redraw(frame); err != nil {
				t.Fatal(err)
			}
		}
		if out.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, out.String(), c.want)
		}
	}
}
