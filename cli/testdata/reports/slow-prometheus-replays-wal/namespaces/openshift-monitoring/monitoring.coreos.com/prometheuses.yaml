apiVersion: monitoring.coreos.com/v1
kind: PrometheusList
items:
- apiVersion: monitoring.coreos.com/v1
  kind: Prometheus
  metadata: {name: k8s, namespace: openshift-monitoring, uid: 2687fc5f-c2a0-4cd1-a764-1859b09caead, creationTimestamp: '2025-06-16T15:00:00Z', generation: 6}
  spec: {replicas: 2, image: 'registry.example.com/ocp/prometheus:4.13.6'}
  status:
    replicas: 2
    updatedReplicas: 1
    availableReplicas: 1
    unavailableReplicas: 1
    paused: false
    conditions:
    - {type: Available, status: Degraded, lastTransitionTime: '2025-10-14T14:27:00Z', observedGeneration: 6, reason: SomePodsNotReady, message: 'shard 0: pod prometheus-k8s-1: containers with unready status: [prometheus]'}
    - {type: Reconciled, status: 'True', lastTransitionTime: '2025-10-14T14:27:00Z', observedGeneration: 6}
