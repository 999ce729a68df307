# shellcheck shell=bash
# Sourced by the scripts beside it.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${HOPCHECK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hopcheck}/kind
# What is built from these scripts is built again when they change.
recipe=$(cat "$here"/{gather,build-image}.sh "$here"/node/* | sha256sum | cut -c1-12)
export cache recipe

say() { echo "$(basename "$0"): $*" >&2; }
