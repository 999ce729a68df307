apiVersion: apps/v1
kind: ReplicaSetList
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: hco-operator-8b68bf584
    namespace: kubevirt-hyperconverged
    uid: d782ddb6-46e6-4dcb-861f-0b59391fa525
    creationTimestamp: '2025-10-14T13:39:00Z'
    generation: 1
    labels: {name: hyperconverged-cluster-operator, pod-template-hash: 8b68bf584}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: hco-operator, uid: 3654e072-92ba-4619-8448-787a22778bf0, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {name: hyperconverged-cluster-operator, pod-template-hash: 8b68bf584}
    template:
      metadata:
        labels: {name: hyperconverged-cluster-operator, pod-template-hash: 8b68bf584}
      spec:
        containers:
        - {name: hyperconverged-cluster-operator, image: 'registry.example.com/kubevirt/hco:1.4.0'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: virt-operator-f5b9f9745
    namespace: kubevirt-hyperconverged
    uid: 73321c34-5174-4cd2-ba0f-167c365ad397
    creationTimestamp: '2025-10-14T13:39:00Z'
    generation: 1
    labels: {kubevirt.io: virt-operator, pod-template-hash: f5b9f9745}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: virt-operator, uid: e8e0be4b-a7e8-4617-b3e4-001c47fb8c73, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {kubevirt.io: virt-operator, pod-template-hash: f5b9f9745}
    template:
      metadata:
        labels: {kubevirt.io: virt-operator, pod-template-hash: f5b9f9745}
      spec:
        containers:
        - {name: virt-operator, image: 'registry.example.com/kubevirt/virt-operator:v0.40.0-rc.1'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: virt-controller-c9cb779f7
    namespace: kubevirt-hyperconverged
    uid: aa91a70d-9395-4d4f-a7e6-3efb9d743839
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {kubevirt.io: virt-controller, app.kubernetes.io/managed-by: virt-operator, pod-template-hash: c9cb779f7}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: virt-controller, uid: 958a0a75-a548-407f-9bc2-45ae6b557b29, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {kubevirt.io: virt-controller, app.kubernetes.io/managed-by: virt-operator, pod-template-hash: c9cb779f7}
    template:
      metadata:
        labels: {kubevirt.io: virt-controller, app.kubernetes.io/managed-by: virt-operator, pod-template-hash: c9cb779f7}
      spec:
        containers:
        - {name: virt-controller, image: 'registry.example.com/kubevirt/virt-controller:v0.36.0'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
