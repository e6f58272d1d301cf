package definition

import (
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model/parse"
)

func TestCompileErrorsNameTheFieldOrTheTemplatesOwnLine(t *testing.T) {
	const source = `apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata:
  name: sinks
spec:
  fields:
    days:
      type: integer
  kind: Sink
  template: |
    Resources:
      Log:
        Type: AWS::Logs::LogGroup
        Properties: {RetentionInDays: !Ref Days}
`
	for want, broken := range map[string]string{
		"spec.template, line 4: ": strings.Replace(source, "!Ref Days", "!Ref Dayz", 1),
		"spec.fields.days.type: ": strings.Replace(source, "integer", "intger", 1),
	} {
		_, err := parse.Load("sinks", []byte(broken))
		if err == nil {
			t.Fatalf("the model for %q compiles", want)
		}
		if got := byPath([]byte(broken), err).Error(); !strings.Contains(got, want) {
			t.Errorf("got %q, want it to hold %q", got, want)
		}
	}
}
