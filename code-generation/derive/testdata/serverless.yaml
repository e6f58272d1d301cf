Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Parameters:
  Stage: &text {Type: String, Default: &stage prod}
  Team: *text
  Names: {Type: CommaDelimitedList, Default: "a,b"}
  aLimit: {Type: Number, Default: 1}
Globals:
  Function:
    Environment: {Variables: {STAGE: !Ref Stage, FIRST: *stage}}  # for every function
Resources:
  # The API and the role are implied
  Handler:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: src/
      Events: {Get: {Type: Api, Properties: {Path: /, Method: get}}}
  Fn::ForEach::Queues:
    - Name
    - !Ref Names
    - Queue${Name}:
        Type: AWS::SQS::Queue
        Properties:
          QueueName: !Sub ${Team}-${Name}
          DelaySeconds: {Ref: !Sub "${Name}Limit"}
Outputs:
  Endpoint: {Value: !Sub "https://${ServerlessRestApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/"}
  Role: {Value: !GetAtt HandlerRole.Arn}
  Fn::ForEach::URLs:
    - Name
    - !Ref Names
    - Queue${Name}URL: {Value: {Ref: !Sub "Queue${Name}"}}
