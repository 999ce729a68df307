#!/usr/bin/env bash
# Usage: isolated.sh COMMAND...
# Runs a command with a Podman of its own, in a network that has only loopback. Its containers,
# mounts and processes end with it, and its images stay in the cache.
set -euo pipefail
# shellcheck source=hack/kind/common.sh
. "$(dirname "$0")/common.sh"

if [ $$ != 1 ]; then
  mkdir -p "$cache/podman/run" /lib/modules # kind mounts the second into every node
  exec flock "$cache/podman/lock" unshare --net --mount --pid --kill-child --mount-proc "$0" "$@"
fi

ip link set lo up
run=$cache/podman/run
mount -t tmpfs tmpfs "$run"
export CONTAINERS_CONF=$run/containers.conf CONTAINERS_STORAGE_CONF=$run/storage.conf KIND_EXPERIMENTAL_PROVIDER=podman
cat >"$CONTAINERS_STORAGE_CONF" <<CONF
[storage]
driver = "overlay"
graphroot = "$cache/podman/store"
runroot = "$run/storage"
CONF
# Containers ask for no higher limits than this process has.
processes=$( (ulimit -Hu && cat /proc/sys/kernel/pid_max) | grep -v unlimited | sort -n | head -1)
cat >"$CONTAINERS_CONF" <<CONF
[containers]
default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=$processes:$processes"]
log_driver = "k8s-file"
pids_limit = 0
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
pull_policy = "never"
tmp_dir = "$run/libpod"
[network]
network_backend = "netavark"
network_config_dir = "$run/networks"
CONF

clear_containers() { podman rm --all --force --volumes --time 0 >/dev/null; }
clear_containers # those of a run that was killed
trap clear_containers EXIT
"$@"
