# `make help` lists the targets: each one with a `## description` after its name.
.DEFAULT_GOAL := help
SHELL := bash

export CGO_ENABLED := 0

# Programs that targets need are fetched into TOOLS on first use: depend on $(TOOLS)/NAME.
TOOLS := .tools/bin
CLUSTER_TOOLS := $(TOOLS)/etcd $(TOOLS)/kube-apiserver $(TOOLS)/kubectl

# PACKAGES and TESTFLAGS narrow `make test`; PACKAGES also narrows `make lint` and `make vet`.
PACKAGES ?= ./...
TESTFLAGS ?=

# Every build tag in use, so that lint and vet see all code.
BUILD_TAGS = $(shell grep -rhs --include='*.go' '^//go:build' cmd code-generation hack internal models pkg test | \
	tr -cs 'a-z0-9_' '\n' | grep -vxE 'go|build|ignore|linux|darwin|windows|unix|race|' | sort -u | paste -sd , -)

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z][a-z0-9-]*:.*## / { printf "  %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: demo
demo: build $(CLUSTER_TOOLS) ## Take a node group through create, edit and delete on a local cluster and a simulated AWS
	@go build -o bin/demo ./hack/demo
	@AWS_OPERATOR_BINARY="$(CURDIR)/bin/aws-operator" bin/demo

.PHONY: playground
playground: build $(CLUSTER_TOOLS) ## Keep that cluster, the simulated AWS and the operator running until Ctrl-C
	@go build -o bin/demo ./hack/demo
	@AWS_OPERATOR_BINARY="$(CURDIR)/bin/aws-operator" bin/demo -playground

.PHONY: build
build: ## Build aws-operator and aws-sandbox into bin/
	go build -o bin/ ./cmd/...

.PHONY: test
test: build $(CLUSTER_TOOLS) ## Run the unit and end-to-end tests
	AWS_OPERATOR_BINARY="$(CURDIR)/bin/aws-operator" go test -count=1 -timeout 15m $(TESTFLAGS) $(PACKAGES)

.PHONY: lint
lint: $(TOOLS)/golangci-lint ## Run golangci-lint
	$(TOOLS)/golangci-lint run --build-tags '$(BUILD_TAGS)' $(PACKAGES)

.PHONY: vet
vet: ## Run go vet
	go vet -tags '$(BUILD_TAGS)' $(PACKAGES)

.PHONY: tools
tools: $(CLUSTER_TOOLS) ## Fetch etcd, kube-apiserver and kubectl into .tools/

$(TOOLS)/%:
	@hack/install-tools.sh $*

.PHONY: clean
clean: ## Remove what was built and the fetched tools
	rm -rf bin dist .playground .tools
