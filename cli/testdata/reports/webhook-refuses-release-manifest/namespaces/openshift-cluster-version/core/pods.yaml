apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: cluster-version-operator-467c77d77-82rbh
    namespace: openshift-cluster-version
    uid: 6bf2d210-b96f-41b6-ace0-b7bda6bb73e8
    creationTimestamp: '2025-10-14T14:06:00Z'
    labels: {k8s-app: cluster-version-operator, pod-template-hash: 467c77d77}
    annotations: {openshift.io/scc: hostaccess}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: cluster-version-operator-467c77d77, uid: ca935147-1e05-4e36-8a8a-f45f422a181d, controller: true}
  spec:
    nodeName: alder
    containers:
    - {name: cluster-version-operator, image: 'registry.example.com/ocp/release@sha256:e525b3baca1d6509cab093d03fc6ed81bef4843304262caedfcbc3346e14aa8f'}
  status:
    phase: Running
    startTime: '2025-10-14T14:06:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:06:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:06:18Z'}
    containerStatuses:
    - name: cluster-version-operator
      image: registry.example.com/ocp/release@sha256:e525b3baca1d6509cab093d03fc6ed81bef4843304262caedfcbc3346e14aa8f
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T14:06:06Z'}
