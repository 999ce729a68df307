apiVersion: ceph.rook.io/v1
kind: CephClusterList
items:
- apiVersion: ceph.rook.io/v1
  kind: CephCluster
  metadata: {name: rook-ceph, namespace: rook-ceph, uid: 29654f24-e8c6-430a-80a2-94b8eff94f90, creationTimestamp: '2025-06-16T15:00:00Z', generation: 2}
  spec:
    cephVersion: {image: 'registry.example.com/ceph/ceph:v18.2.4'}
    disruptionManagement: {managePodBudgets: true}
  status:
    observedGeneration: 2
    phase: Ready
    state: Created
    message: Cluster created successfully
    conditions:
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', reason: ClusterCreated, message: Cluster created successfully}
    ceph:
      health: HEALTH_WARN
      lastChecked: '2025-10-14T14:59:30Z'
      lastChanged: '2025-10-11T15:00:00Z'
      previousHealth: HEALTH_OK
      details:
        RECENT_CRASH: {severity: HEALTH_WARN, message: 4 daemons have recently crashed}
