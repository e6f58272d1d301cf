package derive

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// draftOf drafts a type whose schema has these keys besides typeName, in YAML.
func draftOf(t *testing.T, typeName, schema string, options TypeOptions) *Draft {
	t.Helper()
	options.Kind = "Thing"
	draft, err := FromType(typeName, "s.yaml", []byte("typeName: "+typeName+"\n"+schema), options)
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func renderWith(t *testing.T, m *model.Model, text string) *template.Node {
	t.Helper()
	var spec map[string]any
	if err := yaml.Unmarshal([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	values, err := m.Merge(spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := m.Render(model.Input{Name: "n", ClusterName: "c", Values: values})
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := template.Parse("rendered", []byte(rendered.Body))
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Root
}

func expectOutputs(t *testing.T, draft *Draft, conditions map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, output := range renderWith(t, draft.Model, "{}").Get("Outputs").Entries() {
		got[output.Key] = output.Value.Get("Condition").Scalar()
	}
	if diff := cmp.Diff(conditions, got); diff != "" {
		t.Errorf("the outputs and their conditions differ (-want +got):\n%s", diff)
	}
}

const dbCluster = `
properties:
  Engine: &text {type: string}
  EngineMode: *text
  MasterUsername: *text
  ManageMasterUserPassword: {type: boolean}
  MasterUserSecret: {properties: {KmsKeyId: *text, SecretArn: *text}}
  DBClusterArn: *text
  Endpoint: {properties: {Address: *text}}
  ReadEndpoint: {properties: {Address: *text}}
  StorageThroughput: {type: integer}
readOnlyProperties: [/properties/DBClusterArn, /properties/Endpoint, /properties/Endpoint/Address, /properties/ReadEndpoint/Address,
  /properties/MasterUserSecret/SecretArn, /properties/StorageThroughput]
`

func TestADatabaseClusterHasOnlyOutputsThatExist(t *testing.T) {
	want := map[string]string{
		"DBClusterArn": "", "EndpointAddress": "", "PhysicalID": "",
		"MasterUserSecretSecretArn": "IsManageMasterUserPassword", "ReadEndpointAddress": "ServesReaders",
	}
	draft := draftOf(t, "AWS::RDS::DBCluster", dbCluster, TypeOptions{})
	expectOutputs(t, draft, want)
	example := map[string]any{"engine": "aurora-postgresql", "masterUsername": "dbadmin", "manageMasterUserPassword": true}
	if diff := cmp.Diff(example, draft.Model.ExampleSpec()); diff != "" {
		t.Errorf("the example differs (-want +got):\n%s", diff)
	}
	want["StorageThroughput"] = ""
	all := draftOf(t, "AWS::RDS::DBCluster", dbCluster, TypeOptions{AllOutputs: true})
	expectOutputs(t, all, want)
	if !strings.Contains(all.warnings(), "may lack: StorageThroughput;") {
		t.Errorf("got the warnings %s", all.warnings())
	}
}

func TestAPartIsAnOutputWhenItsInnermostOptionalParentIsSet(t *testing.T) {
	expectOutputs(t, draftOf(t, gadget, `
properties:
  Slug: &text {type: string}
  Status: *text
  Endpoint: {properties: {Address: *text}}
  Report: {properties: {Id: *text}}
  Audit: {properties: {Table: {properties: {Days: *text, Arn: *text}}}}
primaryIdentifier: [/properties/Slug]
readOnlyProperties: [/properties/Slug, /properties/Status, /properties/Endpoint/Address, /properties/Report/Id, /properties/Audit/Table/Arn]
`, TypeOptions{}), map[string]string{"Slug": "", "EndpointAddress": "", "AuditTableArn": "HasAuditTable", "PhysicalID": ""})
}

func TestACachesEndpointFollowsItsClusterMode(t *testing.T) {
	m := draftOf(t, "AWS::ElastiCache::ReplicationGroup", `
properties:
  ClusterMode: &text {type: string}
  CacheParameterGroupName: *text
  NumNodeGroups: {type: integer}
  NodeGroupConfiguration: {items: *text}
  PrimaryEndPoint: {properties: {Address: *text}}
readOnlyProperties: [/properties/PrimaryEndPoint/Address]
`, TypeOptions{}).Model
	for spec, want := range map[string]string{
		"{}": "true", "clusterMode: Enabled": "false", "nodeGroupConfiguration: [a, b]": "false", "cacheParameterGroupName: default.redis7.cluster.on": "false",
	} {
		if got := renderWith(t, m, spec).Get("Conditions").Get("Unsharded").JSON(); got != `{"Fn::Equals":["`+want+`","true"]}` {
			t.Errorf("%s: Unsharded is %s, want %s", spec, got, want)
		}
	}
}

func TestDataOutlivesItsResource(t *testing.T) {
	for _, tc := range []struct{ typeName, spec, onDelete, onReplace string }{
		{"AWS::RDS::DBCluster", "{}", "Snapshot", "Snapshot"},
		{"AWS::RDS::DBInstance", "{}", "Snapshot", "Snapshot"},
		{"AWS::RDS::DBInstance", "dbClusterIdentifier: a", "Delete", "Delete"},
		{"AWS::ElastiCache::CacheCluster", "engine: redis", "Snapshot", "Snapshot"},
		{"AWS::ElastiCache::CacheCluster", "engine: memcached", "Delete", "Delete"},
		{"AWS::Logs::LogGroup", "{}", "RetainExceptOnCreate", "Retain"},
		{"AWS::Neptune::DBInstance", "{}", "", ""},
		{"AWS::AppSync::ApiKey", "{}", "", ""},
		{"AWS::SNS::Topic", "{}", "", ""},
	} {
		draft := draftOf(t, tc.typeName, "properties: {Engine: {type: string}, DBClusterIdentifier: {type: string}}", TypeOptions{})
		resource := renderWith(t, draft.Model, tc.spec).Get("Resources").Entries()[0].Value
		if resource.Get("DeletionPolicy").Scalar() != tc.onDelete || resource.Get("UpdateReplacePolicy").Scalar() != tc.onReplace {
			t.Errorf("%v: got %s", tc, resource.JSON())
		}
		if strings.Contains(draft.warnings(), "DeletionPolicy") != (tc.onDelete != "") {
			t.Errorf("%v: got the warnings %s", tc, draft.warnings())
		}
	}
}

func TestOnlyATypeThatGivesRightsIsWarnedAbout(t *testing.T) {
	for typeName, want := range map[string]bool{"AWS::IAM::Role": true, "AWS::SSO::Assignment": true, "AWS::SNS::Topic": false} {
		if got := draftOf(t, typeName, "", TypeOptions{}).warnings(); strings.Contains(got, "become an administrator") != want {
			t.Errorf("%s: got the warnings %s", typeName, got)
		}
	}
}

func TestThePolicyHasTheHandlersPermissions(t *testing.T) {
	draft := draftOf(t, gadget, `
tagging: {permissions: ["shop:Tag"]}
handlers:
  create: {permissions: ["shop:Create", "shop:Get", "iam:PassRole", "iam:GetRole"]}
  read: {permissions: ["shop:Get"]}
  update: {permissions: ["", "shop Update"]}
  delete: {permissions: ["shop:Delete"]}
  list: {permissions: ["shop:List"]}
`, TypeOptions{})
	var policy struct{ Statement []statement }
	if err := json.Unmarshal(draft.Policy, &policy); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range policy.Statement {
		got = append(got, fmt.Sprintf("%s %s %s", s.Effect, s.Action, s.Resource))
	}
	if want := []string{"Allow [shop:Get] *", "Allow [iam:GetRole shop:Create shop:Delete shop:Tag] *", "Allow [iam:PassRole] *"}; !slices.Equal(got, want) {
		t.Errorf("got the statements %q", got)
	}
	for _, want := range []string{"allows iam:PassRole on every resource", `not in the policy: "shop Update"`} {
		if !strings.Contains(draft.warnings(), want) {
			t.Errorf("no warning %q in %s", want, draft.warnings())
		}
	}
	if !Unedited(draft.Policy) || Unedited(bytes.Replace(draft.Policy, []byte(`"*"`), []byte(`"arn:narrow"`), 1)) {
		t.Error("a policy must count as edited once it is, and not before")
	}
	if none := draftOf(t, gadget, "", TypeOptions{}); none.Policy != nil || !strings.Contains(none.warnings(), "no IAM policy") {
		t.Errorf("without handlers: got %s and the warnings %s", none.Policy, none.warnings())
	}
}
