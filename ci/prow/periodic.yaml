# A ci-operator configuration for this repository, from which `make jobs` generates the periodic.
# In openshift/release it goes to ci-operator/config/ORG/REPO/ORG-REPO-BRANCH.yaml, by the metadata at its end.
build_root:
  image_stream_tag: {namespace: openshift, name: release, tag: rhel-9-release-golang-1.26-openshift-5.0}
images:
  items:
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
    cluster_profile: openshift-org-aws
    dependencies:
      OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE: release:initial
    test:
    - ref: hopcheck-upgrade
    workflow: ipi-aws
zz_generated_metadata: {org: hopcheck, repo: hopcheck, branch: main}
