package models_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
	"github.com/aws-operator/aws-operator/models"
)

// The operator loads built-in models without the slow checks, and relies on this test for them.
func TestEveryModelPassesTheFullChecks(t *testing.T) {
	all, err := models.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range all {
		source, err := models.Source(m.Plural)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := parse.Load(m.Plural+".yaml", source); err != nil {
			t.Error(err)
		}
	}
}

func TestEveryFieldAndOutputIsDocumented(t *testing.T) {
	for kind, m := range builtin(t) {
		m.Spec.Walk(func(f *model.Field) {
			if f.Name == "" {
				return
			}
			if f.Description == "" {
				t.Errorf("%s: %s has no description", kind, f.Path)
			}
			if f.Inline() && f.Type != model.Object && f.Example == nil && f.Default == nil {
				t.Errorf("%s: %s has neither an example nor a default", kind, f.Path)
			}
		})
		for _, output := range m.DeclaredOutputs {
			if output.Description == "" {
				t.Errorf("%s: the output %s has no description", kind, output.Name)
			}
		}
	}
}

// The samples are what cfn-lint sees, so a field that none sets would go unchecked.
func TestTheSamplesSetEveryField(t *testing.T) {
	set := map[string]bool{}
	var note func(path string, value any)
	note = func(path string, value any) {
		set[path] = true
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				note(path+"."+key, member)
			}
		case []any:
			for _, member := range value {
				note(path+"[]", member)
			}
		}
	}
	for _, m := range manifests(t, "testdata/specs/*.yaml") {
		note(m.Kind, m.Spec)
	}
	for kind, m := range builtin(t) {
		m.Spec.Walk(func(f *model.Field) {
			if f.Name != "" && f.Inline() && !set[kind+"."+f.Path] {
				t.Errorf("no %s in testdata/specs sets %s", kind, f.Path)
			}
		})
	}
}

func TestEveryKindHasAnExampleThatRenders(t *testing.T) {
	for kind := range builtin(t) {
		all := manifests(t, "../examples/"+strings.ToLower(kind)+".yaml")
		if !slices.ContainsFunc(all, func(m manifest) bool { return m.Kind == kind }) {
			t.Errorf("the example of %s holds no such object", kind)
		}
		for _, m := range all {
			m.evaluate(t)
		}
	}
}

func TestNoTemplateAssumesAPartition(t *testing.T) {
	china := cfn.Stack{Name: "the-stack", Account: "123456789012", Region: "cn-north-1", Partition: "aws-cn", URLSuffix: "amazonaws.com.cn"}
	for _, m := range manifests(t, "testdata/specs/*.yaml") {
		text, err := json.Marshal(m.evaluateIn(t, china))
		if err != nil {
			t.Fatal(err)
		}
		// What the samples and their references supply is in us-east-1, us-west-2 or, for a bucket, nowhere.
		rest := strings.NewReplacer(":us-east-1:", "!", ":us-west-2:", "!", "arn:aws:s3:::bucket-", "").Replace(string(text))
		for _, after := range strings.Split(rest, "arn:aws:")[1:] {
			if !strings.HasPrefix(strings.TrimLeft(after, "abcdefghijklmnopqrstuvwxyz-"), "!") {
				t.Errorf("%s has arn:aws:%.40s in China", m.Metadata.Name, after)
			}
		}
	}
	for _, name := range []string{"nodes-least", "managed-least"} {
		expect(t, sample(t, name).evaluateIn(t, china), `
			NodeInstanceRole.AssumeRolePolicyDocument.Statement.0.Principal: {Service: ec2.amazonaws.com.cn}`)
	}
}

// After a restore, a secret that is not shown to be empty counts as kept, and AWS's reasons are withheld for its sake.
func TestAnOutputShowsEachSecretThatIsUnset(t *testing.T) {
	for kind, m := range builtin(t) {
		template, err := m.Template()
		if err != nil {
			t.Fatal(err)
		}
		all := map[string]string{}
		for _, output := range m.DeclaredOutputs {
			all[output.LogicalID] = ""
		}
		for _, f := range m.Spec.Find(func(f *model.Field) bool { return f.Secret && !f.Required }) {
			if !slices.Contains(model.EmptyParameters(template.Root, all), f.Parameter) {
				t.Errorf("%s: no output exists only while %s is empty", kind, f.Path)
			}
		}
	}
}
