package sandbox_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/sandbox/cfn"
)

const (
	samHead     = "Transform: AWS::Serverless-2016-10-31\n"
	samFunction = samHead + "Resources: {F: {Type: AWS::Serverless::Function, Properties: {CodeUri: 's3://code/f.zip'}}}"
)

var idHash = regexp.MustCompile(`[0-9a-f]{10}$`)

func logicalIDs(st sandbox.Stack) string {
	var ids []string
	for id := range maps.Keys(st.Resources) {
		ids = append(ids, idHash.ReplaceAllString(id, "#"))
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func TestASAMStackIsCreatedUpdatedAndDeleted(t *testing.T) {
	w, body := newWorld(t), string(must(os.ReadFile("testdata/sam.yaml")))
	st := w.create("shop", body)
	equal(t, st.Status, "CREATE_COMPLETE")
	// aws-sam-translator 1.110.0 gives these for the same file, with # for a hash.
	const want = "Admin AdminDeployment# Adminv1Stage Bucket Flow FlowRole Hooks HooksApiGatewayDefaultStage Layer# Queue " +
		"ServerlessHttpApi ServerlessHttpApiApiGatewayDefaultStage ServerlessRestApi ServerlessRestApiDeployment# " +
		"ServerlessRestApiProdStage Table Topic Web WebAliaslive WebHttpPermission WebOwnHttpPermission WebOwnPermissionv1 " +
		"WebRestPermissionProd WebRole WebURLInvokeAllowPublicAccess WebUrl WebUrlPublicPermissions WebVersion# Worker " +
		"WorkerJobs WorkerNews WorkerNewsPermission WorkerNightly WorkerNightlyPermission WorkerOrders WorkerOrdersPermission " +
		"WorkerRows WorkerUploadPermission"
	equal(t, logicalIDs(st), want)
	equal(t, cfn.JSON(st.Resources["Web"].Properties["Environment"]), `{"Variables":{"LEVEL":"debug","STAGE":"test"}}`)
	contains(t, cfn.JSON(st.Resources["Bucket"].Properties), st.Resources["Worker"].PhysicalID)
	equal(t, st.Outputs["Alias"], st.Resources["WebAliaslive"].PhysicalID)
	equal(t, st.Outputs["Stage"], "v1")
	contains(t, st.Outputs["Layer"], ":layer:Layer:")

	updated := w.update("shop", strings.Replace(body, "web.zip", "web-2.zip", 1))
	equal(t, updated.Status, "UPDATE_COMPLETE")
	equal(t, logicalIDs(updated), want)
	equal(t, updated.Resources["Web"].PhysicalID, st.Resources["Web"].PhysicalID)
	equal(t, cfn.JSON(updated.Resources["Web"].Properties["Code"]), `{"S3Bucket":"code","S3Key":"web-2.zip"}`)
	equal(t, regexp.MustCompile(`WebVersion\w+ DELETE_SKIPPED`).MatchString(history(updated)), true)

	deleted := w.delete("shop")
	equal(t, deleted.Status, "DELETE_COMPLETE")
	contains(t, history(deleted), "Table DELETE_SKIPPED")
}

func TestGetTemplateHasBothStagesOfASAMTemplate(t *testing.T) {
	w := newWorld(t)
	w.create("shop", samFunction)
	at := func(stage types.TemplateStage) string {
		return *must(w.cfn.GetTemplate(t.Context(), &cloudformation.GetTemplateInput{StackName: new("shop"), TemplateStage: stage})).TemplateBody
	}
	equal(t, at(types.TemplateStageOriginal), samFunction)
	equal(t, at(""), at(types.TemplateStageProcessed))
	equal(t, strings.Contains(at(""), "Serverless"), false)
	equal(t, logicalIDs(w.create("copy", at(""))), "F FRole")
}

func TestSAMRunsOnWhatLoopsGive(t *testing.T) {
	st := newWorld(t).create("shop", `
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Resources:
  Fn::ForEach::Functions: [Name, [A, B], {"${Name}": {Type: AWS::Serverless::Function, Properties: {InlineCode: x}}}]`)
	equal(t, logicalIDs(st), "A ARole B BRole")
}

func TestWhatASAMStackIsRefusedFor(t *testing.T) {
	w := newWorld(t)
	for given, missing := range map[types.Capability]string{"CAPABILITY_IAM": "CAPABILITY_AUTO_EXPAND", "CAPABILITY_AUTO_EXPAND": "CAPABILITY_IAM"} {
		in := &cloudformation.CreateStackInput{StackName: new("shop"), TemplateBody: new(samFunction), Capabilities: []types.Capability{given}}
		refused(t, errOf(w.cfn.CreateStack(t.Context(), in)), "InsufficientCapabilitiesException", missing)
	}
	for body, want := range map[string]string{
		strings.Replace(samFunction, "s3://code/f.zip", "src/", 1):                                     "'CodeUri' is not a valid S3 Uri",
		strings.TrimPrefix(samFunction, samHead):                                                       "Unrecognized resource types",
		strings.Replace(samFunction, "::Function", "::Connector", 1):                                   "does not implement the type",
		strings.Replace(samFunction, "CodeUri", "Events: {E: {Type: MSK}}, CodeUri", 1):                "does not implement the event type MSK",
		strings.Replace(samFunction, "CodeUri", "DeploymentPreference: {Type: Linear}, CodeUri", 1):    "does not implement the property",
		strings.Replace(samFunction, "Resources: {", "Resources: {FRole: {Type: AWS::IAM::Role}, ", 1): "FRole already exists",
	} {
		refused(t, errOf(w.startCreate("shop", body)), "ValidationError", want)
	}
}

func TestASAMLayerKeepsItsDependenciesUnderItsNewID(t *testing.T) {
	w := newWorld(t)
	st := w.create("shop", samHead+`
Resources:
  First: {Type: AWS::SQS::Queue}
  Layer: {Type: AWS::Serverless::LayerVersion, DependsOn: First, Properties: {ContentUri: "s3://code/layer.zip"}}
  One: {Type: AWS::SQS::Queue, DependsOn: Layer}
  Both: {Type: AWS::SQS::Queue, DependsOn: [First, Layer]}
Outputs:
  Dotted: {Value: !GetAtt Layer.LayerVersionArn}
  Listed: {Value: !GetAtt [Layer, LayerVersionArn]}
  InText: {Value: !Sub "${Layer.LayerVersionArn}"}`)
	equal(t, st.Status, "CREATE_COMPLETE")
	equal(t, len(st.Outputs), 3)
	processed := must(w.cfn.GetTemplate(t.Context(), &cloudformation.GetTemplateInput{StackName: new("shop")})).TemplateBody
	equal(t, regexp.MustCompile(`"DependsOn":\s*"First"`).MatchString(*processed), true)
}
