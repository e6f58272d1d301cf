package digest

import "testing"

func TestRealignFollowsAModelButNoEdit(t *testing.T) {
	for name, c := range map[string]struct{ recorded, current, want string }{
		"a default changed":          {"t@o.d:a", "u@o.e:b", "t@o.e:b"},
		"an unused default changed":  {"t@o.d:a", "u@o.e:a", "t@o.e:a"},
		"an edit of no value":        {"t@o.d:a", "u@p.d:a", "t@p.d:a"},
		"an edit to the new default": {"t@o.d:a", "u@p.e:a", "t@o.d:edited-a"},
		"the same edit, seen again":  {"t@o.d:edited-a", "u@p.e:a", "t@o.d:edited-a"},
		"a record of the release":    {"t:a", "t@o:a", "t@o:a"},
		"an edit":                    {"t@o:a", "t@p:b", "t@o:a"},
		"an edit of the release":     {"t:a", "t@o:b", "t:a"},
		"a built-in kind":            {"t:a", "t:b", "t:a"},
		"no record":                  {"", "t@o:a", ""},
	} {
		if got := Realign(c.recorded, c.current); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if !SameTemplate("t@o:a", "t:b") || !SameValues("t@o:a", "u:a") {
		t.Error("the origin counts as a part of the template or of the values")
	}
}
