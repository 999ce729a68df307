apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: hco-operator-8b68bf584-wx2cl
    namespace: kubevirt-hyperconverged
    uid: 0e2be494-4ba2-49f0-b2a0-76bc044a9ad5
    creationTimestamp: '2025-10-14T13:39:00Z'
    labels: {name: hyperconverged-cluster-operator, pod-template-hash: 8b68bf584}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: hco-operator-8b68bf584, uid: d782ddb6-46e6-4dcb-861f-0b59391fa525, controller: true}
  spec:
    nodeName: alder
    containers:
    - {name: hyperconverged-cluster-operator, image: 'registry.example.com/kubevirt/hco:1.4.0'}
  status:
    phase: Running
    startTime: '2025-10-14T13:39:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T13:39:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T13:39:18Z'}
    containerStatuses:
    - name: hyperconverged-cluster-operator
      image: registry.example.com/kubevirt/hco:1.4.0
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T13:39:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: virt-operator-f5b9f9745-rcttb
    namespace: kubevirt-hyperconverged
    uid: edc61481-73ca-4922-aca5-48d9177586e0
    creationTimestamp: '2025-10-14T13:39:00Z'
    labels: {kubevirt.io: virt-operator, pod-template-hash: f5b9f9745}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: virt-operator-f5b9f9745, uid: 73321c34-5174-4cd2-ba0f-167c365ad397, controller: true}
  spec:
    nodeName: birch
    containers:
    - {name: virt-operator, image: 'registry.example.com/kubevirt/virt-operator:v0.40.0-rc.1'}
  status:
    phase: Running
    startTime: '2025-10-14T13:39:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T13:39:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T13:39:18Z'}
    containerStatuses:
    - name: virt-operator
      image: registry.example.com/kubevirt/virt-operator:v0.40.0-rc.1
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T13:39:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: virt-controller-c9cb779f7-86b2b
    namespace: kubevirt-hyperconverged
    uid: 6056eaef-bce0-4fd6-847e-32d684b320f2
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {kubevirt.io: virt-controller, app.kubernetes.io/managed-by: virt-operator, pod-template-hash: c9cb779f7}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: virt-controller-c9cb779f7, uid: aa91a70d-9395-4d4f-a7e6-3efb9d743839, controller: true}
  spec:
    nodeName: cedar
    containers:
    - {name: virt-controller, image: 'registry.example.com/kubevirt/virt-controller:v0.36.0'}
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: virt-controller
      image: registry.example.com/kubevirt/virt-controller:v0.36.0
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
