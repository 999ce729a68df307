apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: prometheus-k8s-0
    namespace: openshift-monitoring
    uid: 23064660-ea72-45ca-a1e7-0eb0b8823ab5
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {app.kubernetes.io/name: prometheus, prometheus: k8s, controller-revision-hash: prometheus-k8s-844bc49df}
    ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus-k8s, uid: 4c8b36e8-e4e9-4df9-b22e-d5fa8e530beb, controller: true}
  spec:
    nodeName: birch
    containers:
    - name: prometheus
      image: registry.example.com/ocp/prometheus:4.13.4
      startupProbe:
        exec:
          command: [sh, -c, 'exec curl --fail http://localhost:9090/-/ready']
        periodSeconds: 15
        failureThreshold: 240
        timeoutSeconds: 3
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: prometheus
      image: registry.example.com/ocp/prometheus:4.13.4
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: prometheus-k8s-1
    namespace: openshift-monitoring
    uid: 0d96e16e-8235-4c68-9c66-d5c7e98b4747
    creationTimestamp: '2025-10-14T14:27:00Z'
    labels: {app.kubernetes.io/name: prometheus, prometheus: k8s, controller-revision-hash: prometheus-k8s-fcf7d8cf9}
    ownerReferences:
    - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus-k8s, uid: 4c8b36e8-e4e9-4df9-b22e-d5fa8e530beb, controller: true}
  spec:
    nodeName: cedar
    containers:
    - name: prometheus
      image: registry.example.com/ocp/prometheus:4.13.6
      startupProbe:
        exec:
          command: [sh, -c, 'exec curl --fail http://localhost:9090/-/ready']
        periodSeconds: 15
        failureThreshold: 240
        timeoutSeconds: 3
  status:
    phase: Running
    startTime: '2025-10-14T14:27:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:27:00Z'}
    - {type: Ready, status: 'False', lastTransitionTime: '2025-10-14T14:27:00Z', reason: ContainersNotReady, message: 'containers with unready status: [prometheus]'}
    containerStatuses:
    - name: prometheus
      image: registry.example.com/ocp/prometheus:4.13.6
      ready: false
      started: false
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T14:27:06Z'}
