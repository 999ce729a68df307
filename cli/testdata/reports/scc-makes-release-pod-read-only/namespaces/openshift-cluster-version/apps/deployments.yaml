apiVersion: apps/v1
kind: DeploymentList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: cluster-version-operator
    namespace: openshift-cluster-version
    uid: 791aa555-67d9-4533-83bf-ea70795973aa
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {k8s-app: cluster-version-operator}
    annotations: {deployment.kubernetes.io/revision: '2'}
  spec:
    replicas: 1
    selector:
      matchLabels: {k8s-app: cluster-version-operator}
    template:
      metadata:
        labels: {k8s-app: cluster-version-operator}
      spec:
        containers:
        - {name: cluster-version-operator, image: 'registry.example.com/ocp/release@sha256:96e49b7c596d5b6083d8691476f91cf91110dfdf0a795216d3e31b0da10ec4ef'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: NewReplicaSetAvailable}
