# A ci-operator configuration for this repository, from which `make jobs` generates the periodic.
build_root:
  image_stream_tag: {namespace: openshift, name: release, tag: golang-1.26}
images:
- {dockerfile_path: ci/Containerfile, to: hopcheck}
releases:
  initial:
    candidate: {product: ocp, stream: nightly, version: "4.20"}
  latest:
    candidate: {product: ocp, stream: nightly, version: "4.21"}
resources:
  "*":
    requests: {cpu: 100m, memory: 200Mi}
tests:
- as: aws-minor-upgrade
  cron: 0 2 * * *
  timeout: 8h
  steps:
    cluster_profile: aws
    dependencies:
      OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE: release:initial
    test:
    - ref: hopcheck-upgrade
    workflow: ipi-aws
