# The bug is the operator's, so the scenario is the same for both runs. From the repository's root:
#   red:    hopcheck run examples/operand-loses-field/scenario.yaml --fault examples/operand-loses-field/fault.yaml
#   green:  hopcheck run examples/operand-loses-field/scenario.yaml
apiVersion: hopcheck/v1
name: operand-loses-field
description: The HyperConverged resource keeps its settings when its operator upgrades.
from: 4.16.20
operators: [{package: kubevirt-hyperconverged, startingCSV: kubevirt-hyperconverged-operator.v4.16.0}]
path:
- {operator: kubevirt-hyperconverged, to: 4.16.1}
tests:
- name: virtualization keeps its migration settings
  setup:
  - patch:
      apiVersion: hco.kubevirt.io/v1beta1
      kind: HyperConverged
      namespace: openshift-cnv
      name: kubevirt-hyperconverged
      merge: {spec: {liveMigrationConfig: {bandwidthPerMigration: 64Mi, parallelMigrationsPerCluster: 10}}}
  after:
  - assert:
      apiVersion: hco.kubevirt.io/v1beta1
      kind: HyperConverged
      namespace: openshift-cnv
      name: kubevirt-hyperconverged
      expression: self.spec.liveMigrationConfig == oldSelf.spec.liveMigrationConfig
