apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: validation-webhook-4d7489977-s59kd
    namespace: guard
    uid: 94560cf6-d507-4bbd-a591-1c61f560d0f4
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {app: validation-webhook, pod-template-hash: 4d7489977}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: validation-webhook-4d7489977, uid: 7bf503fd-c6c7-4682-82df-ec91dc41bfac, controller: true}
  spec:
    nodeName: birch
    containers:
    - {name: webhooks, image: 'registry.example.com/guard/webhooks:1.8'}
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: webhooks
      image: registry.example.com/guard/webhooks:1.8
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
    podIP: 10.129.0.21
