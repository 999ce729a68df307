apiVersion: apps/v1
kind: DeploymentList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: rook-ceph-osd-0
    namespace: rook-ceph
    uid: 3a829c4a-0ccc-4606-9fc3-a41114ab6a18
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {app: rook-ceph-osd, osd: '0', topology-location-host: alder}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: ceph.rook.io/v1, kind: CephCluster, name: rook-ceph, uid: 29654f24-e8c6-430a-80a2-94b8eff94f90, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: rook-ceph-osd, osd: '0', topology-location-host: alder}
    template:
      metadata:
        labels: {app: rook-ceph-osd, osd: '0', topology-location-host: alder}
      spec:
        nodeSelector: {kubernetes.io/hostname: alder}
        containers:
        - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: rook-ceph-osd-1
    namespace: rook-ceph
    uid: ae66d41c-90ae-4e3d-8a28-a9c990b4cf6d
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {app: rook-ceph-osd, osd: '1', topology-location-host: birch}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: ceph.rook.io/v1, kind: CephCluster, name: rook-ceph, uid: 29654f24-e8c6-430a-80a2-94b8eff94f90, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: rook-ceph-osd, osd: '1', topology-location-host: birch}
    template:
      metadata:
        labels: {app: rook-ceph-osd, osd: '1', topology-location-host: birch}
      spec:
        nodeSelector: {kubernetes.io/hostname: birch}
        containers:
        - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: rook-ceph-osd-2
    namespace: rook-ceph
    uid: 185fd76d-03c1-485b-84c3-a9db9a4889b1
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {app: rook-ceph-osd, osd: '2', topology-location-host: cedar}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: ceph.rook.io/v1, kind: CephCluster, name: rook-ceph, uid: 29654f24-e8c6-430a-80a2-94b8eff94f90, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: rook-ceph-osd, osd: '2', topology-location-host: cedar}
    template:
      metadata:
        labels: {app: rook-ceph-osd, osd: '2', topology-location-host: cedar}
      spec:
        nodeSelector: {kubernetes.io/hostname: cedar}
        containers:
        - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: MinimumReplicasAvailable}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: NewReplicaSetAvailable}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: rook-ceph-osd-3
    namespace: rook-ceph
    uid: 78d055c5-59b7-4e83-a946-15b77083b57c
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {app: rook-ceph-osd, osd: '3', topology-location-host: cedar}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: ceph.rook.io/v1, kind: CephCluster, name: rook-ceph, uid: 29654f24-e8c6-430a-80a2-94b8eff94f90, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: rook-ceph-osd, osd: '3', topology-location-host: cedar}
    template:
      metadata:
        labels: {app: rook-ceph-osd, osd: '3', topology-location-host: cedar}
      spec:
        nodeSelector: {kubernetes.io/hostname: cedar}
        containers:
        - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status:
    observedGeneration: 2
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 0
    availableReplicas: 0
    conditions:
    - {type: Available, status: 'False', lastTransitionTime: '2025-10-11T15:00:00Z', reason: MinimumReplicasUnavailable, message: Deployment does not have minimum availability.}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z', reason: NewReplicaSetAvailable}
    unavailableReplicas: 1
