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
  - name: HOPCHECK_BUCKET_URL
    default: https://storage.googleapis.com/test-platform-results
    documentation: The bucket that holds this job's earlier artifacts. If it is empty, the history has only this run.
  - name: HOPCHECK_NIGHTS
    default: "30"
    documentation: How many of the job's latest runs the history holds.
  documentation: Upgrades the job's cluster, names the cause if it does not converge, gates the result, and shows the job's history.
