package pattern

import (
	"regexp"
	"strings"
	"testing"
)

func TestTranslateKeepsTheMeaning(t *testing.T) {
	for _, tc := range []struct{ java, accepts, refuses string }{
		{`[YN]`, "Y", "YN"},
		{`^$|^vpc-\d+$`, "", "vpc-"},
		{`^a|b$`, "b", "ab"},
		{`a\$`, "a$", "a$b"},
		{`^[\w-\+]+\Z`, "a-+", "a,"},
		{`[\u0020-\u007E]+`, "a b", "é"},
		{`[\uD800\uDC00-\uDBFF\uDFFF]`, "😀", "a"},
		{`\p{Alnum}[\p{Punct}\p{IsL}]\P{Digit}`, "1éx", "é!x"},
		{`\Qa.b\E+`, "a.bb", "axb"},
		{`[]a]+`, "]a", "b"},
		{`(?i)yes|no`, "NO", "nope"},
	} {
		expr, err := Translate(tc.java)
		if err != nil {
			t.Errorf("%s: %v", tc.java, err)
			continue
		}
		whole := regexp.MustCompile(Anchor(expr))
		if !whole.MatchString(tc.accepts) || whole.MatchString(tc.refuses) {
			t.Errorf("%s became %s, which must accept %q and refuse %q", tc.java, whole, tc.accepts, tc.refuses)
		}
	}
}

func TestTranslateSaysWhatGoCannotExpress(t *testing.T) {
	for java, want := range map[string]string{
		`^(?!aws:).*$`:                   "looks ahead",
		`.*(?<!-)`:                       "looks ahead or behind",
		`[a-z&&[^b]]`:                    "intersects",
		`[a[bc]]`:                        "nests",
		`.{1,2048}`:                      "more than 1000",
		`(a)\1`:                          "invalid escape",
		`a++`:                            "nested repetition",
		`[\uD800-\uDBFF][\uDC00-\uDFFF]`: "UTF-16",
		`\p{javaLowerCase}`:              "javaLowerCase",
		`a\`:                             "backslash",
	} {
		if _, err := Translate(java); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %q", java, err, want)
		}
	}
}
