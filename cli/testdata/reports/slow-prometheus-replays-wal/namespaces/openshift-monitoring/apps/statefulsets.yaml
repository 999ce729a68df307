apiVersion: apps/v1
kind: StatefulSetList
items:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: prometheus-k8s
    namespace: openshift-monitoring
    uid: 4c8b36e8-e4e9-4df9-b22e-d5fa8e530beb
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 6
    labels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
    ownerReferences:
    - {apiVersion: monitoring.coreos.com/v1, kind: Prometheus, name: k8s, uid: 2687fc5f-c2a0-4cd1-a764-1859b09caead, controller: true}
  spec:
    replicas: 2
    serviceName: prometheus-operated
    podManagementPolicy: Parallel
    updateStrategy: {type: RollingUpdate}
    selector:
      matchLabels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
    template:
      metadata:
        labels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
      spec:
        containers:
        - name: prometheus
          image: registry.example.com/ocp/prometheus:4.13.6
          startupProbe:
            exec:
              command: [sh, -c, 'exec curl --fail http://localhost:9090/-/ready']
            periodSeconds: 15
            failureThreshold: 240
            timeoutSeconds: 3
  status: {observedGeneration: 6, replicas: 2, readyReplicas: 1, availableReplicas: 1, currentReplicas: 1, updatedReplicas: 1, currentRevision: prometheus-k8s-844bc49df, updateRevision: prometheus-k8s-fcf7d8cf9}
