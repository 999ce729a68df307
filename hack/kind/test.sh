#!/usr/bin/env bash
# Usage: test.sh [GO-TEST-FLAG...]
# Runs the kind tests: on the official node images if the engine can pull them, and otherwise, or
# with HOPCHECK_KIND_OFFLINE set, on images that it builds, in a network namespace of its own.
set -euo pipefail
# shellcheck source=hack/kind/common.sh
. "$(dirname "$0")/common.sh"
cd "$here/../.."

versions=(1.29.4 1.30.3)
tests=(go test -vet=off -count 1 -timeout 25m -v -run '^TestKind' ./cli "$@")

skip() {
  printf '\n*** SKIPPED: the kind tests did not run, because %s ***\n\n' "$1" >&2
  exit 0
}

pull() {
  for version in "${versions[@]}"; do
    "$1" pull --quiet "docker.io/kindest/node:v$version" >/dev/null 2>&1 || return
  done
}

if [ -z "${HOPCHECK_KIND_OFFLINE:-}" ]; then
  for engine in ${KIND_EXPERIMENTAL_PROVIDER:-docker podman}; do
    if pull "$engine"; then
      "$engine" run --rm --privileged --entrypoint true "docker.io/kindest/node:v${versions[0]}" || skip "$engine cannot start a privileged container"
      KIND_EXPERIMENTAL_PROVIDER=$engine HOPCHECK_TEST_NODE_IMAGE=docker.io/kindest/node exec "${tests[@]}"
    fi
  done
  say "no engine can pull the official node images, so they are built here"
fi

unshare --net --mount true || skip "this user may not make namespaces, so Podman cannot start a privileged container in one"
if ! type podman runc mmdebstrap jq iptables ip gcc >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends podman runc netavark aardvark-dns iptables iproute2 mmdebstrap jq gcc libc6-dev >/dev/null
fi
"$here/gather.sh" "${versions[@]}"
"$here/isolated.sh" podman run --rm --privileged --network none --rootfs "$cache/bin:O" /crictl --version >/dev/null ||
  skip "Podman cannot start a privileged container"
"$here/isolated.sh" "$here/build-image.sh" "${versions[@]}"
go test -vet=off -run '^$' ./cli >/dev/null # fetches the modules while there is a network
HOPCHECK_TEST_NODE_IMAGE=localhost/hopcheck/node "$here/isolated.sh" "${tests[@]}"
