package compat_test

import (
	"testing"

	"github.com/aws-operator/aws-operator/internal/model/compat"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

func TestAFieldMayGainAReferenceOnlyIfNoOldValueWouldNameAnObject(t *testing.T) {
	for _, test := range []struct {
		pattern, ref string
		compatible   bool
	}{
		{"^arn:.+$", "", true},
		{"^id-[0-9]+$", "idPattern: '^id-[0-9]+$'", true},
		{"^arn:.+$", "allowARN: false", false},
		{"^arn:.+$|^[a-z]+$", "", false},
		{"^arn:.+|word", "", false},
		{"^[a-z-]+$", "idPattern: '^id-'", false},
	} {
		field := "a: {type: string, pattern: '" + test.pattern + "'"
		old := modeltest.MustLoad(t, modeltest.Small(field+"}", "P: !Ref A"))
		next := modeltest.MustLoad(t, modeltest.Small(field+", ref: {kind: K, output: o, "+test.ref+"}}", "P: !Ref A"))
		if err := compat.Check(old, next); (err == nil) != test.compatible {
			t.Errorf("%s with {%s}: got %v", test.pattern, test.ref, err)
		}
	}
}
