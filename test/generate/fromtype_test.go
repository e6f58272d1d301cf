package generate

import (
	"archive/zip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/test/world"
)

func TestAResourceTypeFromAWSBecomesAWorkingKind(t *testing.T) {
	t.Parallel()
	w, out := world.New(t, world.OwnCluster()), t.TempDir()
	if result := w.CLI("generate", "--from-type", "Example::Shop::Gadget", "--out", out); result.ExitCode == 0 || !strings.Contains(result.Stderr, "--schema") {
		t.Errorf("a type that AWS does not know: %+v", result)
	}
	if err := w.AWS.RegisterType(read(t, w.Path("code-generation/derive/testdata/gadget.json"))); err != nil {
		t.Fatal(err)
	}
	cli(t, w, "generate", "--from-type", "Example::Shop::Gadget", "--out", out)
	w.Kubectl("apply", "-f", filepath.Join(out, "models"))
	w.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "modeldefinition/gadgets")

	w.Kubectl("create", "secret", "generic", "login", "--from-literal=password=hunter2")
	w.Kubectl("label", "secret", "login", "service-operator.aws/input=true")
	gadget := w.Create("Gadget", "one", `
clusterName: blue
stackProperty: 2
login: {user: admin}
rules: [{allow: {}}]
stack: {valuesFrom: [{targetPath: login.password, secretKeyRef: {name: login, key: password}}]}`)
	if outputs := gadget.WaitReady().Outputs; outputs["arn"] == "" || outputs["physicalID"] == "" || outputs["nameServers"] == "" {
		t.Errorf("got the outputs %v", outputs)
	}
	const want = `{"ClusterName":"blue","Login":{"Password":"hunter2","User":"admin"},"Rules":[{"Allow":{}}],"Stack":"2"}`
	if got := string(must(json.Marshal(gadget.Stack().Resources["Gadget"].Properties))(t)); got != want {
		t.Errorf("AWS has\n%s, want\n%s", got, want)
	}
	if err := gadget.TryPatch("spec: {login: {user: root}}"); err == nil || !strings.Contains(err.Error(), "immutable") {
		t.Errorf("changing a create-only property: got %v", err)
	}
	t.Run("the public schemas", func(t *testing.T) { checkThePublicSchemas(t, w) })
}

// checkThePublicSchemas generates a type that the sandbox cannot describe, as in the playground and with no account.
func checkThePublicSchemas(t *testing.T, w *world.World) {
	mirror := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(response)
		defer archive.Close()
		if file, err := archive.Create("aws-shop-till.json"); err == nil {
			_, _ = io.WriteString(file, `{"typeName": "AWS::Shop::Till"}`)
		}
	}))
	defer mirror.Close()
	for cause, env := range map[string][]string{
		"TypeNotFoundException": nil,
		"no AWS credentials":    {"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="},
	} {
		result := w.CLIWith("", world.Env(append(env, "HOME="+t.TempDir(), "XDG_CACHE_HOME="+t.TempDir())...),
			world.Args("generate", "--from-type", "AWS::Shop::Till", "--schema-url", mirror.URL, "--out", t.TempDir()))
		if result.ExitCode != 0 || !strings.Contains(result.Stderr, cause) || !strings.Contains(result.Stdout, "models/till.yaml") {
			t.Errorf("%s: got %+v", cause, result)
		}
	}
}
