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
  spec:
    taints:
    - {key: node-role.kubernetes.io/master, effect: NoSchedule}
  status:
    nodeInfo: {kubeletVersion: v1.17.3}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:19:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
- apiVersion: v1
  kind: Node
  metadata:
    name: birch
    uid: c1bdd14a-7e03-4bed-8e88-3c8df0e830b2
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: birch}
  spec: {}
  status:
    nodeInfo: {kubeletVersion: v1.17.3}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:27:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
- apiVersion: v1
  kind: Node
  metadata:
    name: cedar
    uid: 75527a12-a2f2-4770-af79-07bc9c380238
    creationTimestamp: '2025-06-16T15:00:00Z'
    labels: {kubernetes.io/hostname: cedar}
  spec: {}
  status:
    nodeInfo: {kubeletVersion: v1.17.3}
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:34:00Z', lastHeartbeatTime: '2025-10-14T14:59:00Z', reason: KubeletReady, message: kubelet is posting ready status}
