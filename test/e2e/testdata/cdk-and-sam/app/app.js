const cdk = require("aws-cdk-lib");
const lambda = require("aws-cdk-lib/aws-lambda");
const sqs = require("aws-cdk-lib/aws-sqs");
const { SqsEventSource } = require("aws-cdk-lib/aws-lambda-event-sources");

const app = new cdk.App();
const data = new cdk.Stack(app, "ShopData");
const orders = new sqs.Queue(data, "Orders");

const worker = new cdk.Stack(app, "ShopWorker");
new lambda.Function(worker, "Worker", {
  runtime: lambda.Runtime.NODEJS_22_X,
  handler: "index.handler",
  code: lambda.Code.fromAsset("worker"),
  events: [new SqsEventSource(orders)],
});
