#!/usr/bin/env bash
# Regenerates the CRDs, JSON Schemas, kustomize configuration, templates, reference pages, Go types and client from models/ and pkg/apis.
# With --check it changes nothing, and fails if a generated file is stale, missing or left over.
#
# Everything is made in a scratch copy of the module first, so a failure leaves the tree as it was.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C

root=$PWD
module=$(go list -m)
apis=pkg/apis/serviceoperator/v1alpha1
deepcopy=zz_generated.deepcopy.go
marker='^// Code generated .* DO NOT EDIT\.$'
tools=$root/.tools/codegen
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# generated ROOT lists the generated files under a root: all of some folders, and the marked files of the API package.
generated() (
	cd "$1"
	find charts/aws-operator/{crds,later-crds} configs/{kustomize,schemas,templates} docs/reference pkg/client -type f 2>/dev/null || true
	grep -l "$marker" "$apis"/*.go || true
)

# stage_shared_types copies the API package without its generated files, and makes its deep copies.
stage_shared_types() {
	mkdir -p "$stage/$apis"
	cp go.mod go.sum "$stage"
	grep -L "$marker" "$apis"/*.go | grep -v '_test\.go$' | xargs -I{} cp {} "$stage/$apis"
	(cd "$stage" && "$tools/deepcopy-gen" --go-header-file /dev/null --output-file "$deepcopy" "./$apis")
}

# stage_kinds runs our generator. It imports the API package, so an overlay hides that package's stale files from it.
stage_kinds() {
	{
		printf '{"Replace": {'
		generated "$root" | grep "^$apis/.*_types\.go$" | sed 's/.*/"&": "",/' || true
		printf '"%s": "%s"}}' "$apis/$deepcopy" "$stage/$apis/$deepcopy"
	} >"$stage/overlay.json"
	go run -overlay "$stage/overlay.json" ./code-generation/builtin "$stage"
}

stage_client() (
	cd "$stage"
	client=$module/pkg/client
	"$tools/client-gen" --go-header-file /dev/null --input-base "$module/pkg/apis" --input serviceoperator/v1alpha1 \
		--clientset-name versioned --output-dir pkg/client/clientset --output-pkg "$client/clientset"
	"$tools/lister-gen" --go-header-file /dev/null --output-dir pkg/client/listers --output-pkg "$client/listers" "./$apis"
	"$tools/informer-gen" --go-header-file /dev/null --output-dir pkg/client/informers --output-pkg "$client/informers" \
		--versioned-clientset-package "$client/clientset/versioned" --listers-package "$client/listers" "./$apis"
)

go -C hack/tools/codegen build -o "$tools/" tool
stage_shared_types
stage_kinds
stage_client

outdated=0
while read -r file; do
	if [[ ! -f $stage/$file ]]; then
		state='left over'
	elif [[ ! -f $file ]]; then
		state=missing
	elif ! cmp -s "$stage/$file" "$file"; then
		state=stale
	else
		continue
	fi
	outdated=$((outdated + 1))
	if [[ ${1:-} == --check ]]; then
		echo "$file is $state" >&2
	elif [[ $state == 'left over' ]]; then
		rm "$file"
	else
		mkdir -p "$(dirname "$file")"
		cp "$stage/$file" "$file"
	fi
done < <({ generated "$stage" && generated "$root"; } | sort -u)

if [[ ${1:-} != --check ]]; then
	echo "Generated files changed: $outdated"
elif ((outdated > 0)); then
	echo "Run 'make generate' and commit the result." >&2
	exit 1
else
	echo "Generated files are up to date."
fi
