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
      CodeUri: api/
      Handler: index.handler
      Environment:
        Variables: {TABLE: !Ref Carts}
      Policies:
        - DynamoDBReadPolicy: {TableName: !Ref Carts}
      Events:
        List:
          Type: Api
          Properties: {Path: /carts, Method: get}
Outputs:
  URL:
    Value: !Sub https://${ServerlessRestApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/${ServerlessRestApiProdStage}/carts
  RoleARN:
    Value: !GetAtt ApiRole.Arn
