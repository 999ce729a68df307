#!/usr/bin/env bash
# Fails if the exported Go API has changed in a way that breaks a program written against a release.
set -euo pipefail
cd "$(dirname "$0")/.."

released=cfb8c80
module=$(go list -m)
# The format of the export data depends on the compiler.
baseline=${XDG_CACHE_HOME:-$HOME/.cache}/hopcheck-api/$released-$(go env GOVERSION).export

if [ ! -s "$baseline" ]; then
  if ! git cat-file -e "$released^{commit}" 2>/dev/null; then
    echo "commit $released is not in this clone; run git fetch --unshallow" >&2
    exit 1
  fi
  tree=$(mktemp -d)
  trap 'rm -rf "$tree"' EXIT
  git archive "$released" | tar -x -C "$tree"
  (cd "$tree" && apidiff -m -w released.export "$module" 2>/dev/null)
  mkdir -p "$(dirname "$baseline")"
  mv "$tree/released.export" "$baseline"
fi

changes=$(apidiff -m -incompatible "$baseline" "$module" 2> >(grep -v '^Ignoring internal package' >&2))
if grep -vxF -f hack/api-exceptions.txt <<<"$changes" | grep .; then
  echo "these changes break programs that were written against $released" >&2
  exit 1
fi
