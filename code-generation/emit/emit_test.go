package emit

import (
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/model/parse"
)

func load(t *testing.T, fields string) *model.Model {
	t.Helper()
	m, err := parse.Load("m.yaml", []byte(`
apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata: {name: things}
spec:
  kind: Thing
  fields: `+fields+`
  template: 'Resources: {R: {Type: Custom::R, Properties: {All: !CEL spec}}}'
`))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestADescriptionStaysTextInItsCell(t *testing.T) {
	m := load(t, `{name: {type: string, pattern: 'a|b', maxLength: 9, immutable: true, description: "<b>x</b> | [a](b)\nand `+"`<c>`"+`"}}`)
	page, err := Reference(m, "")
	const want = "| `name` | string |  | &lt;b>x&lt;/b> \\| [a]\\(b) and `<c>`. At most 9 characters. Matches `a\\|b`. **Immutable.** |\n"
	if err != nil || !strings.Contains(string(page), want) {
		t.Errorf("got %v, want the row\n%sin\n%s", err, want, page)
	}
}

func TestAnExamplesDefaultsCanBeUncommented(t *testing.T) {
	example, err := Example(load(t, `{answer: {type: string, default: "No"}}`))
	if want := "spec:\n  # Defaults:\n  # answer: \"No\"\n"; err != nil || !strings.HasSuffix(string(example), want) {
		t.Errorf("got %v and\n%s", err, example)
	}
}

func TestACRDKeepsControlCharactersInAPattern(t *testing.T) {
	crd, err := CRD(crd.For(load(t, `{name: {type: string, required: true, pattern: "[^\x7f-\x9f]"}}`)))
	if want := `pattern: "[^\x7F-\x9F]"`; err != nil || !strings.Contains(string(crd), want) {
		t.Errorf("got %v, and no %s", err, want)
	}
}
