Transform: AWS::Serverless-2016-10-31
Globals:
  Function:
    Runtime: nodejs22.x
    Handler: index.handler
    Environment:
      Variables: {STAGE: test, LEVEL: info}
Conditions:
  Never: {"Fn::Equals": [a, b]}
Resources:
  Queue: {Type: AWS::SQS::Queue}
  Topic: {Type: AWS::SNS::Topic}
  Table:
    Type: AWS::Serverless::SimpleTable
    DeletionPolicy: Retain
    Properties:
      PrimaryKey: {Name: cart, Type: Number}
  Layer:
    Type: AWS::Serverless::LayerVersion
    Properties: {ContentUri: "s3://code/layer.zip"}
  Web:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://code/web.zip
      AutoPublishAlias: live
      Layers: [{Ref: Layer}]
      Environment:
        Variables: {LEVEL: debug}
      FunctionUrlConfig: {AuthType: NONE}
      Policies:
        - AmazonS3ReadOnlyAccess
        - DynamoDBReadPolicy: {TableName: {Ref: Table}}
        - Statement: [{Effect: Allow, Action: "sns:Publish", Resource: {Ref: Topic}}]
      Events:
        Rest: {Type: Api, Properties: {Path: /a, Method: get}}
        Own: {Type: Api, Properties: {Path: /b, Method: post, RestApiId: {Ref: Admin}}}
        Http: {Type: HttpApi}
        OwnHttp: {Type: HttpApi, Properties: {ApiId: {Ref: Hooks}, Path: /c, Method: get}}
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      InlineCode: "exports.handler = () => {}"
      Role: arn:aws:iam::123456789012:role/worker
      Events:
        Jobs: {Type: SQS, Properties: {Queue: {"Fn::GetAtt": [Queue, Arn]}, BatchSize: 5}}
        Rows: {Type: DynamoDB, Properties: {Stream: "arn:aws:dynamodb:us-east-1:123456789012:table/t/stream/1", StartingPosition: LATEST}}
        News: {Type: SNS, Properties: {Topic: {Ref: Topic}}}
        Nightly: {Type: Schedule, Properties: {Schedule: rate(1 day)}}
        Orders: {Type: EventBridgeRule, Properties: {Pattern: {source: [shop]}}}
        Upload: {Type: S3, Properties: {Bucket: {Ref: Bucket}, Events: "s3:ObjectCreated:*"}}
  Bucket: {Type: AWS::S3::Bucket}
  Unused:
    Type: AWS::Serverless::Function
    Condition: Never
    Properties: {CodeUri: {Bucket: code, Key: unused.zip}}
  Admin:
    Type: AWS::Serverless::Api
    Properties: {StageName: v1}
  Hooks: {Type: AWS::Serverless::HttpApi}
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: s3://code/flow.json
      Policies: [AWSLambdaRole]
Outputs:
  Alias: {Value: {Ref: Web.Alias}}
  Version: {Value: {"Fn::Sub": "${Web.Version}"}}
  Stage: {Value: {Ref: Admin.Stage}}
  Layer: {Value: {Ref: Layer}}
