apiVersion: apps/v1
kind: DaemonSetList
items:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: ovnkube-node, namespace: openshift-ovn-kubernetes, uid: b0459b8c-d8ad-4a60-8f1a-3e50b6e17a4d, creationTimestamp: '2025-06-16T15:00:00Z', generation: 3}
  spec:
    selector:
      matchLabels: {app: ovnkube-node}
    template:
      metadata:
        labels: {app: ovnkube-node}
      spec:
        tolerations:
        - {operator: Exists}
        containers:
        - {name: ovnkube-controller, image: 'registry.example.com/ocp/ovn-kubernetes:4.19.10'}
  status: {observedGeneration: 3, desiredNumberScheduled: 5, currentNumberScheduled: 5, updatedNumberScheduled: 5, numberReady: 4, numberAvailable: 4, numberUnavailable: 1, numberMisscheduled: 0}
