#!/usr/bin/env bash
# Packs a release into dist/release: hack/release.sh VERSION IMAGE BINARY...
# Each binary is at dist/OS/ARCH/aws-operator. The chart and the manifests are pointed at the image.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1 image=$2
shift 2
out=dist/release
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf "$out"
mkdir -p "$out"

for binary in "$@"; do
	IFS=/ read -r _ os arch _ <<<"$binary"
	cp "$binary" LICENSE "$stage"
	tar -czf "$out/aws-operator_${version}_${os}_$arch.tar.gz" -C "$stage" aws-operator LICENSE
done

cp -R charts/aws-operator "$stage/chart"
sed "s|^  repository: .*|  repository: $image|" charts/aws-operator/values.yaml >"$stage/chart/values.yaml"
.tools/bin/helm package "$stage/chart" --version "${version#v}" --app-version "$version" --destination "$out"

sed "s|image: <IMAGE>|image: $image:$version|" configs/install.yaml >"$out/install.yaml"
awk 'FNR == 1 { print "---" } { print }' configs/crds/*.yaml >"$out/crds.yaml"
awk 'FNR == 1 { print "---" } { print }' charts/aws-operator/later-crds/*.yaml >"$out/later-crds.yaml"
cp charts/aws-operator/crds/guardrail.yaml "$out/guardrail-crd.yaml"
cp configs/{iam,argocd-cm,diff-rbac,diff-workflow}.yaml "$out"

(cd "$out" && shasum -a 256 -- * >"$stage/checksums.txt")
mv "$stage/checksums.txt" "$out"
