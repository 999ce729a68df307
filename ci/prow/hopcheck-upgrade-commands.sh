#!/bin/bash
set -euo pipefail

# hopcheck finds the cluster, the target, the proxy and the artifacts folder by itself.
read -ra arguments <<<"${HOPCHECK_ARGUMENTS:-}"
hopcheck run "${arguments[@]}" &
run=$!
trap 'kill -TERM "$run"' TERM INT
# A signal ends a wait early, and the run has still to write its reports. The gate gives the verdict.
while kill -0 "$run" 2>/dev/null; do
  wait "$run" || true
done

gate=(gate "$ARTIFACT_DIR" --reports "$ARTIFACT_DIR")
if [ -n "${HOPCHECK_POLICY:-}" ]; then
  printf '%s\n' "$HOPCHECK_POLICY" >"$ARTIFACT_DIR/policy.yaml"
  gate+=(--policy "$ARTIFACT_DIR/policy.yaml")
fi
exec hopcheck "${gate[@]}"
