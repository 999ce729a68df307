apiVersion: config.openshift.io/v1
kind: InfrastructureList
items:
- apiVersion: config.openshift.io/v1
  kind: Infrastructure
  metadata: {name: cluster, uid: 516c543f-e63f-4136-a59e-3b8d79a289c1, creationTimestamp: '2025-06-16T15:00:00Z'}
  spec:
    platformSpec: {type: None}
  status:
    platform: None
    platformStatus: {type: None}
    infrastructureName: grove-k7x2p
    controlPlaneTopology: HighlyAvailable
    infrastructureTopology: HighlyAvailable
    apiServerURL: https://api.grove.example.com:6443
