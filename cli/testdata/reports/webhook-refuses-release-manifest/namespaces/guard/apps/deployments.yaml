apiVersion: apps/v1
kind: DeploymentList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: validation-webhook
    namespace: guard
    uid: fed7861a-3c97-4953-82de-45d88e6bf6c4
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {app: validation-webhook}
    annotations: {deployment.kubernetes.io/revision: '2'}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: validation-webhook}
    template:
      metadata:
        labels: {app: validation-webhook}
      spec:
        containers:
        - {name: webhooks, image: 'registry.example.com/guard/webhooks:1.8'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: NewReplicaSetAvailable}
