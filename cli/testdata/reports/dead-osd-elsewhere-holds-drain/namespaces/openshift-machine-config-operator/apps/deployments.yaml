apiVersion: apps/v1
kind: DeploymentList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: machine-config-controller
    namespace: openshift-machine-config-operator
    uid: af04c28e-79b3-4f67-9834-1dd7725ae353
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {k8s-app: machine-config-controller}
    annotations: {deployment.kubernetes.io/revision: '2'}
  spec:
    replicas: 1
    selector:
      matchLabels: {k8s-app: machine-config-controller}
    template:
      metadata:
        labels: {k8s-app: machine-config-controller}
      spec:
        containers:
        - {name: machine-config-controller, image: 'registry.example.com/ocp/mco:4.17.14'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-10-14T13:26:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T13:26:18Z', reason: NewReplicaSetAvailable}
