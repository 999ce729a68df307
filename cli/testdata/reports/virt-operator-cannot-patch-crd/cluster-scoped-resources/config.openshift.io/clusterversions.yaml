apiVersion: config.openshift.io/v1
kind: ClusterVersionList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version, uid: bb5fcb52-af0c-4a96-a254-675547f5e8da, creationTimestamp: '2025-06-16T15:00:00Z', generation: 5}
  spec:
    clusterID: 6cdcab98-40c8-42e5-bec9-ec69da4b3af1
    desiredUpdate: {version: 4.7.6, image: 'registry.example.com/ocp/release@sha256:1fb4c9ade2ea31bd7ef3b7f771a0b597c21b89bb105c16eba921e78520cb5d6f'}
  status:
    observedGeneration: 5
    desired: {version: 4.7.6, image: 'registry.example.com/ocp/release@sha256:1fb4c9ade2ea31bd7ef3b7f771a0b597c21b89bb105c16eba921e78520cb5d6f'}
    history:
    - {state: Completed, version: 4.7.6, image: 'registry.example.com/ocp/release@sha256:1fb4c9ade2ea31bd7ef3b7f771a0b597c21b89bb105c16eba921e78520cb5d6f', startedTime: '2025-09-24T13:40:00Z', completionTime: '2025-09-24T15:00:00Z', verified: true}
    conditions:
    - {type: ReleaseAccepted, status: 'True', lastTransitionTime: '2025-09-24T13:40:00Z', reason: PayloadLoaded, message: 'Payload loaded version="4.7.6" image="registry.example.com/ocp/release@sha256:1fb4c9ade2ea31bd7ef3b7f771a0b597c21b89bb105c16eba921e78520cb5d6f"'}
    - {type: Available, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', message: Done applying 4.7.6}
    - {type: Failing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', message: Cluster version is 4.7.6}
