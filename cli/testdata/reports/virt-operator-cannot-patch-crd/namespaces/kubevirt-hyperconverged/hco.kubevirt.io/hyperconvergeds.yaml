apiVersion: hco.kubevirt.io/v1beta1
kind: HyperConvergedList
items:
- apiVersion: hco.kubevirt.io/v1beta1
  kind: HyperConverged
  metadata: {name: kubevirt-hyperconverged, namespace: kubevirt-hyperconverged, uid: 135c59fa-45b5-436a-a313-7f3cc5ab9d16, creationTimestamp: '2025-06-16T15:00:00Z', generation: 2}
  spec: {}
  status:
    versions:
    - {name: operator, version: 1.3.0}
    conditions:
    - {type: ReconcileComplete, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', lastHeartbeatTime: '2025-10-14T14:59:30Z', reason: ReconcileCompleted, message: Reconcile completed successfully}
    - {type: Available, status: 'False', lastTransitionTime: '2025-10-14T13:42:00Z', lastHeartbeatTime: '2025-10-14T14:59:30Z', reason: HCODegraded, message: HCO is not available due to degraded components}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T13:41:00Z', lastHeartbeatTime: '2025-10-14T14:59:30Z', reason: KubeVirtProgressing, message: 'KubeVirt is progressing: Transitioning from previous version v0.36.0 with registry registry.example.com/kubevirt to target version v0.40.0-rc.1 using registry registry.example.com/kubevirt'}
    - {type: Degraded, status: 'True', lastTransitionTime: '2025-10-14T13:42:00Z', lastHeartbeatTime: '2025-10-14T14:59:30Z', reason: KubeVirtDegraded, message: 'KubeVirt is degraded: Transitioning from previous version v0.36.0 with registry registry.example.com/kubevirt to target version v0.40.0-rc.1 using registry registry.example.com/kubevirt'}
    - {type: Upgradeable, status: 'False', lastTransitionTime: '2025-10-14T13:41:00Z', lastHeartbeatTime: '2025-10-14T14:59:30Z', reason: KubeVirtProgressing, message: 'KubeVirt is progressing: Transitioning from previous version v0.36.0 with registry registry.example.com/kubevirt to target version v0.40.0-rc.1 using registry registry.example.com/kubevirt'}
