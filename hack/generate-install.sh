#!/usr/bin/env bash
# Links the chart's CRDs into configs/crds, and renders the chart as configs/install.yaml.
# With --check it changes nothing, and fails if either is stale.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C

chart=charts/aws-operator
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Each file gets a link of its own: kubectl does not read a linked folder, and Helm warns of any link in a chart.
mkdir "$stage/crds"
for file in "$chart"/crds/*; do
	# A user's own kind may be called Guardrail, and configs/crds is applied by force.
	[[ $file == */guardrail.yaml ]] || ln -s "../../$file" "$stage/crds"
done

# links FOLDER prints each entry and what it links to.
links() (
	cd "$1"
	for file in *; do
		echo "$file -> $(readlink "$file")"
	done
)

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
.tools/bin/helm template aws-operator "$chart" --kube-version 1.33.0 --namespace aws-operator \
	--set operator.clusterName=x,operator.region=us-east-1,operator.stackRoleArn=arn:aws:iam::123456789012:role/x |
	sed -e '/^ *$/d' -e '/^# Source: /d' -e '/helm\.sh\/chart:/d' -e '/app\.kubernetes\.io\/managed-by:/d' \
		-e 's/ image: .*/ image: <IMAGE>/' -e 's/--cluster-name=.*/--cluster-name=<CLUSTER_NAME>/' \
		-e 's/--region=.*/--region=<REGION>/' -e 's/--stack-role-arn=.*/--stack-role-arn=<STACK_ROLE_ARN>/' >>"$stage/install.yaml"

if [[ ${1:-} != --check ]]; then
	rm -rf configs/crds
	mv "$stage/crds" "$stage/install.yaml" configs
elif ! diff <(links configs/crds) <(links "$stage/crds") >&2 || ! diff -u configs/install.yaml "$stage/install.yaml" >&2; then
	echo "The links in configs/crds, or configs/install.yaml, are stale. Run 'make generate' and commit the result." >&2
	exit 1
fi
