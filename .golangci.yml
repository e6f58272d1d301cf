# Run it with `make lint`, which also passes every build tag in use.
version: "2"

# No timeout is set: CI lints at the lowest priority, so it may wait for as long as the tests run.
run:
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/aws-operator/aws-operator]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocritic
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      # The lease's lock takes no other kind of recorder. A nolint comment is reported as unused when the cache is warm.
      - {path: internal/server/run.go, linters: [staticcheck], text: GetEventRecorderFor}

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    exhaustive:
      # Only where a comment asks for it, as on the table of operations.
      check: [switch, map]
      explicit-exhaustive-switch: true
      explicit-exhaustive-map: true

    # Imports run one way, down the table of packages in docs/architecture.md. Tests may import what they need.
    depguard:
      rules:
        controller:
          list-mode: lax
          files: ["**/internal/controller/**", "!$test"]
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/server, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/cli, desc: "imports run one way"}
        parts:
          list-mode: lax
          files: ["**/internal/nodes/**", "**/internal/notify/**", "**/internal/publish/**", "**/internal/registry/**", "**/internal/kube/**", "!$test"]
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/server, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/cli, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/controller, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/notify, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/publish, desc: "imports run one way"}
        driver:
          list-mode: lax
          files: ["**/internal/driver/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/driver
            - github.com/aws-operator/aws-operator/internal/cloud
            - github.com/aws-operator/aws-operator/internal/digest
            - github.com/aws-operator/aws-operator/internal/metrics
            - github.com/aws-operator/aws-operator/internal/template
            - github.com/aws-operator/aws-operator/internal/render
            - github.com/aws-operator/aws-operator/internal/schedule
            - github.com/aws-operator/aws-operator/internal/object
            - github.com/aws-operator/aws-operator/internal/stack
            - github.com/aws-operator/aws-operator/internal/model$
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/, desc: "imports run one way"}
        pure:
          list-mode: lax
          files: ["**/internal/policy/**", "**/internal/render/**", "**/internal/guardrail/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/guardrail
            - github.com/aws-operator/aws-operator/internal/model/expr
            - github.com/aws-operator/aws-operator/internal/object
            - github.com/aws-operator/aws-operator/internal/stack
            - github.com/aws-operator/aws-operator/internal/digest
            - github.com/aws-operator/aws-operator/internal/model$
            - github.com/aws-operator/aws-operator/internal/model/limit
            - github.com/aws-operator/aws-operator/internal/template
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/, desc: "imports run one way"}
        awsname:
          list-mode: lax
          files: ["**/internal/awsname/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/render
            - github.com/aws-operator/aws-operator/internal/object
            - github.com/aws-operator/aws-operator/internal/model$
            - github.com/aws-operator/aws-operator/internal/template
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/, desc: "imports run one way"}
        base:
          list-mode: lax
          files: ["**/internal/cloud/**", "**/internal/schedule/**", "**/internal/object/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/stack
            - github.com/aws-operator/aws-operator/internal/redact
            - github.com/aws-operator/aws-operator/internal/metrics
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/, desc: "imports run one way"}
        model:
          list-mode: lax
          files: ["**/internal/model/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/template
            - github.com/aws-operator/aws-operator/internal/model
            - github.com/aws-operator/aws-operator/internal/driver/drivers
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/, desc: "imports run one way"}
        # Within it: parse → {expr, crd} → model → {regex, limit}, and compat → model.
        model-core:
          list-mode: lax
          files: ["**/internal/model/*.go", "**/internal/model/regex/**", "**/internal/model/limit/**", "!$test"]
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/model/parse, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/model/expr, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/model/crd, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/model/compat, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/driver, desc: "only parse looks drivers up"}
            - {pkg: github.com/google/cel-go, desc: "expr runs CEL"}
        model-parts:
          list-mode: lax
          files: ["**/internal/model/expr/**", "**/internal/model/crd/**", "**/internal/model/compat/**", "!$test"]
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/model/parse, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/model/crd, desc: "imports run one way"}
            - {pkg: github.com/aws-operator/aws-operator/internal/model/compat, desc: "imports run one way"}
        stack:
          list-mode: lax
          files: ["**/internal/stack/**", "**/internal/redact/**", "**/internal/digest/**", "**/internal/multimap/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/digest
            - github.com/aws-operator/aws-operator/internal/redact
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/, desc: "imports run one way"}
        template:
          list-mode: lax
          files: ["**/internal/template/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/template/
          deny:
            - {pkg: github.com/aws-operator/aws-operator/, desc: "a template knows nothing of Kubernetes or the operator"}
            - {pkg: k8s.io, desc: "a template knows nothing of Kubernetes or the operator"}
            - {pkg: sigs.k8s.io/controller-runtime, desc: "a template knows nothing of Kubernetes or the operator"}
        public-api:
          list-mode: lax
          files: ["**/pkg/apis/**", "**/pkg/client/**", "!$test"]
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/, desc: "the public API stands alone"}
        sdk:
          list-mode: lax
          files: ["$all", "!$test", "!**/internal/cloud/**", "!**/test/world/**", "!**/test/conformance/**", "!**/test/benchmark/**", "!**/test/acceptance/**"]
          deny:
            - {pkg: github.com/aws/aws-sdk-go-v2, desc: "only internal/cloud calls AWS"}
            - {pkg: github.com/aws/smithy-go, desc: "only internal/cloud calls AWS"}
        sandbox:
          list-mode: lax
          files: ["**/internal/sandbox/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/sandbox
          deny:
            - {pkg: github.com/aws-operator/aws-operator/, desc: "the sandbox must not share the operator's bugs"}
        # sandbox → cloudformation → sns → {sqs and the other services} → core → cfn
        sandbox-cloudformation:
          list-mode: lax
          files: ["**/internal/sandbox/cloudformation/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/sandbox/
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/sandbox, desc: "imports run one way"}
        sandbox-sns:
          list-mode: lax
          files: ["**/internal/sandbox/sns/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/sandbox/cfn
            - github.com/aws-operator/aws-operator/internal/sandbox/core
            - github.com/aws-operator/aws-operator/internal/sandbox/sqs
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/sandbox, desc: "imports run one way"}
        sandbox-services:
          list-mode: lax
          files: ["**/internal/sandbox/autoscaling/**", "**/internal/sandbox/eks/**", "**/internal/sandbox/s3/**", "**/internal/sandbox/sqs/**", "**/internal/sandbox/ssm/**", "**/internal/sandbox/sts/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/sandbox/cfn
            - github.com/aws-operator/aws-operator/internal/sandbox/core
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/sandbox, desc: "imports run one way"}
        sandbox-core:
          list-mode: lax
          files: ["**/internal/sandbox/core/**", "**/internal/sandbox/cfn/**", "!$test"]
          allow:
            - github.com/aws-operator/aws-operator/internal/sandbox/cfn
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/sandbox, desc: "imports run one way"}
        no-sandbox:
          list-mode: lax
          files: ["**/cmd/aws-operator/**", "**/internal/**", "**/code-generation/**", "!**/internal/sandbox/**", "!$test"]
          deny:
            - {pkg: github.com/aws-operator/aws-operator/internal/sandbox, desc: "the operator does not depend on what tests it"}
            - {pkg: github.com/aws-operator/aws-operator/test/, desc: "the operator does not depend on what tests it"}
