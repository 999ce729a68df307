apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPoolList
items:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: master, uid: 4eb3fb69-d615-4946-9062-6656f243b3f5, creationTimestamp: '2025-06-16T15:00:00Z', generation: 4}
  spec:
    paused: false
    configuration: {name: rendered-master-0bdc5b71b54608f7706c3d551b5a88c5}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/master: ''}
  status:
    observedGeneration: 4
    configuration: {name: rendered-master-0bdc5b71b54608f7706c3d551b5a88c5}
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
    configuration: {name: rendered-worker-d9020eba137c05eb1285f757545d8931}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/worker: ''}
  status:
    observedGeneration: 4
    configuration: {name: rendered-worker-d9020eba137c05eb1285f757545d8931}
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
