apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigNodeList
items:
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigNode
  metadata:
    name: damson
    uid: e8303f5a-18b9-4f50-9320-e9cd2a2680ef
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 3
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: damson, uid: 00821259-7beb-4f5b-889b-7e51e6284de5, controller: false}
  spec:
    node: {name: damson}
    pool: {name: worker}
    configVersion: {desired: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9}
  status:
    observedGeneration: 3
    configVersion: {current: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9, desired: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9}
    conditions:
    - {type: Updated, status: 'True', lastTransitionTime: '2025-10-14T14:39:00Z', reason: Updated, message: Node damson Updated}
    - {type: RebootedNode, status: 'False', lastTransitionTime: '2025-10-14T14:39:00Z', reason: RebootedNode, message: 'Action during update to rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9: Node has rebooted'}
    - {type: NodeDegraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z', reason: NotYetOccurred, message: This node has not yet entered the NodeDegraded phase}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigNode
  metadata:
    name: elder
    uid: 938d2132-b711-4e4f-97fb-669a1977a1c6
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 3
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: elder, uid: dab18f72-36dc-4efc-95f0-18819ebf2c53, controller: false}
  spec:
    node: {name: elder}
    pool: {name: worker}
    configVersion: {desired: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9}
  status:
    observedGeneration: 3
    configVersion: {current: rendered-worker-94422857e8520bc533fee803c0221313, desired: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9}
    conditions:
    - {type: Updated, status: 'False', lastTransitionTime: '2025-10-14T14:39:30Z', reason: Updated, message: 'This node is not updated, sensed disruption via a manual update.'}
    - {type: Cordoned, status: 'True', lastTransitionTime: '2025-10-14T14:40:00Z', reason: UpdateExecutedCordoned, message: Cordoned node. The node is reporting Unschedulable = true}
    - {type: Drained, status: 'True', lastTransitionTime: '2025-10-14T14:42:00Z', reason: UpdateExecutedDrained, message: 'Drained node. The drain is complete as the desired drainer matches current drainer: drain-rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9'}
    - {type: AppliedFilesAndOS, status: 'True', lastTransitionTime: '2025-10-14T14:45:24Z', reason: UpdateExecutedAppliedFilesAndOS, message: Applied files and new OS config to node.}
    - {type: RebootedNode, status: Unknown, lastTransitionTime: '2025-10-14T14:45:30Z', reason: RebootedNode, message: Upgrade requires a reboot.}
    - {type: NodeDegraded, status: 'False', lastTransitionTime: '2025-06-16T15:00:00Z', reason: NotYetOccurred, message: This node has not yet entered the NodeDegraded phase}
