#!/usr/bin/env bash
# Usage: build-image.sh VERSION...
# Builds localhost/hopcheck/node:vVERSION with Podman, from what gather.sh collected. It uses no network.
set -euo pipefail
# shellcheck source=hack/kind/common.sh
. "$(dirname "$0")/common.sh"

base=localhost/hopcheck/debian:$recipe
for version in "$@"; do
  image=localhost/hopcheck/node:v$version
  [ "$(podman image inspect --format '{{.Labels.recipe}}' "$image" 2>/dev/null)" = "$recipe" ] && continue
  if [ ! -d "$cache/$recipe/$version" ]; then
    say "Kubernetes $version is not in $cache; run gather.sh $version first"
    exit 1
  fi
  say "building $image"
  podman image exists "$base" || podman import --quiet "$cache/node.tar" "$base" >/dev/null
  builder=hopcheck-build-$$
  podman run --name "$builder" --network none --privileged \
    -v "$cache/$recipe/kind:/src/kind:ro" -v "$here/node:/src/node:ro" -v "$cache/$recipe/$version:/src/payload:ro" "$base" bash /src/node/setup
  podman commit --quiet -c 'ENTRYPOINT ["/usr/local/bin/pre-entrypoint","/sbin/init"]' -c 'CMD []' -c 'STOPSIGNAL SIGRTMIN+3' \
    -c "LABEL recipe=$recipe" "$builder" "$image" >/dev/null
  podman rm "$builder" >/dev/null
done
