Transform: AWS::Serverless-2016-10-31
Globals:
  Function:
    Runtime: nodejs22.x
    Timeout: 10
Resources:
  Carts:
    Type: AWS::Serverless::SimpleTable
  Api:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://example-shop-code/53e4e33b823ad8c76bef617197267ce1
      Handler: index.handler
      Environment:
        Variables:
          TABLE:
            Ref: Carts
      Policies:
      - DynamoDBReadPolicy:
          TableName:
            Ref: Carts
      Events:
        List:
          Type: Api
          Properties:
            Path: /carts
            Method: get
Outputs:
  URL:
    Value:
      Fn::Sub: https://${ServerlessRestApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/${ServerlessRestApiProdStage}/carts
  RoleARN:
    Value:
      Fn::GetAtt:
      - ApiRole
      - Arn
