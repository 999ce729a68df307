apiVersion: hopcheck/v1
kind: Fault
description: Virtualization's new operator writes its resource back without a field that it no longer knows.
mechanisms:
  rewrites:
  - operator: kubevirt-hyperconverged
    apiVersion: hco.kubevirt.io/v1beta1
    kind: HyperConverged
    namespace: openshift-cnv
    name: kubevirt-hyperconverged
    remove: [/spec/liveMigrationConfig/bandwidthPerMigration]
