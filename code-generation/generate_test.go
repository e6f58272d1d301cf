package codegen

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/code-generation/derive"
)

const awkward = "derive/testdata/awkward.yaml"

func generate(t *testing.T, r Request) (warnings string, err error) {
	t.Helper()
	var stderr strings.Builder
	r.Stdout, r.Stderr = io.Discard, &stderr
	err = r.Run(t.Context())
	return stderr.String(), err
}

func mustGenerate(t *testing.T, r Request) Files {
	t.Helper()
	if _, err := generate(t, r); err != nil {
		t.Fatal(err)
	}
	return tree(t, r.Out)
}

// tree returns the files under a folder.
func tree(t *testing.T, dir string) Files {
	t.Helper()
	files := Files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func put(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestADraftedModelGivesTheSameFilesAgain(t *testing.T) {
	first := t.TempDir()
	want := mustGenerate(t, Request{Template: awkward, Names: derive.Names{Kind: "Thing"}, Out: first, Go: true})
	paths := []string{
		"apis/v1alpha1/register.go", "apis/v1alpha1/thing_types.go", "crds/thing.yaml", "docs/thing.md", "examples/thing.yaml",
		"kustomize/thing.yaml", "models/thing.yaml", "schemas/service-operator.aws/thing_v1alpha1.json", "templates/thing.yaml",
	}
	if !slices.Equal(want.Paths(), paths) {
		t.Errorf("got the files %v", want.Paths())
	}
	for _, public := range []string{"crds/thing.yaml", "docs/thing.md", "examples/thing.yaml", "apis/v1alpha1/thing_types.go", "schemas/service-operator.aws/thing_v1alpha1.json"} {
		if strings.Contains(string(want[public]), "hunter2") {
			t.Errorf("%s shows a secret's default", public)
		}
	}
	delete(want, "models/thing.yaml")
	if diff := cmp.Diff(want, mustGenerate(t, Request{Models: []string{first}, Out: t.TempDir(), Go: true})); diff != "" {
		t.Error(diff)
	}
}

func TestAFailureWritesNothing(t *testing.T) {
	good, bad := "../models/snstopics.yaml", put(t, filepath.Join(t.TempDir(), "bad.yaml"), "kind: [")
	thing := derive.Names{Kind: "Thing"}
	denied := func(context.Context, string) ([]byte, error) { return nil, errors.New("denied") }
	for want, r := range map[string]Request{
		"bad.yaml:1: not valid YAML":  {Models: []string{good, bad}},
		"missing.yaml: cannot be":     {Models: []string{good, "missing.yaml"}},
		"generate --from-template":    {Models: []string{awkward}},
		"there is no ModelDefinition": {Models: []string{"../examples/sqsqueue.yaml"}},
		"give one source":             {Models: []string{good}, Template: awkward},
		"give --kind":                 {Template: awkward},
		"cannot be a kind":            {Template: awkward, Names: derive.Names{Kind: "../thing"}},
		"cannot be a plural":          {Template: awkward, Names: derive.Names{Kind: "Thing", Plural: "Things"}},
		"has its own names":           {Models: []string{good}, Names: thing},
		"not the name of a resource":  {TypeName: "LogGroup"},
		"denied; without AWS":         {TypeName: "Example::Shop::Gadget", DescribeType: denied},
		"not a pattern":               {TypeName: "AWS::[L]ogs::*"},
		"name one kind":               {TypeName: "AWS::Logs::*", Names: thing},
		"goes with a pattern":         {TypeName: "AWS::Logs::LogGroup", Exclude: []string{"AWS::*"}},
		"nothing is downloaded":       {TypeName: "AWS::Logs::LogGroup", Schema: good, RefreshSchemas: true},
		"with --from-type only":       {Models: []string{good}, AllOutputs: true},
		"is not a zip or a folder":    {TypeName: "AWS::Logs::*", Schema: good},
		"missing.zip cannot be read":  {TypeName: "AWS::Logs::*", Schema: "missing.zip"},
		"must be a URL":               {TypeName: "AWS::Logs::*", SchemaURL: "schemas.zip"},
	} {
		r.Out = filepath.Join(t.TempDir(), "out")
		if _, err := generate(t, r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		if _, err := os.Stat(r.Out); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: the folder was made", want)
		}
	}
}

func TestAWriteThatFailsHalfwayIsUndone(t *testing.T) {
	dir := t.TempDir()
	// The name is legal, but that of its copy on the side is too long.
	if err := (Files{"a/first": []byte("1"), "b/" + strings.Repeat("x", 255): []byte("2")}).Write(filepath.Join(dir, "out"), false); err == nil {
		t.Fatal("the write succeeded")
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestOnlyForceReplacesSomeonesWork(t *testing.T) {
	source := put(t, filepath.Join(t.TempDir(), "t.yaml"), "Resources: {Old: {Type: AWS::SNS::Topic}}")
	r := Request{Template: source, Names: derive.Names{Kind: "Thing"}, Out: t.TempDir()}
	mustGenerate(t, r)
	put(t, source, "Resources: {New: {Type: AWS::SNS::Topic}}")
	drafted := string(mustGenerate(t, r)["models/thing.yaml"])
	if !strings.Contains(drafted, "New") {
		t.Fatalf("a model that nobody edited was not replaced:\n%s", drafted)
	}
	for path, content := range map[string]string{"models/thing.yaml": drafted + "  shortNames: [th]\n", "templates/thing.yaml": "Resources: mine"} {
		put(t, filepath.Join(r.Out, path), content)
		before := tree(t, r.Out)
		if _, err := generate(t, r); err == nil || !strings.Contains(err.Error(), path) || !cmp.Equal(before, tree(t, r.Out)) {
			t.Errorf("%s: got %v, want a refusal that changes nothing", path, err)
		}
		forced := r
		forced.Force = true
		if string(mustGenerate(t, forced)[path]) == content {
			t.Errorf("--force kept %s", path)
		}
	}
}

func TestANameOfABuiltinKindIsWarnedAbout(t *testing.T) {
	warnings, err := generate(t, Request{Template: awkward, Names: derive.Names{Kind: "Queue"}, Out: t.TempDir()})
	if err != nil || !strings.Contains(warnings, "belongs to the built-in kind SQSQueue") {
		t.Errorf("got %v and the warnings %s", err, warnings)
	}
	if warnings, err := generate(t, Request{Models: []string{"../models/sqsqueues.yaml"}, Out: t.TempDir()}); err != nil || warnings != "" {
		t.Errorf("the built-in model itself: got %v and the warnings %s", err, warnings)
	}
}

func TestDefaultKind(t *testing.T) {
	for typeName, want := range map[string]string{
		"AWS::Logs::LogGroup": "LogGroup", "AWS::ECS::Service": "ECSService", "AWS::DMS::Endpoint": "DMSEndpoint", "AWS::S3::Bucket": "AWSS3Bucket",
		"AWS::EC2::SecurityGroup": "SecurityGroup", "AWS::CertificateManager::Certificate": "Certificate",
	} {
		if got := DefaultKind(typeName); got != want {
			t.Errorf("%s: got %s, want %s", typeName, got, want)
		}
	}
}
