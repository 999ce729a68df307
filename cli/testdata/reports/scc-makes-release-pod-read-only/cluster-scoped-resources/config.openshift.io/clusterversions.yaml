apiVersion: config.openshift.io/v1
kind: ClusterVersionList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version, uid: bb5fcb52-af0c-4a96-a254-675547f5e8da, creationTimestamp: '2025-06-16T15:00:00Z', generation: 5}
  spec:
    clusterID: 3cd15048-cc1f-4f10-80af-903c07451824
    desiredUpdate: {version: 4.10.20, image: 'registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639'}
  status:
    observedGeneration: 5
    desired: {version: 4.10.18, image: 'registry.example.com/ocp/release@sha256:96e49b7c596d5b6083d8691476f91cf91110dfdf0a795216d3e31b0da10ec4ef'}
    history:
    - {state: Completed, version: 4.10.18, image: 'registry.example.com/ocp/release@sha256:96e49b7c596d5b6083d8691476f91cf91110dfdf0a795216d3e31b0da10ec4ef', startedTime: '2025-09-24T13:40:00Z', completionTime: '2025-09-24T15:00:00Z', verified: true}
    conditions:
    - {type: ReleaseAccepted, status: 'False', lastTransitionTime: '2025-10-14T13:47:00Z', reason: RetrievePayload, message: 'Retrieving payload failed version="4.10.20" image="registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639" failure=Unable to download and prepare the update: deadline exceeded, reason: "DeadlineExceeded", message: "Job was active longer than specified deadline"'}
    - {type: Available, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', message: Done applying 4.10.18}
    - {type: Failing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', message: Cluster version is 4.10.18}
