apiVersion: apps/v1
kind: ReplicaSetList
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: rook-ceph-osd-0-5cdd74c79
    namespace: rook-ceph
    uid: e66aa7be-e919-4f08-9932-7ba64da0e919
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {app: rook-ceph-osd, osd: '0', topology-location-host: alder, pod-template-hash: 5cdd74c79}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: rook-ceph-osd-0, uid: 3a829c4a-0ccc-4606-9fc3-a41114ab6a18, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: rook-ceph-osd, osd: '0', topology-location-host: alder, pod-template-hash: 5cdd74c79}
    template:
      metadata:
        labels: {app: rook-ceph-osd, osd: '0', topology-location-host: alder, pod-template-hash: 5cdd74c79}
      spec:
        nodeSelector: {kubernetes.io/hostname: alder}
        containers:
        - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: rook-ceph-osd-1-6996f7f9f
    namespace: rook-ceph
    uid: ffb6369d-1834-44cf-8a28-ef2c9a9facf8
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {app: rook-ceph-osd, osd: '1', topology-location-host: birch, pod-template-hash: 6996f7f9f}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: rook-ceph-osd-1, uid: ae66d41c-90ae-4e3d-8a28-a9c990b4cf6d, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: rook-ceph-osd, osd: '1', topology-location-host: birch, pod-template-hash: 6996f7f9f}
    template:
      metadata:
        labels: {app: rook-ceph-osd, osd: '1', topology-location-host: birch, pod-template-hash: 6996f7f9f}
      spec:
        nodeSelector: {kubernetes.io/hostname: birch}
        containers:
        - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: rook-ceph-osd-2-4d6b48fd8
    namespace: rook-ceph
    uid: 45deb6a8-527e-4f6a-a692-c0ac65a78ffc
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {app: rook-ceph-osd, osd: '2', topology-location-host: cedar, pod-template-hash: 4d6b48fd8}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: rook-ceph-osd-2, uid: 185fd76d-03c1-485b-84c3-a9db9a4889b1, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: rook-ceph-osd, osd: '2', topology-location-host: cedar, pod-template-hash: 4d6b48fd8}
    template:
      metadata:
        labels: {app: rook-ceph-osd, osd: '2', topology-location-host: cedar, pod-template-hash: 4d6b48fd8}
      spec:
        nodeSelector: {kubernetes.io/hostname: cedar}
        containers:
        - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: rook-ceph-osd-3-964ffcf9d
    namespace: rook-ceph
    uid: 38d6e0ed-8832-488c-98be-bc84c98dd24d
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {app: rook-ceph-osd, osd: '3', topology-location-host: cedar, pod-template-hash: 964ffcf9d}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: rook-ceph-osd-3, uid: 78d055c5-59b7-4e83-a946-15b77083b57c, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {app: rook-ceph-osd, osd: '3', topology-location-host: cedar, pod-template-hash: 964ffcf9d}
    template:
      metadata:
        labels: {app: rook-ceph-osd, osd: '3', topology-location-host: cedar, pod-template-hash: 964ffcf9d}
      spec:
        nodeSelector: {kubernetes.io/hostname: cedar}
        containers:
        - {name: osd, image: 'registry.example.com/ceph/ceph:v18.2.4'}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 0, availableReplicas: 0}
