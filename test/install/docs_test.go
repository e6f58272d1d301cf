package install

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/server"
)

func wantDocumented(t *testing.T, page, name string) {
	t.Helper()
	if !strings.Contains(read(t, top+"docs/"+page), "`"+name+"`") {
		t.Errorf("docs/%s does not mention `%s`", page, name)
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	t.Parallel()
	flags := pflag.NewFlagSet("server", pflag.ContinueOnError)
	new(server.Options).Bind(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			wantDocumented(t, "configuration.md", "--"+flag.Name)
		}
	})
}

type valueSchema struct {
	Properties map[string]valueSchema `json:"properties"`
}

func TestEveryChartValueIsInValuesYAMLAndDocumented(t *testing.T) {
	t.Parallel()
	var schema valueSchema
	var values map[string]any
	must(t, yaml.Unmarshal([]byte(read(t, chart+"/values.schema.json")), &schema))
	must(t, yaml.Unmarshal([]byte(read(t, chart+"/values.yaml")), &values))
	delete(schema.Properties, "global") // Helm gives it to every subchart.

	var check func(prefix string, schema valueSchema, values map[string]any)
	check = func(prefix string, schema valueSchema, values map[string]any) {
		for key, child := range schema.Properties {
			value, listed := values[key]
			if group, _ := value.(map[string]any); len(group) > 0 && len(child.Properties) > 0 {
				check(prefix+key+".", child, group)
			} else if wantDocumented(t, "configuration.md", prefix+key); !listed {
				t.Errorf("values.yaml lacks %s", prefix+key)
			}
		}
	}
	check("", schema, values)
}
