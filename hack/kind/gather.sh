#!/usr/bin/env bash
# Usage: gather.sh VERSION...
# Collects in the cache all that build-image.sh needs, from Debian, conda-forge and the Go module
# proxy. Only this step uses the network. DEBIAN_MIRROR names a mirror for mmdebstrap.
set -euo pipefail
# shellcheck source=hack/kind/common.sh
. "$(dirname "$0")/common.sh"

workload_image=registry.k8s.io/e2e-test-images/busybox:1.36.1-1
shared=$cache/$recipe
mkdir -p "$shared"
scratch=$(mktemp -d "$cache/scratch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

# strap NAME VARIANT PACKAGES makes a Debian root file system.
strap() {
  [ -f "$cache/$1.tar" ] && return
  say "making the $1 root file system"
  mmdebstrap --quiet --variant="$2" --include="$3" --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
    bookworm "$scratch/$1.tar" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"}
  mv "$scratch/$1.tar" "$cache/"
}

# conda NAME PACKAGE... installs into a folder of the cache.
conda() {
  [ -f "$cache/conda/$1/done" ] && return
  rm -rf "${cache:?}/conda/$1"
  micromamba create --yes --quiet --prefix "$cache/conda/$1" --override-channels --channel conda-forge "${@:2}" >&2
  touch "$cache/conda/$1/done"
}

# pack REFERENCE ENTRYPOINT ARCHIVE makes a one-layer image of $scratch/fs.
pack() {
  tar -C "$scratch/fs" --sort=name --mtime=@0 --owner=0 --group=0 -cf "$scratch/layer.tar" .
  jq -n --arg id "sha256:$(sha256sum <"$scratch/layer.tar" | cut -d' ' -f1)" --arg entrypoint "$2" --arg name "$1" --arg arch "$(go env GOARCH)" '{
    architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: [$id]},
    config: {Env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"], Entrypoint: [$entrypoint], Labels: {name: $name}}}' >"$scratch/config.json"
  jq -n --arg name "$1" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' >"$scratch/manifest.json"
  tar -C "$scratch" -cf "$3" manifest.json config.json layer.tar
  rm -rf "$scratch/fs"
}

# payload VERSION makes the node's programs, and an archive for each image that kubeadm names.
payload() {
  local programs=$cache/conda/$1/bin out=$scratch/$1 bin=$scratch/fs/usr/local/bin reference name
  mkdir -p "$out/images"
  cp "$programs"/{kubeadm,kubelet,kubectl} "$cache/bin/crictl" "$out/"
  "$programs/kubeadm" config images list --kubernetes-version "v$1" >"$out/images.txt" 2>/dev/null
  while read -r reference; do
    name=${reference##*/} && name=${name%:*}
    mkdir -p "$bin"
    case $name in
      pause) gcc -Os -static -s -o "$bin/pause" "$here/node/pause.c" ;;
      etcd | coredns) cp "$cache/conda/addons/bin/$name" "$bin/" ;;
      *) cp "$programs/$name" "$bin/" ;;
    esac
    if [ "$name" = coredns ]; then
      # It runs as a user with no rights, and conda-forge's build needs the C library.
      tar -C "$scratch/fs" -xf "$cache/proxy.tar" --exclude='./dev/*'
    elif [ "$name" = kube-proxy ]; then
      tar -C "$scratch/fs" -xf "$cache/proxy.tar" --exclude='./dev/*'
      # Legacy is the mode that the node picks under Podman.
      for program in ip{,6}tables{,-save,-restore}; do ln -s xtables-legacy-multi "$scratch/fs/usr/sbin/$program"; done
    fi
    pack "$reference" "/usr/local/bin/$name" "$out/images/$name.tar"
  done <"$out/images.txt"

  mkdir -p "$scratch/fs/bin"
  tar -xOf "$cache/node.tar" --wildcards '*/bin/busybox' >"$scratch/fs/bin/busybox"
  chmod 755 "$scratch/fs/bin/busybox"
  for program in sh httpd wget cat sleep cmp hostname; do ln -s busybox "$scratch/fs/bin/$program"; done
  pack "$workload_image" /bin/sh "$out/images/busybox.tar"
  mv "$out" "$shared/"
}

strap node essential systemd,systemd-sysv,dbus,containerd,runc,containernetworking-plugins,conntrack,iptables,iproute2,ethtool,mount,kmod,procps,jq,mawk,busybox-static
strap proxy extract iptables,conntrack,base-files
[ -x "$cache/bin/crictl" ] || CGO_ENABLED=0 GOBIN=$cache/bin go install -ldflags='-s -w' sigs.k8s.io/cri-tools/cmd/crictl@v1.34.0
conda addons etcd=3.4.16 coredns=1.8.4
if [ ! -d "$shared/kind" ]; then
  cp -r --no-preserve=mode "$(cd "$here" && go mod download -json sigs.k8s.io/kind | jq -r .Dir)/images/base/files" "$scratch/kind"
  mv "$scratch/kind" "$shared/"
fi
for version in "$@"; do
  [ -d "$shared/$version" ] && continue
  say "collecting Kubernetes $version"
  conda "$version" kubernetes-{server,node,client}="$version"
  payload "$version"
done
