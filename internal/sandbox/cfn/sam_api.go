package cfn

import (
	"cmp"
	"strings"
)

// route adds an event to the API that it names, or else to the implicit one. typ is Api or HttpApi.
func (x *samExpansion) route(r samResource, id, typ string, event fields, target invoked) {
	x.refuse(r.id, event, "Auth")
	property, api, implicit := "ApiId", "ServerlessHttpApi", fields{}
	if typ == "Api" {
		property, api, implicit = "RestApiId", "ServerlessRestApi", fields{"StageName": "Prod"}
	}
	if named := event[property]; named != nil {
		api = cmp.Or(Text(object(named)["Ref"]), Text(named))
	} else if x.declared[api] == nil {
		x.declared[api] = fields{"Type": samPrefix + typ, "Properties": implicit}
	}
	declared := object(x.declared[api])
	if declared["Type"] != samPrefix+typ {
		x.invalid(r.id, property+" must be a valid reference to an '"+samPrefix+typ+"' resource in same template.")
		return
	}
	path, method := cmp.Or(Text(event["Path"]), "$default"), strings.ToLower(cmp.Or(Text(event["Method"]), "any"))
	var operation any = fields{"x-amazon-apigateway-integration": fields{"type": "aws_proxy", "httpMethod": "POST", "uri": fields{"Fn::Sub": []any{
		"arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${Function}/invocations", fields{"Function": target.arn},
	}}}}
	if condition := r.body["Condition"]; condition != nil {
		operation = fields{"Fn::If": []any{condition, operation, ref("AWS::NoValue")}}
	}
	x.routes[api] = object(withGlobals(x.routes[api], fields{path: fields{method: operation}}))

	id += "Permission"
	if typ == "Api" {
		id += stageInID(object(declared["Properties"])["StageName"], "Stage")
	}
	x.permit(r, id, target, fields{
		"Principal": "apigateway.amazonaws.com",
		"SourceArn": fields{"Fn::Sub": "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${" + api + "}/*"},
	})
}

// stageInID is a stage's name as a part of a logical ID. computed stands in for one that a function gives.
func stageInID(name any, computed string) string {
	if text, literal := name.(string); literal {
		return nonAlphanumeric.ReplaceAllString(text, "")
	}
	return computed
}

// definition returns the properties that hold an API's OpenAPI document.
func (x *samExpansion) definition(r samResource) fields {
	x.refuse(r.id, r.properties, "Auth", "Domain")
	if r.properties["DefinitionUri"] != nil {
		return fields{"BodyS3Location": x.location(r, "DefinitionUri", "Bucket", "Key", "Version")}
	}
	if given := r.properties["DefinitionBody"]; given != nil {
		return fields{"Body": given}
	}
	return fields{"Body": fields{"info": fields{"version": "1.0", "title": ref("AWS::StackName")}, "paths": x.routes[r.id]}}
}

func (x *samExpansion) restAPI(r samResource) {
	name := r.properties["StageName"]
	if name == nil {
		x.invalid(r.id, "Missing required property 'StageName'.")
	}
	api := x.definition(r)
	deployment, stageID := hashed(r.id+"Deployment", api), r.id+stageInID(name, "")+"Stage"
	api["Name"], api["Description"] = r.properties["Name"], r.properties["Description"]
	x.add(r, r.id, "AWS::ApiGateway::RestApi", api)
	x.add(r, deployment, "AWS::ApiGateway::Deployment", fields{"RestApiId": ref(r.id)})
	stage := pick(r.properties, "AccessLogSetting MethodSettings StageName TracingEnabled Variables")
	stage["RestApiId"], stage["DeploymentId"] = ref(r.id), ref(deployment)
	x.add(r, stageID, "AWS::ApiGateway::Stage", stage)
	x.renamed[r.id+".Deployment"], x.renamed[r.id+".Stage"] = deployment, stageID
}

func (x *samExpansion) httpAPI(r samResource) {
	x.add(r, r.id, "AWS::ApiGatewayV2::Api", x.definition(r))
	stage := pick(r.properties, "AccessLogSettings DefaultRouteSettings RouteSettings StageName StageVariables")
	stageID := r.id + stageInID(stage["StageName"], "") + "Stage"
	if stage["StageName"] == nil || stage["StageName"] == "$default" {
		stage["StageName"], stageID = "$default", r.id+"ApiGatewayDefaultStage"
	}
	stage["ApiId"], stage["AutoDeploy"] = ref(r.id), "true"
	x.add(r, stageID, "AWS::ApiGatewayV2::Stage", stage)
	x.renamed[r.id+".Stage"] = stageID
}
