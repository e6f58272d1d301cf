package codegen

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/aws-operator/aws-operator/code-generation/derive"
)

func schemaOf(typeName string) string {
	return `{"typeName": "` + typeName + `", "properties": {"Arn": {"type": "string"}, "State": {"type": "string"}},
		"readOnlyProperties": ["/properties/Arn", "/properties/State"], "handlers": {"create": {"permissions": ["shop:Create"]}}}`
}

func folderOf(t *testing.T, typeNames ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i, typeName := range typeNames {
		put(t, filepath.Join(dir, fmt.Sprint(i, ".json")), schemaOf(typeName))
	}
	return dir
}

func zipOf(t *testing.T, typeName string) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	file, err := archive.Create("schema.json")
	if err == nil {
		_, err = io.WriteString(file, schemaOf(typeName))
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func expectModels(t *testing.T, files Files, want ...string) {
	t.Helper()
	var got []string
	for _, path := range files.Paths() {
		if name, ok := strings.CutPrefix(path, "models/"); ok {
			got = append(got, strings.TrimSuffix(name, ".yaml"))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the models %v, want %v", got, want)
	}
}

func expectRefusal(t *testing.T, r Request, want string) {
	t.Helper()
	before := tree(t, r.Out)
	if _, err := generate(t, r); err == nil || !strings.Contains(err.Error(), want) || !cmp.Equal(before, tree(t, r.Out)) {
		t.Errorf("got %v, want a refusal with %q that changes nothing", err, want)
	}
}

func TestTheBundleAnswersWhereDescribeTypeCannot(t *testing.T) {
	const typeName = "AWS::Shop::Gadget"
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	var downloads atomic.Int32
	archive := zipOf(t, typeName)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write(archive)
	}))
	defer server.Close()
	answers := func(context.Context, string) ([]byte, error) { return []byte(schemaOf(typeName)), nil }
	fails := func(context.Context, string) ([]byte, error) { return nil, errors.New("no AWS credentials") }

	var first Files
	for i, step := range []struct {
		Request
		downloads int32
	}{
		{Request{DescribeType: answers, SchemaURL: server.URL}, 0},
		{Request{DescribeType: fails, SchemaURL: server.URL}, 1},
		{Request{DescribeType: fails, SchemaURL: server.URL}, 0},
		{Request{DescribeType: answers, SchemaURL: server.URL, RefreshSchemas: true}, 1},
		{Request{Schema: "-", Stdin: bytes.NewReader(archive)}, 0},
		{Request{Schema: folderOf(t, typeName, "AWS::Shop::Widget")}, 0},
	} {
		step.TypeName, step.Out = typeName, t.TempDir()
		files := mustGenerate(t, step.Request)
		if first == nil {
			first = files
		}
		if got := downloads.Swap(0); got != step.downloads || !cmp.Equal(files, first) || files["iam/gadget.json"] == nil {
			t.Errorf("step %d: %d downloads, and the files %v", i, got, files.Paths())
		}
	}
	expectRefusal(t, Request{TypeName: "AWS::Shop::Gadgte", DescribeType: fails, SchemaURL: server.URL, Out: t.TempDir()}, "did you mean "+typeName)
}

func TestAPatternMakesKindsWithDistinctLastingNames(t *testing.T) {
	schemas := folderOf(t, "AWS::A::Cart", "AWS::A::CartList", "AWS::A::Till", "AWS::A::Shelf", "AWS::B::Till", "Other::C::Shelf")
	r := Request{TypeName: "AWS::*", Schema: schemas, Out: t.TempDir()}
	expectModels(t, mustGenerate(t, r), "acartlist", "atill", "btill", "cart", "shelf")
	// Alone, AWS::B::Till would be Till, and Other::C::Shelf would replace Shelf.
	r.TypeName, r.Exclude = "*", []string{"AWS::A::*"}
	expectModels(t, mustGenerate(t, r), "acartlist", "atill", "btill", "cart", "cshelf", "shelf")
	r.TypeName, r.Exclude = "Other::C::Shelf", nil
	expectRefusal(t, r, "is not a model of Other::C::Shelf")
	r.TypeName = "aws::*"
	expectRefusal(t, r, "capitals count")
}

func TestATypeThatCannotBeGeneratedIsNamedAndCanBeExcluded(t *testing.T) {
	tooLong := "AWS::Shop::" + strings.Repeat("X", 60)
	r := Request{TypeName: "AWS::Shop::*", Schema: folderOf(t, "AWS::Shop::Gadget", tooLong), Out: t.TempDir()}
	expectRefusal(t, r, "1 of 2 types cannot be generated, so nothing was written; to go on without, add --exclude "+tooLong)
	r.Exclude = []string{tooLong}
	expectModels(t, mustGenerate(t, r), "gadget")
}

func TestGeneratingAgainLosesNoOutputAndNoEdit(t *testing.T) {
	r := Request{TypeName: "AWS::Shop::Gadget", Schema: folderOf(t, "AWS::Shop::Gadget"), Out: t.TempDir()}
	if warnings, err := generate(t, r); err != nil || !strings.Contains(warnings, "left out of the outputs: State; --all-outputs") {
		t.Errorf("got %v and the warnings %s", err, warnings)
	}
	all := r
	all.AllOutputs = true
	want := mustGenerate(t, all)
	if warnings, err := generate(t, r); err != nil || !strings.Contains(warnings, "earlier model has them: State") || !cmp.Equal(want, tree(t, r.Out)) {
		t.Errorf("got %v and the warnings %s, want the same files", err, warnings)
	}
	put(t, filepath.Join(r.Schema, "0.json"), strings.NewReplacer("State", "Phase", "shop:Create", "shop:Make").Replace(schemaOf(r.TypeName)))
	if warnings, err := generate(t, r); err != nil || !strings.Contains(warnings, "the output state was removed") {
		t.Errorf("a schema that lost an attribute: got %v and the warnings %s", err, warnings)
	}
	put(t, filepath.Join(r.Out, "iam/gadget.json"), strings.Replace(string(want["iam/gadget.json"]), `"*"`, `"arn:narrow"`, 1))
	expectRefusal(t, r, "gadget.json was written or edited")
}

func TestTheNextStepIsServerSideForALargeModel(t *testing.T) {
	for padding, want := range map[int]string{250 << 10: "Next: kubectl apply -f '", 256 << 10: "Next: kubectl apply --server-side -f '"} {
		source := put(t, filepath.Join(t.TempDir(), "t.yaml"), "Resources: {T: {Type: AWS::SNS::Topic, Metadata: {Note: "+strings.Repeat("x", padding)+"}}}")
		out := filepath.Join(t.TempDir(), "my kinds")
		notes, err := generate(t, Request{Template: source, Names: derive.Names{Kind: "Thing"}, Out: out})
		if err != nil || !strings.HasSuffix(notes, want+out+"/models/thing.yaml'\n") {
			t.Errorf("%d bytes: got %v and %s", padding, err, notes)
		}
	}
}
