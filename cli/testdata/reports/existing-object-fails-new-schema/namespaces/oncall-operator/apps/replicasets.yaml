apiVersion: apps/v1
kind: ReplicaSetList
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: oncall-operator-7ccf8d8b4
    namespace: oncall-operator
    uid: e95c2174-0f4a-4342-a209-39e35ad3ddd2
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {name: oncall-operator, pod-template-hash: 7ccf8d8b4}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: oncall-operator, uid: 54702462-34a6-4536-acfd-523d09739218, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {name: oncall-operator, pod-template-hash: 7ccf8d8b4}
    template:
      metadata:
        labels: {name: oncall-operator, pod-template-hash: 7ccf8d8b4}
      spec:
        containers:
        - {name: operator, image: 'registry.example.com/oncall/operator:0.4.1'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
