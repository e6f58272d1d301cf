package models_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/aws-operator/aws-operator/internal/driver/nodegroup"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
	"github.com/aws-operator/aws-operator/models"
)

// manifest is an object of the cluster "test" and the namespace "shop".
type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     map[string]any
}

func object(t *testing.T, kind, name, spec string) manifest {
	t.Helper()
	m := manifest{Kind: kind}
	m.Metadata.Name = name
	if err := utilyaml.Unmarshal([]byte(spec), &m.Spec); err != nil {
		t.Fatal(err)
	}
	return m
}

// manifests reads the objects of built-in kinds from the files that match.
func manifests(t *testing.T, pattern string) []manifest {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	var all []manifest
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for document := range strings.SplitSeq(string(data), "\n---\n") {
			fields := object(t, "", "", document).Spec
			m := manifest{Kind: fields["kind"].(string)}
			m.Metadata.Name = at(fields, "metadata.name").(string)
			m.Spec, _ = fields["spec"].(map[string]any)
			if builtin(t)[m.Kind] != nil {
				all = append(all, m)
			}
		}
	}
	return all
}

// sample returns the object of that name in testdata/specs.
func sample(t *testing.T, name string) manifest {
	t.Helper()
	all := manifests(t, "testdata/specs/*.yaml")
	i := slices.IndexFunc(all, func(m manifest) bool { return m.Metadata.Name == name })
	if i < 0 {
		t.Fatalf("testdata/specs has no object named %s", name)
	}
	return all[i]
}

// builtin returns the kinds that have a template of their own.
func builtin(t *testing.T) map[string]*model.Model {
	t.Helper()
	all, err := models.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	byKind := map[string]*model.Model{}
	for _, m := range all {
		if !m.Passthrough {
			byKind[m.Kind] = m
		}
	}
	return byKind
}

// lookups stands in for the node group driver.
var lookups = map[string]string{
	"cluster.endpoint":                     "https://test.eks.example.com",
	"cluster.certificateAuthority":         "Q0E=",
	"cluster.serviceCIDR":                  "172.20.0.0/16",
	"networking.vpcID":                     "vpc-1",
	"networking.controlPlaneSecurityGroup": "sg-cluster",
	"node.imageID":                         "ami-1",
}

// outputOf stands in for the outputs of other objects. Those named *-fullest have a KMS key, and a topic is under
// AWS's own unless it is named *-plain.
func outputOf(name, output string) (string, bool) {
	if output == "spec.encrypted" {
		return strconv.FormatBool(!strings.HasSuffix(name, "-plain")), true
	}
	format, ok := map[string]string{
		"deadLetterQueueARN": "arn:aws:sqs:us-east-1:123456789012:%s-dlq",
		"keyARN":             "arn:aws:kms:us-east-1:123456789012:key/%s",
		"certificateARN":     "arn:aws:acm:us-east-1:123456789012:certificate/%s",
		"instanceARN":        "arn:aws:rds:us-east-1:123456789012:db:%s",
		"clusterARN":         "arn:aws:rds:us-east-1:123456789012:cluster:%s",
		"connectARN":         "arn:aws:rds-db:us-east-1:123456789012:dbuser:%s",
		"masterSecretARN":    "arn:aws:secretsmanager:us-east-1:123456789012:secret:%s",
		"groupID":            "sg-of-%s",
		"dnsName":            "%s.elb.amazonaws.com",
		"hostedZoneID":       "zone-of-%s",
		"bucketARN":          "arn:aws:s3:::%s",
		"queueARN":           "arn:aws:sqs:us-east-1:123456789012:%s",
		"queueURL":           "https://sqs.us-east-1.amazonaws.com/123456789012/%s",
		"topicARN":           "arn:aws:sns:us-east-1:123456789012:%s",
		"tableARN":           "arn:aws:dynamodb:us-east-1:123456789012:table/%s",
		"kmsKeyID":           "alias/%s",
	}[output]
	// The fullest databases have IAM authentication and a password of their own, and the others neither.
	onlyFullest, fullest := output == "kmsKeyID" || output == "connectARN", strings.HasSuffix(name, "-fullest")
	return fmt.Sprintf(format, name), ok && (fullest && output != "masterSecretARN" || !fullest && !onlyFullest)
}

// render does what the operator does before it calls AWS. The override may be empty.
func (m manifest) render(t *testing.T, override string) (*model.Rendered, error) {
	t.Helper()
	kind := builtin(t)[m.Kind]
	references, err := kind.References(m.Spec)
	if err != nil {
		return nil, err
	}
	var outside []model.Value
	for _, reference := range references {
		text, ok := outputOf(reference.OutputRef.Name, reference.OutputRef.Output)
		if !ok {
			text = ""
		}
		outside = append(outside, model.Value{Path: reference.TargetPath, Text: text, Ref: true})
	}
	if path, ok := at(m.Spec, "stack.valuesFrom.0.targetPath").(string); ok {
		outside = append(outside, model.Value{Path: path, Text: "from-a-secret-of-some-length", Secret: true})
	}
	values, err := kind.Merge(m.Spec, outside)
	if err != nil {
		return nil, err
	}
	if kind.Driver == nodegroup.Definition.Name {
		filled := maps.Clone(lookups)
		maps.DeleteFunc(filled, func(path, _ string) bool { return values.Text(path) != "" })
		if values, err = values.With(filled); err != nil {
			return nil, err
		}
	}
	return kind.Render(model.Input{Name: m.Metadata.Name, Namespace: "shop", ClusterName: "test", Values: values, Override: override})
}

// evaluated is what CloudFormation makes of a render: each resource's properties and attributes by logical ID, and
// the outputs under "Outputs". Every scalar is a string, a Ref reads <ID> and a GetAtt <ID.Name>.
type evaluated map[string]any

type placeholders struct{}

func (placeholders) Attribute(id, name string) (any, error) {
	return "<" + strings.TrimSuffix(id+"."+name, ".") + ">", nil
}

func (placeholders) Import(name string) (string, error) { return "", fmt.Errorf("no export %s", name) }

func (placeholders) StackOutput(cfn.StackOutput) (string, error) {
	return "", errors.New("there is no other stack")
}

var commercial = cfn.Stack{Name: "the-stack", Account: "123456789012", Region: "us-east-1", Partition: "aws", URLSuffix: "amazonaws.com"}

func (m manifest) evaluate(t *testing.T) evaluated {
	t.Helper()
	return m.evaluateIn(t, commercial)
}

// evaluateIn uses the sandbox's evaluator, which shares no code with the compiler.
func (m manifest) evaluateIn(t *testing.T, stack cfn.Stack) evaluated {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s %s: %v", m.Kind, m.Metadata.Name, err)
		}
	}
	rendered, err := m.render(t, "")
	check(err)
	template, err := cfn.Parse(rendered.Body)
	check(err)
	parameters, err := template.Values(rendered.Parameters)
	check(err)
	instance, err := template.Bind(parameters, stack)
	check(err)
	outputs := map[string]any{}
	result := evaluated{"Outputs": outputs}
	for _, id := range slices.Concat(instance.Waves...) {
		definition, err := instance.Resource(id, placeholders{})
		check(err)
		resource := map[string]any{}
		maps.Copy(resource, definition.Properties)
		for name, text := range definition.Attributes {
			resource[name] = decode(t, text)
		}
		result[id] = resource
	}
	list, err := instance.Outputs(placeholders{})
	check(err)
	for _, output := range list {
		outputs[output.Key] = output.Value
	}
	return result
}

// decode reads YAML or JSON as CloudFormation does, with every scalar a string.
func decode(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := utilyaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return stringScalars(value)
}

func stringScalars(value any) any {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			value[key] = stringScalars(member)
		}
	case []any:
		for i, member := range value {
			value[i] = stringScalars(member)
		}
	default:
		return fmt.Sprint(value)
	}
	return value
}

// at follows a dotted path of keys and indexes, and gives nil where it ends early.
func at(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case evaluated:
			value = parent[step]
		case map[string]any:
			value = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

// expect takes YAML that maps paths to their exact values. A null says that there must be nothing.
func expect(t *testing.T, got any, paths string) {
	t.Helper()
	for path, want := range decode(t, strings.ReplaceAll(paths, "\t", "")).(map[string]any) {
		if diff := cmp.Diff(want, at(got, path)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", path, diff)
		}
	}
}
