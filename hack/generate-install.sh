#!/usr/bin/env bash
# Copies configs/crds into the chart, and renders the chart as configs/install.yaml.
# With --check it changes nothing, and fails if either is stale.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C

chart=charts/aws-operator
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

cp -R "$chart" "$stage/chart"
rm -rf "$stage/chart/crds"
cp -R configs/crds "$stage/chart/crds"

cat >"$stage/install.yaml" <<'HEADER'
# Code generated from charts/aws-operator by hack/generate-install.sh. DO NOT EDIT.
#
# In a copy, replace <IMAGE>, <CLUSTER_NAME>, <REGION> and <STACK_ROLE_ARN>. Apply configs/crds, then the copy.
apiVersion: v1
kind: Namespace
metadata:
  name: aws-operator
  labels:
    pod-security.kubernetes.io/enforce: restricted
HEADER
# The chart refuses placeholders, so it gets valid values that are swapped afterwards.
.tools/bin/helm template aws-operator "$stage/chart" --namespace aws-operator \
	--set operator.clusterName=x,operator.region=us-east-1,operator.stackRoleArn=arn:aws:iam::123456789012:role/x |
	sed -e '/^ *$/d' -e '/^# Source: /d' -e '/helm\.sh\/chart:/d' -e '/app\.kubernetes\.io\/managed-by:/d' \
		-e 's/ image: .*/ image: <IMAGE>/' -e 's/--cluster-name=.*/--cluster-name=<CLUSTER_NAME>/' \
		-e 's/--region=.*/--region=<REGION>/' -e 's/--stack-role-arn=.*/--stack-role-arn=<STACK_ROLE_ARN>/' >>"$stage/install.yaml"

if [[ ${1:-} != --check ]]; then
	mkdir -p "$chart/crds"
	for file in "$chart"/crds/*; do
		[[ -f configs/crds/${file##*/} ]] || rm -f "$file"
	done
	cp configs/crds/* "$chart/crds"
	cp "$stage/install.yaml" configs/install.yaml
elif ! diff -rq configs/crds "$chart/crds" >&2 || ! diff -u configs/install.yaml "$stage/install.yaml" >&2; then
	echo "The chart's CRDs or configs/install.yaml are stale. Run 'make generate' and commit the result." >&2
	exit 1
fi
