apiVersion: config.openshift.io/v1
kind: ClusterVersionList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version, uid: bb5fcb52-af0c-4a96-a254-675547f5e8da, creationTimestamp: '2025-06-16T15:00:00Z', generation: 5}
  spec:
    clusterID: 9a73fb22-9dfc-4332-a6af-a51603bbb1a0
    desiredUpdate: {version: 4.19.10, image: 'registry.example.com/ocp/release@sha256:572d6184c7aa5e6af4dd9389d737d41578e6c3967aaba70e91f8f5ebfb6caaa7'}
  status:
    observedGeneration: 5
    desired: {version: 4.19.10, image: 'registry.example.com/ocp/release@sha256:572d6184c7aa5e6af4dd9389d737d41578e6c3967aaba70e91f8f5ebfb6caaa7'}
    history:
    - {state: Completed, version: 4.19.10, image: 'registry.example.com/ocp/release@sha256:572d6184c7aa5e6af4dd9389d737d41578e6c3967aaba70e91f8f5ebfb6caaa7', startedTime: '2025-10-14T13:15:00Z', completionTime: '2025-10-14T14:51:00Z', verified: true}
    - {state: Completed, version: 4.19.7, image: 'registry.example.com/ocp/release@sha256:9cc389b1d8574ac58ec983d3fd71cac40dda842503c1a61cd67a2f985bf063e2', startedTime: '2025-09-24T13:40:00Z', completionTime: '2025-09-24T15:00:00Z', verified: true}
    conditions:
    - {type: ReleaseAccepted, status: 'True', lastTransitionTime: '2025-09-24T13:40:00Z', reason: PayloadLoaded, message: 'Payload loaded version="4.19.10" image="registry.example.com/ocp/release@sha256:572d6184c7aa5e6af4dd9389d737d41578e6c3967aaba70e91f8f5ebfb6caaa7"'}
    - {type: Available, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', message: Done applying 4.19.10}
    - {type: Failing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-10-14T14:51:00Z', message: Cluster version is 4.19.10}
