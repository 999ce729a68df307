apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: rook-ceph-osd-0-5cdd74c79-xjqrm
    namespace: rook-ceph
    uid: 12e86627-66e8-48aa-88a0-ee8719aa1cda
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {app: rook-ceph-osd, osd: '0', topology-location-host: alder, pod-template-hash: 5cdd74c79}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: rook-ceph-osd-0-5cdd74c79, uid: e66aa7be-e919-4f08-9932-7ba64da0e919, controller: true}
  spec:
    nodeName: alder
    nodeSelector: {kubernetes.io/hostname: alder}
    containers:
    - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: osd
      image: registry.example.com/ceph/ceph:v18.2.4
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: rook-ceph-osd-1-6996f7f9f-dbtg5
    namespace: rook-ceph
    uid: d2504ff3-1cde-4a2e-9a9e-5a0f9b543ad1
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {app: rook-ceph-osd, osd: '1', topology-location-host: birch, pod-template-hash: 6996f7f9f}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: rook-ceph-osd-1-6996f7f9f, uid: ffb6369d-1834-44cf-8a28-ef2c9a9facf8, controller: true}
  spec:
    nodeName: birch
    nodeSelector: {kubernetes.io/hostname: birch}
    containers:
    - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: osd
      image: registry.example.com/ceph/ceph:v18.2.4
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: rook-ceph-osd-2-4d6b48fd8-np6sm
    namespace: rook-ceph
    uid: a04c2a36-4b33-4837-8c8e-fe831de2a437
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {app: rook-ceph-osd, osd: '2', topology-location-host: cedar, pod-template-hash: 4d6b48fd8}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: rook-ceph-osd-2-4d6b48fd8, uid: 45deb6a8-527e-4f6a-a692-c0ac65a78ffc, controller: true}
  spec:
    nodeName: cedar
    nodeSelector: {kubernetes.io/hostname: cedar}
    containers:
    - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: osd
      image: registry.example.com/ceph/ceph:v18.2.4
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: rook-ceph-osd-3-964ffcf9d-nj7xc
    namespace: rook-ceph
    uid: 3ba39745-5756-43c3-9de8-d16a4cd1b134
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {app: rook-ceph-osd, osd: '3', topology-location-host: cedar, pod-template-hash: 964ffcf9d}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: rook-ceph-osd-3-964ffcf9d, uid: 38d6e0ed-8832-488c-98be-bc84c98dd24d, controller: true}
  spec:
    nodeName: cedar
    nodeSelector: {kubernetes.io/hostname: cedar}
    containers:
    - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'False', lastTransitionTime: '2025-10-11T15:00:00Z', reason: ContainersNotReady, message: 'containers with unready status: [osd]'}
    containerStatuses:
    - name: osd
      image: registry.example.com/ceph/ceph:v18.2.4
      ready: false
      started: false
      restartCount: 846
      state:
        waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=osd pod=rook-ceph-osd-3-964ffcf9d-nj7xc_rook-ceph(3ba39745-5756-43c3-9de8-d16a4cd1b134)}
      lastState:
        terminated: {exitCode: 1, reason: Error, startedAt: '2025-10-14T14:57:57Z', finishedAt: '2025-10-14T14:58:00Z'}
