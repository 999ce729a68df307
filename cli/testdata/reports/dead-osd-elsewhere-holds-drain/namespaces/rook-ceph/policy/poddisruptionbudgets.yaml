apiVersion: policy/v1
kind: PodDisruptionBudgetList
items:
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: rook-ceph-osd-host-alder
    namespace: rook-ceph
    uid: 6280b82b-4e6b-4738-a3d6-62bfe17f8d89
    creationTimestamp: '2025-10-11T15:00:00Z'
    generation: 1
    ownerReferences:
    - {apiVersion: ceph.rook.io/v1, kind: CephCluster, name: rook-ceph, uid: 29654f24-e8c6-430a-80a2-94b8eff94f90, controller: true}
  spec:
    selector:
      matchLabels: {topology-location-host: alder}
    maxUnavailable: 0
  status: {observedGeneration: 1, expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: rook-ceph-osd-host-birch
    namespace: rook-ceph
    uid: 78259328-f905-4225-a8af-a683ec12e1ab
    creationTimestamp: '2025-10-11T15:00:00Z'
    generation: 1
    ownerReferences:
    - {apiVersion: ceph.rook.io/v1, kind: CephCluster, name: rook-ceph, uid: 29654f24-e8c6-430a-80a2-94b8eff94f90, controller: true}
  spec:
    selector:
      matchLabels: {topology-location-host: birch}
    maxUnavailable: 0
  status: {observedGeneration: 1, expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}
