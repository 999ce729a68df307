apiVersion: apps/v1
kind: ReplicaSetList
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: cluster-version-operator-467c77d77
    namespace: openshift-cluster-version
    uid: ca935147-1e05-4e36-8a8a-f45f422a181d
    creationTimestamp: '2025-10-14T14:06:00Z'
    generation: 1
    labels: {k8s-app: cluster-version-operator, pod-template-hash: 467c77d77}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: cluster-version-operator, uid: 791aa555-67d9-4533-83bf-ea70795973aa, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {k8s-app: cluster-version-operator, pod-template-hash: 467c77d77}
    template:
      metadata:
        labels: {k8s-app: cluster-version-operator, pod-template-hash: 467c77d77}
      spec:
        containers:
        - {name: cluster-version-operator, image: 'registry.example.com/ocp/release@sha256:e525b3baca1d6509cab093d03fc6ed81bef4843304262caedfcbc3346e14aa8f'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
