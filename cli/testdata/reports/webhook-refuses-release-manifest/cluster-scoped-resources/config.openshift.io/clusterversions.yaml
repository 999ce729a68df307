apiVersion: config.openshift.io/v1
kind: ClusterVersionList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version, uid: bb5fcb52-af0c-4a96-a254-675547f5e8da, creationTimestamp: '2025-06-16T15:00:00Z', generation: 5}
  spec:
    clusterID: e8c2a92f-07fc-449d-8ac5-45f76eadfde4
    desiredUpdate: {version: 4.13.0-rc.0, image: 'registry.example.com/ocp/release@sha256:e525b3baca1d6509cab093d03fc6ed81bef4843304262caedfcbc3346e14aa8f'}
  status:
    observedGeneration: 5
    desired: {version: 4.13.0-rc.0, image: 'registry.example.com/ocp/release@sha256:e525b3baca1d6509cab093d03fc6ed81bef4843304262caedfcbc3346e14aa8f'}
    history:
    - {state: Partial, version: 4.13.0-rc.0, image: 'registry.example.com/ocp/release@sha256:e525b3baca1d6509cab093d03fc6ed81bef4843304262caedfcbc3346e14aa8f', startedTime: '2025-10-14T14:05:00Z', completionTime: null, verified: true}
    - {state: Completed, version: 4.13.0-ec.3, image: 'registry.example.com/ocp/release@sha256:bc3c8eb5ce3c22fb16442ee3c4c61d7c66dfcd45d2dc1ed7e3af08c95932c6f3', startedTime: '2025-09-24T13:40:00Z', completionTime: '2025-09-24T15:00:00Z', verified: true}
    conditions:
    - {type: ReleaseAccepted, status: 'True', lastTransitionTime: '2025-09-24T13:40:00Z', reason: PayloadLoaded, message: 'Payload loaded version="4.13.0-rc.0" image="registry.example.com/ocp/release@sha256:e525b3baca1d6509cab093d03fc6ed81bef4843304262caedfcbc3346e14aa8f"'}
    - {type: Available, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', message: Done applying 4.13.0-ec.3}
    - {type: Failing, status: 'True', lastTransitionTime: '2025-10-14T14:16:00Z', reason: UpdatePayloadResourceForbidden, message: 'Could not update securitycontextconstraints "hostnetwork-v2" (87 of 841): the server has forbidden updates to this resource'}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T14:05:00Z', reason: UpdatePayloadResourceForbidden, message: 'Unable to apply 4.13.0-rc.0: the server is rejecting updates'}
