# With its script, this goes into ci-operator/step-registry/hopcheck/upgrade/ of openshift/release.
ref:
  as: hopcheck-upgrade
  from: hopcheck
  commands: hopcheck-upgrade-commands.sh
  timeout: 6h
  grace_period: 1m
  resources:
    requests: {cpu: 500m, memory: 600Mi}
  dependencies:
  - {name: "release:latest", env: OPENSHIFT_UPGRADE_RELEASE_IMAGE_OVERRIDE}
  env:
  - name: HOPCHECK_ARGUMENTS
    default: ""
    documentation: A built-in scenario and flags for `hopcheck run`, separated by spaces.
  - name: HOPCHECK_POLICY
    default: ""
    documentation: The text of a gate policy. Without one, the run must pass on a real cluster.
  documentation: Upgrades the job's cluster, names the cause if it does not converge, and gates the result.
