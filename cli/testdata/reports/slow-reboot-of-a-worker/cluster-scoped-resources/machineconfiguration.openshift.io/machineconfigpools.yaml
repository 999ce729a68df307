apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPoolList
items:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: master, uid: 4eb3fb69-d615-4946-9062-6656f243b3f5, creationTimestamp: '2025-06-16T15:00:00Z', generation: 4}
  spec:
    paused: false
    configuration: {name: rendered-master-fd39583a7d895f1344474f020f700950}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/master: ''}
  status:
    observedGeneration: 4
    configuration: {name: rendered-master-fd39583a7d895f1344474f020f700950}
    machineCount: 3
    readyMachineCount: 3
    updatedMachineCount: 3
    unavailableMachineCount: 0
    degradedMachineCount: 0
    conditions:
    - {type: Updated, status: 'True', lastTransitionTime: '2025-10-14T14:49:00Z'}
    - {type: Updating, status: 'False', lastTransitionTime: '2025-10-14T14:49:00Z'}
    - {type: NodeDegraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z'}
    - {type: Degraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z'}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: worker, uid: c9c7c0de-b80b-4df8-8ed0-f6ee36b9dcda, creationTimestamp: '2025-06-16T15:00:00Z', generation: 4}
  spec:
    paused: false
    configuration: {name: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9}
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/worker: ''}
  status:
    observedGeneration: 4
    configuration: {name: rendered-worker-94422857e8520bc533fee803c0221313}
    machineCount: 2
    readyMachineCount: 1
    updatedMachineCount: 1
    unavailableMachineCount: 1
    degradedMachineCount: 0
    conditions:
    - {type: Updated, status: 'False', lastTransitionTime: '2025-10-14T14:17:00Z'}
    - {type: Updating, status: 'True', lastTransitionTime: '2025-10-14T14:17:00Z', message: All nodes are updating to MachineConfig rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9}
    - {type: NodeDegraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z'}
    - {type: Degraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z'}
