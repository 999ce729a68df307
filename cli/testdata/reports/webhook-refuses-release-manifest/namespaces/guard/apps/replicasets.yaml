apiVersion: apps/v1
kind: ReplicaSetList
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: validation-webhook-4d7489977
    namespace: guard
    uid: 7bf503fd-c6c7-4682-82df-ec91dc41bfac
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {app: validation-webhook, pod-template-hash: 4d7489977}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: validation-webhook, uid: fed7861a-3c97-4953-82de-45d88e6bf6c4, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: validation-webhook, pod-template-hash: 4d7489977}
    template:
      metadata:
        labels: {app: validation-webhook, pod-template-hash: 4d7489977}
      spec:
        containers:
        - {name: webhooks, image: 'registry.example.com/guard/webhooks:1.8'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
