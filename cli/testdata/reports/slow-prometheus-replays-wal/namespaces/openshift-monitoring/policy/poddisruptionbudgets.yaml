apiVersion: policy/v1
kind: PodDisruptionBudgetList
items:
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: prometheus-k8s, namespace: openshift-monitoring, uid: 54678818-9954-469c-9ecb-2fef1306d401, creationTimestamp: '2025-06-16T15:00:00Z', generation: 1}
  spec:
    selector:
      matchLabels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
    minAvailable: 1
  status: {observedGeneration: 1, expectedPods: 2, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}
