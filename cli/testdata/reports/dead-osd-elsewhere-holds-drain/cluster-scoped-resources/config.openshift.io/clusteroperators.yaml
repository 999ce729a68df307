apiVersion: config.openshift.io/v1
kind: ClusterOperatorList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: etcd, uid: e6d8ea20-2938-476f-b67b-0600690bad4f, creationTimestamp: '2025-06-16T15:00:00Z'}
  status:
    versions:
    - {name: operator, version: 4.17.14}
    relatedObjects:
    - {group: '', resource: namespaces, name: openshift-etcd}
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-10-14T12:45:00Z', reason: AsExpected}
    - {type: Degraded, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: machine-config, uid: 5ce0fe78-6fa1-4b1e-a7ad-46342fe4b598, creationTimestamp: '2025-06-16T15:00:00Z'}
  status:
    versions:
    - {name: operator, version: 4.17.9}
    relatedObjects:
    - {group: '', resource: namespaces, name: openshift-machine-config-operator}
    - {group: machineconfiguration.openshift.io, resource: machineconfigpools, name: ''}
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T13:21:00Z', message: Working towards 4.17.14}
    - {type: Degraded, status: 'True', lastTransitionTime: '2025-10-14T13:56:00Z', reason: RequiredPoolsFailed, message: 'Unable to apply 4.17.14: error during syncRequiredMachineConfigPools: [context deadline exceeded, error MachineConfigPool master is not ready, retrying. Status: (pool degraded: true total: 3, ready 0, updated: 0, unavailable: 1)]'}
