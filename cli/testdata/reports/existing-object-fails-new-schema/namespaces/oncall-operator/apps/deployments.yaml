apiVersion: apps/v1
kind: DeploymentList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: oncall-operator
    namespace: oncall-operator
    uid: 54702462-34a6-4536-acfd-523d09739218
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {name: oncall-operator}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: oncall-operator.v0.4.1, uid: f566fdb3-dc10-4917-bacc-e1a8d9e95ed7, controller: false}
  spec:
    replicas: 1
    selector:
      matchLabels: {name: oncall-operator}
    template:
      metadata:
        labels: {name: oncall-operator}
      spec:
        containers:
        - {name: operator, image: 'registry.example.com/oncall/operator:0.4.1'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: NewReplicaSetAvailable}
