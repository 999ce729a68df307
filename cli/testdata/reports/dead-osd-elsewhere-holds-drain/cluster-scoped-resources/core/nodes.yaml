apiVersion: v1
kind: NodeList
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: alder
    uid: b0452269-af0b-4fa1-a390-a6f918d97de0
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: alder, node-role.kubernetes.io/master: '', node-role.kubernetes.io/worker: ''}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-master-f9a8012dd937ce2926b710e2d955f134, machineconfiguration.openshift.io/desiredConfig: rendered-master-e4c804b0a58e572c0bca304a4df93259, machineconfiguration.openshift.io/state: Degraded, machineconfiguration.openshift.io/desiredDrain: drain-rendered-master-e4c804b0a58e572c0bca304a4df93259, machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-master-f9a8012dd937ce2926b710e2d955f134, machineconfiguration.openshift.io/reason: 'failed to drain node: alder after 1 hour. Please see machine-config-controller logs for more information'}
  spec:
    unschedulable: true
    taints:
    - {key: node.kubernetes.io/unschedulable, effect: NoSchedule}
  status:
    nodeInfo: {kubeletVersion: v1.30.6}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
- apiVersion: v1
  kind: Node
  metadata:
    name: birch
    uid: c1bdd14a-7e03-4bed-8e88-3c8df0e830b2
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: birch, node-role.kubernetes.io/master: '', node-role.kubernetes.io/worker: ''}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-master-f9a8012dd937ce2926b710e2d955f134, machineconfiguration.openshift.io/desiredConfig: rendered-master-f9a8012dd937ce2926b710e2d955f134, machineconfiguration.openshift.io/state: Done, machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-master-f9a8012dd937ce2926b710e2d955f134, machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-master-f9a8012dd937ce2926b710e2d955f134}
  spec: {}
  status:
    nodeInfo: {kubeletVersion: v1.30.6}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
- apiVersion: v1
  kind: Node
  metadata:
    name: cedar
    uid: 75527a12-a2f2-4770-af79-07bc9c380238
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: cedar, node-role.kubernetes.io/master: '', node-role.kubernetes.io/worker: ''}
    annotations: {machineconfiguration.openshift.io/currentConfig: rendered-master-f9a8012dd937ce2926b710e2d955f134, machineconfiguration.openshift.io/desiredConfig: rendered-master-f9a8012dd937ce2926b710e2d955f134, machineconfiguration.openshift.io/state: Done, machineconfiguration.openshift.io/desiredDrain: uncordon-rendered-master-f9a8012dd937ce2926b710e2d955f134, machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-master-f9a8012dd937ce2926b710e2d955f134}
  spec: {}
  status:
    nodeInfo: {kubeletVersion: v1.30.6}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
