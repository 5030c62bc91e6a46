AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: calhook verifies, deduplicates and queues webhooks.

# Every name comes from the stack's, and nothing reserves concurrency, so two
# stacks can share an account, and a new account's quotas are enough.

Parameters:
  AlarmEmail:
    Type: String
    Default: ""
    Description: An address to subscribe to the alarms. Optional.
  ToleranceSeconds:
    Type: Number
    Default: 300
    MinValue: 1
    MaxValue: 300
    Description: How far from the clock a signature's timestamp may be.
  RetentionDays:
    Type: Number
    Default: 30
    MinValue: 8
    MaxValue: 3650
    Description: How long the ledger keeps an event. CalSpark can retry for 7 days.
  KeepBodies:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Whether bodies are stored. The sweeper and replay need them.
  KeepRefused:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Whether refused requests are kept for 7 days, to be retried. KeepBodies=false also keeps none.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731]
    Description: How long logs are kept.
  RateLimit:
    Type: Number
    Default: 100
    MinValue: 1
    Description: Requests a second on each vendor's route, above which the API answers 429.
  BurstLimit:
    Type: Number
    Default: 500
    MinValue: 1
    Description: Requests that each route takes in a burst.
  DomainName:
    Type: String
    Default: ""
    AllowedPattern: ^([a-z0-9][a-z0-9.-]*\.[a-z0-9-]+)?$
    ConstraintDescription: must be a host name in lower case, such as hooks.example.com, with no https:// or path
    Description: A host name of your own for the API, so that the URLs can outlive the stack. Optional.
  CertificateArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:aws[a-z-]*:acm:.+)?$
    ConstraintDescription: must be the ARN of an ACM certificate
    Description: An ACM certificate for DomainName, in the stack's region.
  HostedZoneId:
    Type: String
    Default: ""
    Description: A Route 53 zone to put DomainName's record in. Without one, point a CNAME at the output DomainTarget.

Rules:
  DomainNeedsCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs a CertificateArn.

Conditions:
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasDomainRecord: !And [!Condition HasDomain, !Not [!Equals [!Ref HostedZoneId, ""]]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Function:
    # Write arm64 here for Graviton. The Makefile builds for what this line says.
    Architectures: [x86_64]
    Runtime: provided.al2023
    Handler: bootstrap
    CodeUri: .
    MemorySize: 512
    Timeout: 10
    LoggingConfig:
      LogFormat: JSON
      # The metrics ride on INFO lines.
      ApplicationLogLevel: INFO
      # Lambda's start and report lines would double the log bill.
      SystemLogLevel: WARN
      LogGroup: !Ref FunctionLogs
    Environment:
      Variables:
        TABLE_NAME: !Ref Ledger
        BUCKET: !Ref Bucket
        TOLERANCE_SECONDS: !Ref ToleranceSeconds
        RETENTION_DAYS: !Ref RetentionDays
        KEEP_BODIES: !Ref KeepBodies
        KEEP_REFUSED: !Ref KeepRefused
        # Declared because "sam local" can override only what is.
        AWS_ENDPOINT_URL: ""

Resources:
  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RateLimit
        ThrottlingBurstLimit: !Ref BurstLimit
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        Format: $context.requestId $context.identity.sourceIp "$context.routeKey" $context.status $context.responseLatency $context.integration.integrationStatus $context.integration.error

  # The API's own URL goes on working beside it.
  Domain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Metadata:
      # cfn-lint tries the empty default, which DomainNeedsCertificate rules out.
      cfn-lint: {config: {ignore_checks: [W1030]}}
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations:
        - {CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}

  DomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties: {ApiId: !Ref Api, DomainName: !Ref Domain, Stage: !Ref Api.Stage}

  DomainRecord:
    Type: AWS::Route53::RecordSet
    Condition: HasDomainRecord
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref DomainName
      Type: A
      AliasTarget: {DNSName: !GetAtt Domain.RegionalDomainName, HostedZoneId: !GetAtt Domain.RegionalHostedZoneId}

  AccessLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Retain
    Properties:
      # Under any other prefix, each API adds to a resource policy that can fill up.
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/access
      RetentionInDays: !Ref LogRetentionDays

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  Ledger:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: shard, AttributeType: S}
        - {AttributeName: at, AttributeType: "N"}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
      GlobalSecondaryIndexes:
        - IndexName: by-time
          KeySchema:
            - {AttributeName: shard, KeyType: HASH}
            - {AttributeName: at, KeyType: RANGE}
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [type]}
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - {Prefix: bodies/, Status: Enabled, ExpirationInDays: !Ref RetentionDays}
          # A message can wait 14 days in its queue, and 14 more as a dead letter.
          - {Prefix: messages/, Status: Enabled, ExpirationInDays: 30}
          - {Prefix: refused/, Status: Enabled, ExpirationInDays: 7}

  # ---- Monitoring for the whole stack ----

  # Not encrypted: CloudWatch cannot publish under the AWS-managed key, and a
  # notice holds no event data.
  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API answered 5xx. See "ServerErrors" in the runbook.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # API Gateway has no metric for its own refusals, and no function sees them.
  ThrottledFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref AccessLogs
      FilterPattern: "[request, address, route, status = 429, ...]"
      MetricTransformations:
        - {MetricNamespace: !Sub "calhook/${AWS::StackName}", MetricName: TurnedAway, MetricValue: "1"}

  OversizeFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref AccessLogs
      FilterPattern: '[request, address, route, status = 413, latency, lambda != "200", ...]'
      MetricTransformations:
        - {MetricNamespace: !Sub "calhook/${AWS::StackName}", MetricName: TurnedAway, MetricValue: "1"}

  TurnedAwayAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API refused a request as over the rate limit, or too large for Lambda. See "TurnedAway" in the runbook.
      Namespace: !Sub calhook/${AWS::StackName}
      MetricName: TurnedAway
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SweeperAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The sweeper is behind, or met a record that it cannot finish. See "Sweeper" in the runbook.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SweeperStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The sweeper is not running. See "SweeperStopped" in the runbook.
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  LatencyAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An answer took most of the time budget. See "Latency" in the runbook.
      Namespace: AWS/ApiGateway
      MetricName: Latency
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 6000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # BEGIN generated resources: "calhook generate" rewrites this part from calhook.toml.

  # ---- Calberry ----

  CalberryFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Role: !GetAtt CalberryRole.Arn
      Environment:
        Variables:
          QUEUE_URL: !Ref CalberryQueue
          SECRET_ID: !Ref CalberrySigningSecret
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: /calberry, PayloadFormatVersion: "2.0"}

  CalberryRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}
      Policies:
        - PolicyName: receive
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["secretsmanager:GetSecretValue"], Resource: !Ref CalberrySigningSecret}
              - {Effect: Allow, Action: ["sqs:SendMessage"], Resource: !GetAtt CalberryQueue.Arn}
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt FunctionLogs.Arn}
              - Effect: Allow
                Action: ["s3:PutObject"]
                Resource:
                  - !Sub ${Bucket.Arn}/bodies/calberry/*
                  - !Sub ${Bucket.Arn}/messages/calberry/*
                  - !Sub ${Bucket.Arn}/refused/calberry/*
              - Effect: Allow
                Action: ["dynamodb:PutItem", "dynamodb:UpdateItem"]
                Resource: !GetAtt Ledger.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["calberry#*"]

  CalberrySigningSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      # No value: a placeholder would be a key, and a redeploy could restore it.
      Description: Calberry's signing secret. Set it with "calhook secret set calberry".

  CalberryQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      SqsManagedSseEnabled: true
      MaximumMessageSize: 1048576
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 180
      RedrivePolicy: {deadLetterTargetArn: !GetAtt CalberryDeadLetterQueue.Arn, maxReceiveCount: 5}

  CalberryDeadLetterQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      SqsManagedSseEnabled: true
      MaximumMessageSize: 1048576
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 180

  CalberrySignaturesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Calberry signatures are failing and nothing is accepted. See "Signatures" in the runbook.
      Namespace: calhook
      MetricName: SignatureFailed
      Dimensions: [{Name: FunctionName, Value: !Ref CalberryFunction}]
      # An accepted event reports 0, so the least is 1 only in an hour with none.
      Statistic: Minimum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  CalberryInvalidAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A request on Calberry's route was too large, for another vendor, or signed but invalid. See "Invalid" in the runbook.
      Namespace: calhook
      MetricName: Invalid
      Dimensions: [{Name: FunctionName, Value: !Ref CalberryFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  CalberryQueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message from Calberry has waited for an hour. See "QueueAge" in the runbook.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt CalberryQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  CalberryDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Calberry messages are in the dead-letter queue. See "DeadLetters" in the runbook.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt CalberryDeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # ---- CalSpark ----

  CalSparkFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Role: !GetAtt CalSparkRole.Arn
      Environment:
        Variables:
          QUEUE_URL: !Ref CalSparkQueue
          SECRET_ID: !Ref CalSparkSigningSecret
      Events:
        Post:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: /calspark, PayloadFormatVersion: "2.0"}

  CalSparkRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}
      Policies:
        - PolicyName: receive
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["secretsmanager:GetSecretValue"], Resource: !Ref CalSparkSigningSecret}
              - {Effect: Allow, Action: ["sqs:SendMessage"], Resource: !GetAtt CalSparkQueue.Arn}
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt FunctionLogs.Arn}
              - Effect: Allow
                Action: ["s3:PutObject"]
                Resource:
                  - !Sub ${Bucket.Arn}/bodies/calspark/*
                  - !Sub ${Bucket.Arn}/messages/calspark/*
                  - !Sub ${Bucket.Arn}/refused/calspark/*
              - Effect: Allow
                Action: ["dynamodb:PutItem", "dynamodb:UpdateItem"]
                Resource: !GetAtt Ledger.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["calspark#*", "pin#calspark#*"]

  CalSparkSigningSecret:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      # No value: a placeholder would be a key, and a redeploy could restore it.
      Description: CalSpark's signing secret. Set it with "calhook secret set calspark".

  CalSparkQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      SqsManagedSseEnabled: true
      MaximumMessageSize: 1048576
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 180
      RedrivePolicy: {deadLetterTargetArn: !GetAtt CalSparkDeadLetterQueue.Arn, maxReceiveCount: 5}

  CalSparkDeadLetterQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      SqsManagedSseEnabled: true
      MaximumMessageSize: 1048576
      MessageRetentionPeriod: 1209600
      VisibilityTimeout: 180

  CalSparkSignaturesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: CalSpark signatures are failing and nothing is accepted. See "Signatures" in the runbook.
      Namespace: calhook
      MetricName: SignatureFailed
      Dimensions: [{Name: FunctionName, Value: !Ref CalSparkFunction}]
      # An accepted event reports 0, so the least is 1 only in an hour with none.
      Statistic: Minimum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  CalSparkInvalidAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A request on CalSpark's route was too large, for another vendor, or signed but invalid. See "Invalid" in the runbook.
      Namespace: calhook
      MetricName: Invalid
      Dimensions: [{Name: FunctionName, Value: !Ref CalSparkFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  CalSparkQueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message from CalSpark has waited for an hour. See "QueueAge" in the runbook.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt CalSparkQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 3600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  CalSparkDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: CalSpark messages are in the dead-letter queue. See "DeadLetters" in the runbook.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt CalSparkDeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  # ---- For all vendors ----

  SweeperFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Role: !GetAtt SweeperRole.Arn
      MemorySize: 256
      Timeout: 55
      Environment:
        Variables:
          QUEUE_URLS: !Sub >-
            calberry=${CalberryQueue}
            calspark=${CalSparkQueue}
      # The next minute's run is the retry.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Minute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}

  SweeperRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}
      Policies:
        - PolicyName: sweep
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt FunctionLogs.Arn}
              - {Effect: Allow, Action: ["s3:GetObject"], Resource: !Sub "${Bucket.Arn}/bodies/*"}
              - {Effect: Allow, Action: ["s3:PutObject"], Resource: !Sub "${Bucket.Arn}/messages/*"}
              - {Effect: Allow, Action: ["dynamodb:Query"], Resource: !Sub "${Ledger.Arn}/index/by-time"}
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:PutItem"]
                Resource: !GetAtt Ledger.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys: ["sweep#*"]
              - Effect: Allow
                Action: ["dynamodb:BatchGetItem", "dynamodb:UpdateItem"]
                Resource: !GetAtt Ledger.Arn
                Condition:
                  ForAllValues:StringLike:
                    dynamodb:LeadingKeys:
                      - calberry#*
                      - calspark#*
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource:
                  - !GetAtt CalberryQueue.Arn
                  - !GetAtt CalSparkQueue.Arn

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "properties": {"title": "Accepted", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["calhook", "Accepted", "FunctionName", "${CalberryFunction}", {"label": "Calberry Accepted"}],
            ["calhook", "Accepted", "FunctionName", "${CalSparkFunction}", {"label": "CalSpark Accepted"}]
          ]}},
          {"type": "metric", "width": 12, "properties": {"title": "Trouble", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["calhook", "SignatureFailed", "FunctionName", "${CalberryFunction}", {"label": "Calberry SignatureFailed"}],
            ["calhook", "Invalid", "FunctionName", "${CalberryFunction}", {"label": "Calberry Invalid"}],
            ["calhook", "SignatureFailed", "FunctionName", "${CalSparkFunction}", {"label": "CalSpark SignatureFailed"}],
            ["calhook", "Invalid", "FunctionName", "${CalSparkFunction}", {"label": "CalSpark Invalid"}]
          ]}},
          {"type": "metric", "width": 12, "properties": {"title": "API requests", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/ApiGateway", "Count", "ApiId", "${Api}"],
            ["AWS/ApiGateway", "4xx", "ApiId", "${Api}"],
            ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"],
            ["calhook/${AWS::StackName}", "TurnedAway"]
          ]}},
          {"type": "metric", "width": 12, "properties": {"title": "API latency, ms", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/ApiGateway", "Latency", "ApiId", "${Api}", {"stat": "p50", "label": "p50"}],
            ["AWS/ApiGateway", "Latency", "ApiId", "${Api}", {"stat": "p99", "label": "p99"}],
            ["AWS/ApiGateway", "Latency", "ApiId", "${Api}", {"stat": "Maximum", "label": "Maximum"}]
          ]}},
          {"type": "metric", "width": 12, "properties": {"title": "Sweeper", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/Lambda", "Invocations", "FunctionName", "${SweeperFunction}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${SweeperFunction}"]
          ]}},
          {"type": "metric", "width": 12, "properties": {"title": "Oldest message, s", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${CalberryQueue.QueueName}", {"label": "Calberry"}],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${CalSparkQueue.QueueName}", {"label": "CalSpark"}]
          ]}},
          {"type": "metric", "width": 12, "properties": {"title": "Dead letters", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${CalberryDeadLetterQueue.QueueName}", {"label": "Calberry"}],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${CalSparkDeadLetterQueue.QueueName}", {"label": "CalSpark"}]
          ]}}
        ]}

  # END generated resources

  # Add your own resources here.

Outputs:
  TableName: {Value: !Ref Ledger}
  BucketName: {Value: !Ref Bucket}
  AlarmTopicArn: {Value: !Ref AlarmTopic}
  FunctionLogGroup: {Value: !Ref FunctionLogs}
  AccessLogGroup: {Value: !Ref AccessLogs}
  DashboardName: {Value: !Ref Dashboard}
  DomainTarget: {Condition: HasDomain, Value: !GetAtt Domain.RegionalDomainName}

  # BEGIN generated outputs: "calhook generate" rewrites this part from calhook.toml.

  CalberryUrl:
    Description: Give this URL to Calberry.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/calberry
      - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/calberry
  CalberrySecret: {Value: !Ref CalberrySigningSecret}
  CalberryQueueUrl: {Value: !Ref CalberryQueue}
  CalberryQueueArn: {Value: !GetAtt CalberryQueue.Arn}
  CalberryDeadLetterQueueUrl: {Value: !Ref CalberryDeadLetterQueue}
  CalberryDeadLetterQueueArn: {Value: !GetAtt CalberryDeadLetterQueue.Arn}
  CalberryVendor: {Value: '{"name":"calberry"}'}

  CalSparkUrl:
    Description: Give this URL to CalSpark.
    Value: !If
      - HasDomain
      - !Sub https://${DomainName}/calspark
      - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/calspark
  CalSparkSecret: {Value: !Ref CalSparkSigningSecret}
  CalSparkQueueUrl: {Value: !Ref CalSparkQueue}
  CalSparkQueueArn: {Value: !GetAtt CalSparkQueue.Arn}
  CalSparkDeadLetterQueueUrl: {Value: !Ref CalSparkDeadLetterQueue}
  CalSparkDeadLetterQueueArn: {Value: !GetAtt CalSparkDeadLetterQueue.Arn}
  CalSparkVendor: {Value: '{"name":"calspark"}'}

  # END generated outputs
