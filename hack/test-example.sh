#!/usr/bin/env bash
# Runs examples/ownspec as the separate module that it is, from a copy, so that the tree stays as it is.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp "$root"/examples/ownspec/* "$root/go.sum" "$copy"
cd "$copy"
go mod edit -replace "github.com/hopcheck/hopcheck=$root"
ARTIFACT_DIR=$copy go test -vet=off -mod=mod -count 1 .
grep -q '<testcase name="runs the new kubelet"' single-node/junit_hopcheck.xml
