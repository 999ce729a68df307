apiVersion: config.openshift.io/v1
kind: ClusterVersionList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version, uid: bb5fcb52-af0c-4a96-a254-675547f5e8da, creationTimestamp: '2025-06-16T15:00:00Z', generation: 5}
  spec:
    clusterID: 03bd9c40-67b5-475e-bd52-e4a941f3469a
    desiredUpdate: {version: 4.11.13, image: 'registry.example.com/ocp/release@sha256:d1fbd61ba5719d0babe060c6621bd4d14b46a789bb8124dd437599b10a7a3957'}
  status:
    observedGeneration: 5
    desired: {version: 4.11.13, image: 'registry.example.com/ocp/release@sha256:d1fbd61ba5719d0babe060c6621bd4d14b46a789bb8124dd437599b10a7a3957'}
    history:
    - {state: Completed, version: 4.11.13, image: 'registry.example.com/ocp/release@sha256:d1fbd61ba5719d0babe060c6621bd4d14b46a789bb8124dd437599b10a7a3957', startedTime: '2025-09-24T13:40:00Z', completionTime: '2025-09-24T15:00:00Z', verified: true}
    conditions:
    - {type: ReleaseAccepted, status: 'True', lastTransitionTime: '2025-09-24T13:40:00Z', reason: PayloadLoaded, message: 'Payload loaded version="4.11.13" image="registry.example.com/ocp/release@sha256:d1fbd61ba5719d0babe060c6621bd4d14b46a789bb8124dd437599b10a7a3957"'}
    - {type: Available, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', message: Done applying 4.11.13}
    - {type: Failing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', message: Cluster version is 4.11.13}
