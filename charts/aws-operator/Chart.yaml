apiVersion: v2
name: aws-operator
description: Runs AWS resources from Kubernetes as CloudFormation stacks
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.29.0-0"
home: https://github.com/aws-operator/aws-operator
keywords: [aws, cloudformation, eks, operator]
