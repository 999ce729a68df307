apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPoolList
items:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: master, uid: 4eb3fb69-d615-4946-9062-6656f243b3f5, creationTimestamp: '2025-06-16T15:00:00Z', generation: 4}
  spec:
    paused: false
    configuration: {name: rendered-master-e4c804b0a58e572c0bca304a4df93259}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/master: ''}
  status:
    observedGeneration: 4
    configuration: {name: rendered-master-f9a8012dd937ce2926b710e2d955f134}
    machineCount: 3
    readyMachineCount: 0
    updatedMachineCount: 0
    unavailableMachineCount: 1
    degradedMachineCount: 1
    conditions:
    - {type: Updated, status: 'False', lastTransitionTime: '2025-10-14T13:25:00Z'}
    - {type: Updating, status: 'True', lastTransitionTime: '2025-10-14T13:25:00Z', message: All nodes are updating to MachineConfig rendered-master-e4c804b0a58e572c0bca304a4df93259}
    - {type: NodeDegraded, status: 'True', lastTransitionTime: '2025-10-14T14:26:00Z', reason: 1 nodes are reporting degraded status on sync, message: 'Node alder is reporting: "failed to drain node: alder after 1 hour. Please see machine-config-controller logs for more information"'}
    - {type: Degraded, status: 'True', lastTransitionTime: '2025-10-14T14:26:00Z'}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: worker, uid: c9c7c0de-b80b-4df8-8ed0-f6ee36b9dcda, creationTimestamp: '2025-06-16T15:00:00Z', generation: 4}
  spec:
    paused: false
    configuration: {name: rendered-worker-9a7b30aacd2fd142ed42433aec3fc06f}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/worker: ''}
  status:
    observedGeneration: 4
    configuration: {name: rendered-worker-9a7b30aacd2fd142ed42433aec3fc06f}
    machineCount: 0
    readyMachineCount: 0
    updatedMachineCount: 0
    unavailableMachineCount: 0
    degradedMachineCount: 0
    conditions:
    - {type: Updated, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Updating, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: NodeDegraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z'}
    - {type: Degraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z'}
