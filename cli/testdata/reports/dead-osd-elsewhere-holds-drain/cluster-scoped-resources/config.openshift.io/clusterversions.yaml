apiVersion: config.openshift.io/v1
kind: ClusterVersionList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version, uid: bb5fcb52-af0c-4a96-a254-675547f5e8da, creationTimestamp: '2025-06-16T15:00:00Z', generation: 5}
  spec:
    clusterID: 180075e4-edf2-4b4e-835a-d749b8b412e2
    desiredUpdate: {version: 4.17.14, image: 'registry.example.com/ocp/release@sha256:ddf9e51e1b4b2f57fa137048116d2b443c29420212cb1514eca08d370b5c6ff7'}
  status:
    observedGeneration: 5
    desired: {version: 4.17.14, image: 'registry.example.com/ocp/release@sha256:ddf9e51e1b4b2f57fa137048116d2b443c29420212cb1514eca08d370b5c6ff7'}
    history:
    - {state: Partial, version: 4.17.14, image: 'registry.example.com/ocp/release@sha256:ddf9e51e1b4b2f57fa137048116d2b443c29420212cb1514eca08d370b5c6ff7', startedTime: '2025-10-14T12:30:00Z', completionTime: null, verified: true}
    - {state: Completed, version: 4.17.9, image: 'registry.example.com/ocp/release@sha256:491b941610041b308fca8e3aa0dc9cad1ea8a656cdc6102dc01d194221e1bc37', startedTime: '2025-09-24T13:40:00Z', completionTime: '2025-09-24T15:00:00Z', verified: true}
    conditions:
    - {type: ReleaseAccepted, status: 'True', lastTransitionTime: '2025-09-24T13:40:00Z', reason: PayloadLoaded, message: 'Payload loaded version="4.17.14" image="registry.example.com/ocp/release@sha256:ddf9e51e1b4b2f57fa137048116d2b443c29420212cb1514eca08d370b5c6ff7"'}
    - {type: Available, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', message: Done applying 4.17.9}
    - {type: Failing, status: 'True', lastTransitionTime: '2025-10-14T14:40:00Z', reason: ClusterOperatorDegraded, message: Cluster operator machine-config is degraded}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T12:30:00Z', reason: ClusterOperatorDegraded, message: 'Unable to apply 4.17.14: wait has exceeded 40 minutes for these operators: machine-config'}
