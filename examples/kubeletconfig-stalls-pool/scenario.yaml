# The fixed configuration. From the repository's root:
#   red:    hopcheck run examples/kubeletconfig-stalls-pool/bug.yaml
#   green:  hopcheck run examples/kubeletconfig-stalls-pool/scenario.yaml
apiVersion: hopcheck/v1
name: kubeletconfig-stalls-pool
description: An infra pool with a KubeletConfig of its own takes the new release.
from: 4.16.20
path: [4.17.5]
pools: [{name: infra, nodes: 1}]
tests:
- name: infra nodes update with their KubeletConfig
  setup:
  - apply:
      manifests:
      - apiVersion: machineconfiguration.openshift.io/v1
        kind: KubeletConfig
        metadata: {name: infra-density}
        spec:
          machineConfigPoolSelector:
            matchLabels: {pools.operator.machineconfiguration.openshift.io/infra: ""}
          kubeletConfig:
            maxPods: 500
  after:
  - assert:
      apiVersion: v1
      kind: Node
      selector: node-role.kubernetes.io/infra
      expression: self.status.allocatable.pods == "500"
