package compat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model/compat"
	"github.com/aws-operator/aws-operator/test/modeltest"
)

const vault = `apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata: {name: vaults}
spec:
  kind: Vault
  stateful: true
  fields:
    days: {type: integer, default: 7, unused: true}
    note: {type: string, unused: true}
    topic: {type: string, unused: true, ref: {kind: SNSTopic, output: topicARN}}
    doors: {unused: true, maxItems: 5, items: {fields: {name: {type: string}, code: {type: integer}}}}
  template: |
    Resources:
      Main: {Type: T}
      Spare: {Type: T}
`

func version(t *testing.T, oldNew ...string) compat.Version {
	t.Helper()
	source := strings.NewReplacer(oldNew...).Replace(vault)
	return compat.Version{Model: modeltest.MustLoad(t, source), Source: []byte(source)}
}

func edit(t *testing.T, old, next compat.Version) *compat.Edit {
	t.Helper()
	e, err := compat.NewEdit(old, next)
	if e == nil {
		t.Fatalf("the edit has no token: %v", err)
	}
	return e
}

func TestATokenAcceptsOneEditOfOneModel(t *testing.T) {
	old, next := version(t), version(t, "default: 7", "default: 30")
	e := edit(t, old, next)
	modeltest.WantError(t, "with no token", e.Refusal("", nil), "allow-incompatible="+e.Token+" --overwrite")
	modeltest.WantError(t, "with its token", e.Refusal(e.Token, nil), "")
	for name, other := range map[string]*compat.Edit{
		"another value":        edit(t, old, version(t, "default: 7", "default: 31")),
		"a further change":     edit(t, old, version(t, "default: 7", "default: 30", "Main: {Type: T}", "Main: {Type: T, Metadata: {a: b}}")),
		"another served model": edit(t, version(t, "default: 7", "default: 8"), next),
		"the way back":         edit(t, next, old),
	} {
		modeltest.WantError(t, name, other.Refusal(e.Token, nil), "for another edit")
	}
	next.Source = []byte(strings.NewReplacer("{name: vaults}", "{name: vaults, annotations: {a: b}} # why", "  kind: Vault", "  description: null\n  kind: 'Vault'").Replace(string(next.Source)))
	if got := edit(t, old, next).Token; got != e.Token {
		t.Errorf("the manifest's form changed the token from %s to %s", e.Token, got)
	}
	_, err := compat.NewEdit(old, version(t, "kind: Vault", "kind: Safe"))
	modeltest.WantError(t, "another kind", err, "cannot rename a kind")
}

func TestATokenDropsNoValueAndWedgesNoObject(t *testing.T) {
	const (
		days = "    days: {type: integer, default: 7, unused: true}\n"
		note = "    note: {type: string, unused: true}\n"
		rule = "  rules: [{scope: object, rule: 'self.spec.days < 10'}]\n  template:"
	)
	for _, c := range []struct{ from, to, spec, want string }{
		{"      Spare: {Type: T}\n", "", "{}", ""},
		{note, "", "{}", ""},
		{note, "", "{note: a}", "spec.note is set in shop/gold; unset it"},
		{note, "", "{stack: {valuesFrom: [{targetPath: note}]}}", "spec.note is set in shop/gold"},
		{days, "", "{days: 7}", ""},
		{days, "", "{days: 8}", "spec.days is set in shop/gold"},
		{", code: {type: integer}", "", "{doors: [{name: a}]}", ""},
		{", code: {type: integer}", "", "{doors: [{name: a}, {code: 0}]}", "spec.doors[].code is set"},
		{"note: {type: string", "note: {type: integer", "{}", ""},
		{"note: {type: string", "note: {type: integer", "{note: a}", "spec.note is set"},
		{"days: {type: integer", "days: {type: number", "{}", "first drop its default"},
		{"note: {type: string", "note: {secret: true, type: string", "{note: a}", "spec.note is set"},
		{"output: topicARN", "output: topicName", "{topic: news}", "spec.topic is set"},
		{"topic: {type: string", "topic: {default: news, type: string", "{}", "No token accepts that the default of spec.topic"},
		{"note: {type: string", "note: {required: true, type: string", "{note: a}", ""},
		{"note: {type: string", "note: {required: true, type: string", "{}", "spec.note is missing in shop/gold"},
		{"  template:", rule, "{days: 7}", ""},
		{"  template:", rule, "{days: 70}", "rule refuses shop/gold"},
		{"  stateful: true\n", "", "{}", "No token accepts that the kind is no longer stateful"},
	} {
		e := edit(t, version(t), version(t, c.from, c.to))
		objects := []compat.Object{{Namespace: "shop", Name: "gold", Spec: modeltest.Object(t, c.spec[1:len(c.spec)-1])}}
		modeltest.WantError(t, fmt.Sprintf("%q to %q with %s", c.from, c.to, c.spec), e.Refusal(e.Token, objects), c.want)
	}
}
