#!/usr/bin/env bash
# Usage: install-tool.sh PREFIX PROGRAM PACKAGE
# Installs a conda-forge package and links its program into PREFIX/bin, unless the program is on PATH.
set -euo pipefail
prefix=$1 program=$2 package=$3

command -v "$program" >/dev/null && exit 0
for installer in micromamba mamba conda; do
  if command -v "$installer" >/dev/null; then
    echo "installing $package with $installer" >&2
    rm -rf "${prefix:?}/$program"
    "$installer" create --yes --quiet --prefix "$prefix/$program" --override-channels --channel conda-forge "$package" >&2
    mkdir -p "$prefix/bin"
    ln -sf "../$program/bin/$program" "$prefix/bin/$program"
    exit 0
  fi
done
echo "$program is not on PATH: install it, or install micromamba so that it can be fetched" >&2
exit 1
