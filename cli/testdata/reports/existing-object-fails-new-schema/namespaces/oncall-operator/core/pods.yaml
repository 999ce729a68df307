apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: oncall-operator-7ccf8d8b4-6zm84
    namespace: oncall-operator
    uid: a207f5b2-3b3e-486f-9cdf-05bcd05e5fcd
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {name: oncall-operator, pod-template-hash: 7ccf8d8b4}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: oncall-operator-7ccf8d8b4, uid: e95c2174-0f4a-4342-a209-39e35ad3ddd2, controller: true}
  spec:
    nodeName: cedar
    containers:
    - {name: operator, image: 'registry.example.com/oncall/operator:0.4.1'}
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: operator
      image: registry.example.com/oncall/operator:0.4.1
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
