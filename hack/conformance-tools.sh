#!/usr/bin/env bash
# Finds cfn-lint, moto and the AWS CLI, and prints their paths as shell assignments:
#
#   tools=$(hack/conformance-tools.sh) && eval "$tools"
#
# For each, the first of these wins: its variable (CFN_LINT, MOTO_SERVER, AWS_CLI), a working
# program on PATH, a copy from conda-forge that is installed once into .tools/conformance.
set -euo pipefail

prefix=$(cd "$(dirname "$0")/.." && pwd)/.tools/conformance
packages=(python=3.12 cfn-lint=1.47.1 moto=5.1.22 awscli=2 flask flask-cors)
stamp=$prefix/.installed

install_tools() {
	[[ -f $stamp && $(<"$stamp") == "${packages[*]}" ]] && return
	if ! command -v micromamba >/dev/null; then
		cat >&2 <<-MESSAGE
			The conformance tests need $1, which is not on PATH. Do one of these:
			  - install micromamba, and run this again;
			  - pip install cfn-lint 'moto[server]' awscli;
			  - name the programs in CFN_LINT, MOTO_SERVER and AWS_CLI.
		MESSAGE
		exit 1
	fi
	echo "Installing cfn-lint, moto and the AWS CLI from conda-forge into $prefix (once, about a minute)" >&2
	mkdir -p "$(dirname "$prefix")"
	micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "${packages[@]}" >&2
	# The package's own launcher imports a module that cfn-lint no longer has.
	rm -f "$prefix/bin/cfn-lint"
	cat >"$prefix/bin/cfn-lint" <<-'LAUNCHER'
		#!/bin/sh
		exec "$(dirname "$0")/python" -c 'import sys; from cfnlint.runner import main; sys.exit(main())' "$@"
	LAUNCHER
	chmod +x "$prefix/bin/cfn-lint"
	echo "${packages[*]}" >"$stamp"
}

# locate VARIABLE PROGRAM FLAG. FLAG makes the program exit at once: a shim on PATH may be broken.
locate() {
	local path=${!1:-} manager real
	if [[ -n $path ]]; then
		if ! path=$(command -v "$path"); then
			echo "$1 is ${!1}, which is not a program. Correct it or unset it." >&2
			exit 1
		fi
	elif ! path=$(command -v "$2") || ! "$path" "$3" >/dev/null 2>&1; then
		install_tools "$2"
		path=$prefix/bin/$2
	fi
	# Tests look for cfn-lint's schemas beside the program, which a version manager's shim hides.
	if [[ $path == */shims/* ]]; then
		for manager in pyenv "${path%/shims/*}/bin/pyenv" asdf mise; do
			if real=$("$manager" which "${path##*/}" 2>/dev/null); then
				path=$real
				break
			fi
		done
	fi
	printf 'export %s=%q\n' "$1" "$path"
}

locate CFN_LINT cfn-lint --version
locate MOTO_SERVER moto_server --help
locate AWS_CLI aws --version
