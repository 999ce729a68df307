apiVersion: config.openshift.io/v1
kind: ClusterVersionList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version, uid: bb5fcb52-af0c-4a96-a254-675547f5e8da, creationTimestamp: '2025-06-16T15:00:00Z', generation: 5}
  spec:
    clusterID: b806f471-17ba-4c71-b445-e086189422a3
    desiredUpdate: {version: 4.13.6, image: 'registry.example.com/ocp/release@sha256:bd93312b08547fbd4bf807cf3eca834a3ba4b1e6606e24a693ff273b2f4141a1'}
  status:
    observedGeneration: 5
    desired: {version: 4.13.6, image: 'registry.example.com/ocp/release@sha256:bd93312b08547fbd4bf807cf3eca834a3ba4b1e6606e24a693ff273b2f4141a1'}
    history:
    - {state: Partial, version: 4.13.6, image: 'registry.example.com/ocp/release@sha256:bd93312b08547fbd4bf807cf3eca834a3ba4b1e6606e24a693ff273b2f4141a1', startedTime: '2025-10-14T13:52:00Z', completionTime: null, verified: true}
    - {state: Completed, version: 4.13.4, image: 'registry.example.com/ocp/release@sha256:7c14b406f7282dbc630e2821c72593c5d4ec6fcda1c2193cf2e30346969cbd59', startedTime: '2025-09-24T13:40:00Z', completionTime: '2025-09-24T15:00:00Z', verified: true}
    conditions:
    - {type: ReleaseAccepted, status: 'True', lastTransitionTime: '2025-09-24T13:40:00Z', reason: PayloadLoaded, message: 'Payload loaded version="4.13.6" image="registry.example.com/ocp/release@sha256:bd93312b08547fbd4bf807cf3eca834a3ba4b1e6606e24a693ff273b2f4141a1"'}
    - {type: Available, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', message: Done applying 4.13.4}
    - {type: Failing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T13:52:00Z', reason: ClusterOperatorUpdating, message: 'Working towards 4.13.6: 690 of 842 done (81% complete), waiting on monitoring'}
