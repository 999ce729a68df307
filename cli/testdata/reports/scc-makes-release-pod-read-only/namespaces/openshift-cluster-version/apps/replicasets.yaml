apiVersion: apps/v1
kind: ReplicaSetList
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: cluster-version-operator-74559bc5c
    namespace: openshift-cluster-version
    uid: 7db696da-96f3-453e-bcd1-1ea76e35ef47
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {k8s-app: cluster-version-operator, pod-template-hash: 74559bc5c}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: cluster-version-operator, uid: 791aa555-67d9-4533-83bf-ea70795973aa, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {k8s-app: cluster-version-operator, pod-template-hash: 74559bc5c}
    template:
      metadata:
        labels: {k8s-app: cluster-version-operator, pod-template-hash: 74559bc5c}
      spec:
        containers:
        - {name: cluster-version-operator, image: 'registry.example.com/ocp/release@sha256:96e49b7c596d5b6083d8691476f91cf91110dfdf0a795216d3e31b0da10ec4ef'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
