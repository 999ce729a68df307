#!/usr/bin/env bash
# Usage: dist.sh [OS/ARCH...]
# Builds static binaries and their checksums into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

rm -rf dist
for target in "$@"; do
  CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} go build -trimpath -ldflags '-s -w' -o "dist/hopcheck-${target/\//-}" ./cmd/hopcheck
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum hopcheck-*; else shasum -a 256 hopcheck-*; fi >SHA256SUMS
