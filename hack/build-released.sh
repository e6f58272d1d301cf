#!/usr/bin/env bash
# Unpacks a released commit into .tools/released/COMMIT, and builds its operator there as bin/aws-operator.
#
#   hack/build-released.sh COMMIT
#
# The work is done in a scratch folder that is then renamed, so an interrupted run leaves nothing half done.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=${1:?give a commit from test/upgrade/releases.txt}
target=.tools/released/$commit
export CGO_ENABLED=0 GOWORK=off
unset GOOS GOARCH # the operator runs here, whatever the caller is building for

[ ! -d "$target" ] || exit 0
if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
	echo "tools: this checkout lacks the released commit $commit, which the upgrade test builds." >&2
	echo "tools: in a shallow clone, run \`git fetch --unshallow\`; otherwise clone the repository with its history." >&2
	exit 1
fi

mkdir -p .tools/released
scratch=$(mktemp -d .tools/released/scratch.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

echo "tools: building the release $commit from git history" >&2
git archive --prefix="$commit/" "$commit" | tar -x -C "$scratch"
go -C "$scratch/$commit" build -buildvcs=false -tags grpcnotrace -ldflags '-s -w' -o bin/ ./cmd/aws-operator
# Another run may have finished first.
[ -d "$target" ] || mv "$scratch/$commit" .tools/released/
echo "tools: the release is ready in $target" >&2
