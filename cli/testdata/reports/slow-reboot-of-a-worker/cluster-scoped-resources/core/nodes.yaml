apiVersion: v1
kind: NodeList
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: alder
    uid: b0452269-af0b-4fa1-a390-a6f918d97de0
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: alder, node-role.kubernetes.io/master: ''}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/desiredConfig: rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/state: Done, machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-master-fd39583a7d895f1344474f020f700950}
  spec:
    taints:
    - {key: node-role.kubernetes.io/master, effect: NoSchedule}
  status:
    nodeInfo: {kubeletVersion: v1.32.8}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:26:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
- apiVersion: v1
  kind: Node
  metadata:
    name: birch
    uid: c1bdd14a-7e03-4bed-8e88-3c8df0e830b2
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: birch, node-role.kubernetes.io/master: ''}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/desiredConfig: rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/state: Done, machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-master-fd39583a7d895f1344474f020f700950}
  spec:
    taints:
    - {key: node-role.kubernetes.io/master, effect: NoSchedule}
  status:
    nodeInfo: {kubeletVersion: v1.32.8}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:37:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
- apiVersion: v1
  kind: Node
  metadata:
    name: cedar
    uid: 75527a12-a2f2-4770-af79-07bc9c380238
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: cedar, node-role.kubernetes.io/master: ''}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/desiredConfig: rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/state: Done, machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-master-fd39583a7d895f1344474f020f700950, machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-master-fd39583a7d895f1344474f020f700950}
  spec:
    taints:
    - {key: node-role.kubernetes.io/master, effect: NoSchedule}
  status:
    nodeInfo: {kubeletVersion: v1.32.8}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:48:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
- apiVersion: v1
  kind: Node
  metadata:
    name: damson
    uid: 00821259-7beb-4f5b-889b-7e51e6284de5
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: damson, node-role.kubernetes.io/worker: ''}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9, machineconfiguration.openshift.io/desiredConfig: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9, machineconfiguration.openshift.io/state: Done, machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9, machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9}
  spec: {}
  status:
    nodeInfo: {kubeletVersion: v1.32.8}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:38:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
- apiVersion: v1
  kind: Node
  metadata:
    name: elder
    uid: dab18f72-36dc-4efc-95f0-18819ebf2c53
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: elder, node-role.kubernetes.io/worker: ''}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-worker-94422857e8520bc533fee803c0221313, machineconfiguration.openshift.io/desiredConfig: rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9, machineconfiguration.openshift.io/state: Working, machineconfiguration.openshift.io/desiredDrain: drain-rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9, machineconfiguration.openshift.io/lastAppliedDrain: drain-rendered-worker-c3c9dc308d84bb9fda6746fec2c4aab9}
  spec:
    unschedulable: true
    taints:
    - {key: node.kubernetes.io/unschedulable, effect: NoSchedule}
    - {key: node.kubernetes.io/unreachable, effect: NoSchedule, timeAdded: '2025-10-14T14:46:30Z'}
    - {key: node.kubernetes.io/unreachable, effect: NoExecute, timeAdded: '2025-10-14T14:46:30Z'}
  status:
    nodeInfo: {kubeletVersion: v1.32.6}
    conditions:
    - {type: Ready, status: Unknown, lastTransitionTime: '2025-10-14T14:46:30Z', lastHeartbeatTime: '2025-10-14T14:45:30Z', reason: NodeStatusUnknown, message: Kubelet stopped posting node status.}
