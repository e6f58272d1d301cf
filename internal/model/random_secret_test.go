package model_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/test/modeltest"
)

func TestAGeneratedSecretFitsItsField(t *testing.T) {
	const declares = `{"Parameters": {"Password": {"Type": "String", "MaxLength": 12, "AllowedPattern": "[a-z]+"}}, "Resources": {"R": {"Type": "A::B::C"}}}`
	for _, test := range []struct{ keywords, template, prefix, want, refusal string }{
		{want: `^[a-z][A-Z][0-9][A-Za-z0-9]{29}$`},
		{keywords: "maxLength: 16", want: `^\w{16}$`},
		{keywords: "minLength: 64", want: `^\w{64}$`},
		{keywords: "pattern: '^[0-9a-f]{40}$'", want: `^[0-9a-f]{40}$`},
		{keywords: "pattern: '[-_]'", want: `^[-\w]{32}$`},
		{keywords: "parameterPattern: '(?=.*[0-9]).+'", want: `^\w{32}$`},
		{keywords: "maxLength: 32, pattern: '^sk_'", prefix: "sk_", want: `^\w{29}$`},
		{template: declares, want: `^[a-z]{12}$`},
		{keywords: "maxLength: 4", refusal: "hard to guess"},
		{keywords: "enum: [a, b]", refusal: "hard to guess"},
		{keywords: "pattern: '^sk_live_'", refusal: "create the Secret yourself"},
	} {
		m := modeltest.MustLoad(t, modeltest.Small("password: {type: string, secret: true, "+test.keywords+"}", "P: !Ref Password"))
		format := func(value string) string { return test.prefix + value }
		value, err := m.RandomSecret("password", test.template, format)
		if test.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("%s: got %q and %v, want a refusal with %q", test.keywords, value, err, test.refusal)
			}
			continue
		}
		if other, _ := m.RandomSecret("password", test.template, format); err != nil || other == value || !regexp.MustCompile(test.want).MatchString(value) {
			t.Errorf("%s: got %q, then %q (%v), want two that match %s", test.keywords, value, other, err, test.want)
		}
	}
	plain := modeltest.MustLoad(t, modeltest.Small("note: {type: string}", "P: !Ref Note"))
	if _, err := plain.RandomSecret("note", "", strings.Clone); err == nil {
		t.Error("a value was generated for a field that is no secret")
	}
}
