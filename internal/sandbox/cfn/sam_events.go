package cfn

import (
	"maps"
	"slices"
)

// invoked is the function or alias that events reach.
type invoked struct{ name, arn fields }

// event makes what one entry of a function's Events stands for. id is the function's logical ID and the entry's name.
func (x *samExpansion) event(r samResource, id string, event fields, target invoked) {
	p := object(event["Properties"])
	switch typ := Text(event["Type"]); typ {
	case "Api", "HttpApi":
		x.route(r, id, typ, p, target)
	case "SQS", "Kinesis", "DynamoDB":
		mapping := pick(p, "BatchSize Enabled FilterCriteria FunctionResponseTypes MaximumBatchingWindowInSeconds ScalingConfig StartingPosition")
		mapping["FunctionName"], mapping["EventSourceArn"] = target.name, p["Stream"]
		if typ == "SQS" {
			mapping["EventSourceArn"] = p["Queue"]
		}
		x.add(r, id, "AWS::Lambda::EventSourceMapping", mapping)
	case "SNS":
		x.refuse(r.id, p, "SqsSubscription")
		subscription := pick(p, "FilterPolicy FilterPolicyScope RedrivePolicy Region")
		subscription["Protocol"], subscription["Endpoint"], subscription["TopicArn"] = "lambda", target.arn, p["Topic"]
		x.add(r, id, "AWS::SNS::Subscription", subscription)
		x.permit(r, id+"Permission", target, fields{"Principal": "sns.amazonaws.com", "SourceArn": p["Topic"]})
	case "Schedule", "EventBridgeRule", "CloudWatchEvent":
		x.refuse(r.id, p, "DeadLetterConfig")
		rule := pick(p, "Description EventBusName Name State")
		rule["ScheduleExpression"], rule["EventPattern"] = p["Schedule"], p["Pattern"]
		rule["Targets"] = []any{fields{"Id": id + "LambdaTarget", "Arn": target.arn}}
		x.add(r, id, "AWS::Events::Rule", rule)
		x.permit(r, id+"Permission", target, fields{"Principal": "events.amazonaws.com", "SourceArn": getAtt(id, "Arn")})
	case "S3":
		x.permit(r, id+"Permission", target, fields{"Principal": "s3.amazonaws.com", "SourceAccount": ref("AWS::AccountId")})
		x.notify(r, id+"Permission", p, target)
	default:
		x.unsupported(r.id, "the event type "+typ)
	}
}

func (x *samExpansion) permit(r samResource, id string, target invoked, properties fields) {
	permission := fields{"Action": "lambda:InvokeFunction", "FunctionName": target.name}
	maps.Copy(permission, properties)
	x.add(r, id, "AWS::Lambda::Permission", permission)
}

// notify adds the function to a bucket's notifications. S3 checks the permission then, so the bucket waits for it.
func (x *samExpansion) notify(r samResource, permission string, event fields, target invoked) {
	id := Text(object(event["Bucket"])["Ref"])
	bucket := object(x.made[id])
	if bucket["Type"] != "AWS::S3::Bucket" {
		x.invalid(r.id, "S3 events must reference an S3 bucket in the same template.")
		return
	}
	var configurations []any
	for _, name := range Strings(event["Events"]) {
		configuration := pick(event, "Filter")
		configuration["Event"], configuration["Function"] = name, target.arn
		configurations = append(configurations, configuration)
	}
	bucket = object(withGlobals(bucket, fields{"Properties": fields{"NotificationConfiguration": fields{"LambdaConfigurations": configurations}}}))
	if r.body["Condition"] == nil {
		bucket["DependsOn"] = anyList(slices.Concat(Strings(bucket["DependsOn"]), []string{permission}))
	} else {
		x.unsupported(r.id, "an S3 event of a function with a Condition")
	}
	x.made[id] = bucket
}
