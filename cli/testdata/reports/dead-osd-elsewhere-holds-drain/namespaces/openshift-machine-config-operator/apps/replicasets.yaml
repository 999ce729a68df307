apiVersion: apps/v1
kind: ReplicaSetList
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: machine-config-controller-f9b6d478b
    namespace: openshift-machine-config-operator
    uid: e2bb8600-e770-4b56-a036-773d99b1fef4
    creationTimestamp: '2025-10-14T13:26:00Z'
    generation: 1
    labels: {k8s-app: machine-config-controller, pod-template-hash: f9b6d478b}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: machine-config-controller, uid: af04c28e-79b3-4f67-9834-1dd7725ae353, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {k8s-app: machine-config-controller, pod-template-hash: f9b6d478b}
    template:
      metadata:
        labels: {k8s-app: machine-config-controller, pod-template-hash: f9b6d478b}
      spec:
        containers:
        - {name: machine-config-controller, image: 'registry.example.com/ocp/mco:4.17.14'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
