apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPoolList
items:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: master, uid: 4eb3fb69-d615-4946-9062-6656f243b3f5, creationTimestamp: '2025-06-16T15:00:00Z', generation: 4}
  spec:
    paused: false
    configuration: {name: rendered-master-1b21c07c1da3486f55a983e74f4cd740}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/master: ''}
  status:
    observedGeneration: 4
    configuration: {name: rendered-master-1b21c07c1da3486f55a983e74f4cd740}
    machineCount: 3
    readyMachineCount: 3
    updatedMachineCount: 3
    unavailableMachineCount: 0
    degradedMachineCount: 0
    conditions:
    - {type: Updated, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Updating, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: NodeDegraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z'}
    - {type: Degraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z'}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: worker, uid: c9c7c0de-b80b-4df8-8ed0-f6ee36b9dcda, creationTimestamp: '2025-06-16T15:00:00Z', generation: 4}
  spec:
    paused: false
    configuration: {name: rendered-worker-492377406382d2a7a6397b2106047532}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/worker: ''}
  status:
    observedGeneration: 4
    configuration: {name: rendered-worker-492377406382d2a7a6397b2106047532}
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
