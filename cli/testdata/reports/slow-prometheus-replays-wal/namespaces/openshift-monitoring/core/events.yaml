apiVersion: v1
kind: EventList
items:
- apiVersion: v1
  kind: Event
  metadata: {name: prometheus-k8s-1.186e8e5cd0d43914, namespace: openshift-monitoring, uid: b524a8ce-b050-4a31-a1e6-ea528f8def1d, creationTimestamp: '2025-10-14T14:27:06Z'}
  involvedObject: {apiVersion: v1, kind: Pod, name: prometheus-k8s-1, namespace: openshift-monitoring, uid: 0d96e16e-8235-4c68-9c66-d5c7e98b4747, fieldPath: 'spec.containers{prometheus}'}
  type: Normal
  reason: Started
  message: Started container prometheus
  count: 1
  firstTimestamp: '2025-10-14T14:27:06Z'
  lastTimestamp: '2025-10-14T14:27:06Z'
  source: {component: kubelet}
- apiVersion: v1
  kind: Event
  metadata: {name: prometheus-k8s-1.186ea809c710c587, namespace: openshift-monitoring, uid: 581d6d9e-eb17-477f-8e23-9a485634f325, creationTimestamp: '2025-10-14T14:27:24Z'}
  involvedObject: {apiVersion: v1, kind: Pod, name: prometheus-k8s-1, namespace: openshift-monitoring, uid: 0d96e16e-8235-4c68-9c66-d5c7e98b4747, fieldPath: 'spec.containers{prometheus}'}
  type: Warning
  reason: Unhealthy
  message: 'Startup probe failed: curl: (22) The requested URL returned error: 503'
  count: 121
  firstTimestamp: '2025-10-14T14:27:24Z'
  lastTimestamp: '2025-10-14T14:57:24Z'
  source: {component: kubelet}
