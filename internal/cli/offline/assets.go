package offline

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

const samFunction = "AWS::Serverless::Function"

// packaged lists the properties in which sam package and aws cloudformation package replace a local path.
var packaged = map[string]string{
	samFunction:                                 "CodeUri",
	"AWS::Serverless::Api":                      "DefinitionUri",
	"AWS::Serverless::Application":              "Location",
	"AWS::Serverless::HttpApi":                  "DefinitionUri",
	"AWS::Serverless::LayerVersion":             "ContentUri",
	"AWS::Serverless::StateMachine":             "DefinitionUri",
	"AWS::ApiGateway::RestApi":                  "BodyS3Location",
	"AWS::ApiGatewayV2::Api":                    "BodyS3Location",
	"AWS::AppSync::FunctionConfiguration":       "CodeS3Location RequestMappingTemplateS3Location ResponseMappingTemplateS3Location",
	"AWS::AppSync::GraphQLSchema":               "DefinitionS3Location",
	"AWS::AppSync::Resolver":                    "CodeS3Location RequestMappingTemplateS3Location ResponseMappingTemplateS3Location",
	"AWS::CloudFormation::Stack":                "TemplateURL",
	"AWS::ElasticBeanstalk::ApplicationVersion": "SourceBundle",
	"AWS::Lambda::Function":                     "Code",
	"AWS::Lambda::LayerVersion":                 "Content",
	"AWS::StepFunctions::StateMachine":          "DefinitionS3Location",
}

// localPaths finds the files that a template names on its author's disk.
func localPaths(t *template.Template) (found []finding) {
	check := func(value *template.Node, what string, certain bool) {
		if path := value.Scalar(); path != "" && !strings.Contains(path, "://") && !strings.Contains(path, "{{resolve:") {
			found = append(found, finding{
				line: value.Line, certain: certain, message: fmt.Sprintf("%s is the local path %q, which the operator cannot upload", what, path),
				hint: "run sam package or aws cloudformation package, and use its output",
			})
		}
	}
	for _, resource := range t.Root.Get("Resources").Entries() {
		typ, properties := resource.Value.Get("Type").Scalar(), resource.Value.Get("Properties")
		if typ == samFunction && (properties.Get("InlineCode") != nil || properties.Get("PackageType").Scalar() == "Image") {
			continue
		}
		// SAM reads all of its resources, and CloudFormation only those whose condition holds.
		certain := strings.HasPrefix(typ, "AWS::Serverless::") && typ != "AWS::Serverless::Application" || resource.Value.Get("Condition") == nil
		for name := range strings.FieldsSeq(packaged[typ]) {
			value := properties.Get(name)
			if value == nil && typ == samFunction {
				value = t.Root.Get("Globals").Get("Function").Get(name)
			}
			check(value, name+" of "+resource.Key, certain)
		}
	}
	t.Root.Walk(func(n *template.Node) {
		if include := n.Get("Fn::Transform"); include.Get("Name").Scalar() == "AWS::Include" {
			check(include.Get("Parameters").Get("Location"), "the Location of AWS::Include", true)
		}
	})
	return found
}

// cdkStore matches the bucket and the repository that cdk bootstrap makes, with any qualifier.
var cdkStore = regexp.MustCompile(`\bcdk-[\w-]{1,10}-(container-)?assets-(\d{12}|\$\{AWS::AccountId\})`)

// cdkAssets warns once of a template that needs CDK's assets. Only AWS knows whether they are published.
func cdkAssets(t *template.Template) []finding {
	for _, resource := range t.Root.Get("Resources").Entries() {
		// The metadata also tells of an asset in a bucket of the app's own choice.
		uses := resource.Value.Get("Metadata").Get("aws:asset:path") != nil
		resource.Value.Get("Properties").Walk(func(n *template.Node) { uses = uses || cdkStore.MatchString(n.Scalar()) })
		if uses {
			return []finding{{
				line: resource.Line, message: resource.Key + " uses a CDK asset, which the operator cannot upload",
				hint: "before you apply, run npx cdk publish-assets --app cdk.out --all --unstable=publish-assets",
			}}
		}
	}
	return nil
}
