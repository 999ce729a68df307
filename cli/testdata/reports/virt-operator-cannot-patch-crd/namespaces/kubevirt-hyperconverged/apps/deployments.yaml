apiVersion: apps/v1
kind: DeploymentList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: hco-operator
    namespace: kubevirt-hyperconverged
    uid: 3654e072-92ba-4619-8448-787a22778bf0
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {name: hyperconverged-cluster-operator}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: kubevirt-hyperconverged-operator.v1.4.0, uid: e9d909a5-1f3b-4e5f-a7ed-9db86794eb9c, controller: false}
  spec:
    replicas: 1
    selector:
      matchLabels: {name: hyperconverged-cluster-operator}
    template:
      metadata:
        labels: {name: hyperconverged-cluster-operator}
      spec:
        containers:
        - {name: hyperconverged-cluster-operator, image: 'registry.example.com/kubevirt/hco:1.4.0'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-10-14T13:39:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T13:39:18Z', reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: virt-operator
    namespace: kubevirt-hyperconverged
    uid: e8e0be4b-a7e8-4617-b3e4-001c47fb8c73
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {kubevirt.io: virt-operator}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: kubevirt-hyperconverged-operator.v1.4.0, uid: e9d909a5-1f3b-4e5f-a7ed-9db86794eb9c, controller: false}
  spec:
    replicas: 1
    selector:
      matchLabels: {kubevirt.io: virt-operator}
    template:
      metadata:
        labels: {kubevirt.io: virt-operator}
      spec:
        containers:
        - {name: virt-operator, image: 'registry.example.com/kubevirt/virt-operator:v0.40.0-rc.1'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-10-14T13:39:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T13:39:18Z', reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: virt-controller
    namespace: kubevirt-hyperconverged
    uid: 958a0a75-a548-407f-9bc2-45ae6b557b29
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {kubevirt.io: virt-controller, app.kubernetes.io/managed-by: virt-operator}
    annotations: {deployment.kubernetes.io/revision: '2'}
  spec:
    replicas: 1
    selector:
      matchLabels: {kubevirt.io: virt-controller, app.kubernetes.io/managed-by: virt-operator}
    template:
      metadata:
        labels: {kubevirt.io: virt-controller, app.kubernetes.io/managed-by: virt-operator}
      spec:
        containers:
        - {name: virt-controller, image: 'registry.example.com/kubevirt/virt-controller:v0.36.0'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: NewReplicaSetAvailable}
