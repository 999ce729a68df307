apiVersion: kubevirt.io/v1
kind: KubeVirtList
items:
- apiVersion: kubevirt.io/v1
  kind: KubeVirt
  metadata:
    name: kubevirt-kubevirt-hyperconverged
    namespace: kubevirt-hyperconverged
    uid: fc6eca25-be9d-4139-b69c-f4d353bc3c71
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 3
    ownerReferences:
    - {apiVersion: hco.kubevirt.io/v1beta1, kind: HyperConverged, name: kubevirt-hyperconverged, uid: 135c59fa-45b5-436a-a313-7f3cc5ab9d16, controller: true}
  spec: {uninstallStrategy: BlockUninstallIfWorkloadsExist}
  status:
    phase: Deployed
    operatorVersion: v0.40.0-rc.1
    observedKubeVirtVersion: v0.36.0
    targetKubeVirtVersion: v0.40.0-rc.1
    observedDeploymentID: 65c74c15a686187bb6bbf9958f494fc6b8006803
    targetDeploymentID: 1b16b1df538ba12dc3f97edbb85caa7050d46c14
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-10-14T13:42:00Z', reason: UpdateInProgress, message: Transitioning from previous version v0.36.0 with registry registry.example.com/kubevirt to target version v0.40.0-rc.1 using registry registry.example.com/kubevirt}
    - {type: Progressing, status: 'True', lastTransitionTime: '2025-10-14T13:42:00Z', reason: UpdateInProgress, message: Transitioning from previous version v0.36.0 with registry registry.example.com/kubevirt to target version v0.40.0-rc.1 using registry registry.example.com/kubevirt}
    - {type: Degraded, status: 'True', lastTransitionTime: '2025-10-14T13:42:00Z', reason: UpdateInProgress, message: Transitioning from previous version v0.36.0 with registry registry.example.com/kubevirt to target version v0.40.0-rc.1 using registry registry.example.com/kubevirt}
