package sandbox_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/aws-operator/aws-operator/internal/sandbox"
)

func TestAStackReadsAnothersOutputWithoutHoldingIt(t *testing.T) {
	w := newWorld(t)
	const reader = `Resources: {R: {Type: A::B::C, Properties: {V: !GetStackOutput {StackName: data, OutputName: Name}}}}`
	contains(t, history(w.create("early", reader)), "Stack with id data does not exist")
	w.create("data", "Resources: {T: {Type: AWS::SNS::Topic}}\nOutputs: {Name: {Value: orders}}")
	equal(t, w.create("worker", reader).Resources["R"].Properties["V"], any("orders"))
	contains(t, history(w.create("typo", strings.Replace(reader, ": Name", ": Nam", 1))), "has no output Nam")
	equal(t, w.delete("data").Status, "DELETE_COMPLETE")
}

func TestAParameterThatAStackMadeCanBeRead(t *testing.T) {
	w := newWorld(t)
	const reader = `Parameters: {V: {Type: "AWS::SSM::Parameter::Value<String>", Default: /version}}
Resources: {R: {Type: A::B::C, Properties: {V: !Ref V}}}`
	w.create("toolkit", `Resources: {P: {Type: AWS::SSM::Parameter, Properties: {Name: /version, Type: String, Value: "30"}}}`)
	equal(t, w.create("app", reader).Resources["R"].Properties["V"], any("30"))
	refused(t, errOf(w.as("other", "eu-west-1").startCreate("app", reader)), "ValidationError", "Unable to fetch parameters")
	w.delete("toolkit")
	refused(t, errOf(w.startCreate("late", reader)), "ValidationError", "Unable to fetch parameters")
}

func TestAnAssetIsPublishedBeforeItsFunction(t *testing.T) {
	w, ctx, bucket := newWorld(t), t.Context(), new("assets")
	const function = `Resources: {F: {Type: AWS::Lambda::Function, Properties: {Code: {S3Bucket: assets, S3Key: a.zip}}}}`
	w.CreateBucket(sandbox.Scope{}, "assets")
	contains(t, history(w.create("early", function)), "NoSuchKey")

	client := s3.NewFromConfig(w.config)
	equal(t, must(client.GetBucketLocation(ctx, &s3.GetBucketLocationInput{Bucket: bucket})).LocationConstraint, "")
	rules := must(client.GetBucketEncryption(ctx, &s3.GetBucketEncryptionInput{Bucket: bucket})).ServerSideEncryptionConfiguration.Rules
	equal(t, rules[0].ApplyServerSideEncryptionByDefault.SSEAlgorithm, "AES256")
	for _, key := range []string{"a.json", "a.zip", "b.zip"} {
		must(client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: &key, Body: strings.NewReader("code")}))
	}
	var listed []string
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: bucket, Prefix: new("a."), MaxKeys: new(int32(1))}); pages.HasMorePages(); {
		listed = append(listed, *must(pages.NextPage(ctx)).Contents[0].Key)
	}
	equal(t, strings.Join(listed, " "), "a.json a.zip")
	equal(t, w.create("app", function).Status, "CREATE_COMPLETE")
}
