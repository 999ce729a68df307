#!/bin/bash
set -euo pipefail

# The nights are laid out as in Prow's bucket, so that the history page's relative links reach their summaries there.
nights=$(mktemp -d)
trap 'rm -rf "$nights"' EXIT
job=logs/${JOB_NAME:-job}
step=artifacts/${JOB_NAME_SAFE:-test}/hopcheck-upgrade/artifacts
tonight=$nights/${BUILD_ID:-0}/$step

fetch() { curl --silent --show-error --retry 2 --max-time 60 "$@"; }

# The bucket lists a page at a time.
list_builds() {
  local page marker=
  while true; do
    page=$(fetch --fail --get --data-urlencode "prefix=$job/" --data delimiter=/ --data-urlencode "marker=$marker" "$HOPCHECK_BUCKET_URL") || return
    tr '<' '\n' <<<"$page" | sed -n 's|^Prefix>.*/\([0-9][0-9]*\)/$|\1|p'
    marker=$(sed -n 's|.*<NextMarker>\([^<]*\)<.*|\1|p' <<<"$page")
    [ -n "$marker" ] || return 0
  done
}

# What cannot be fetched becomes an unreadable result, so that a policy's rate never passes for the lack of it.
mark_lost() { mkdir -p "$1" && touch "$1/result.json"; }

fetch_nights() {
  local builds build status
  builds=$(list_builds | sort -n | tail -n "${HOPCHECK_NIGHTS:-30}") || mark_lost "$nights/not-listed"
  for build in $builds; do
    status=$(fetch --output "$nights/night.tar" --write-out '%{http_code}' "$HOPCHECK_BUCKET_URL/$job/$build/$step/night.tar") || status=failed
    # A run that ended before this step has left nothing.
    [ "$status" != 404 ] || continue
    mkdir -p "$nights/$build/$step"
    if [ "$status" != 200 ] || ! tar -xf "$nights/night.tar" -C "$nights/$build/$step"; then
      mark_lost "$nights/$build/not-fetched"
    fi
  done
}

# This comes first, since a step that is told to stop has only a minute left.
[ -z "${HOPCHECK_BUCKET_URL:-}" ] || fetch_nights

# hopcheck finds the cluster, the target, the proxy and the artifacts folder by itself.
read -ra arguments <<<"${HOPCHECK_ARGUMENTS:-}"
hopcheck run "${arguments[@]}" &
run=$!
trap 'kill -TERM "$run"' TERM INT
# A signal ends a wait early, and the run has still to write its reports. The gate gives the verdict.
while kill -0 "$run" 2>/dev/null; do
  wait "$run" || true
done

publish_history() {
  (cd "$ARTIFACT_DIR" && find . -name result.json -o -name hopcheck-summary.html | tar -cf night.tar -T -) &&
    mkdir -p "$tonight" &&
    tar -xf "$ARTIFACT_DIR/night.tar" -C "$tonight" &&
    hopcheck history "$nights" --reports "$tonight" &&
    cp "$tonight"/history{.txt,.json,.md,-summary.html} "$ARTIFACT_DIR"
}
publish_history || echo "the history page could not be made" >&2

gate=(gate "$ARTIFACT_DIR" --history "$nights" --reports "$ARTIFACT_DIR")
if [ -n "${HOPCHECK_POLICY:-}" ]; then
  printf '%s\n' "$HOPCHECK_POLICY" >"$ARTIFACT_DIR/policy.yaml"
  gate+=(--policy "$ARTIFACT_DIR/policy.yaml")
fi
hopcheck "${gate[@]}"
