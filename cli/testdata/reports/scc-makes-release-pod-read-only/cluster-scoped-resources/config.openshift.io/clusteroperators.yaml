apiVersion: config.openshift.io/v1
kind: ClusterOperatorList
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: etcd, uid: e6d8ea20-2938-476f-b67b-0600690bad4f, creationTimestamp: '2025-06-16T15:00:00Z'}
  status:
    versions:
    - {name: operator, version: 4.10.18}
    relatedObjects:
    - {group: '', resource: namespaces, name: openshift-etcd}
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
    - {type: Degraded, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: kube-apiserver, uid: e4d6b93f-e1ce-407a-9ae9-04f8d8874c9e, creationTimestamp: '2025-06-16T15:00:00Z'}
  status:
    versions:
    - {name: operator, version: 4.10.18}
    relatedObjects:
    - {group: '', resource: namespaces, name: openshift-kube-apiserver}
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
    - {type: Degraded, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: machine-config, uid: 5ce0fe78-6fa1-4b1e-a7ad-46342fe4b598, creationTimestamp: '2025-06-16T15:00:00Z'}
  status:
    versions:
    - {name: operator, version: 4.10.18}
    relatedObjects:
    - {group: '', resource: namespaces, name: openshift-machine-config-operator}
    - {group: machineconfiguration.openshift.io, resource: machineconfigpools, name: ''}
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
    - {type: Degraded, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AsExpected}
