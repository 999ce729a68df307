apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinitionList
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: virtualmachineinstancereplicasets.kubevirt.io, uid: fc6954cf-e8e9-4c06-8b70-63c0974baad7, creationTimestamp: '2025-06-16T15:00:00Z'}
  spec:
    group: kubevirt.io
    scope: Namespaced
    names: {kind: VirtualMachineInstanceReplicaSet, plural: virtualmachineinstancereplicasets}
    versions:
    - name: v1alpha3
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
  status:
    storedVersions: [v1alpha3]
    conditions:
    - {type: NamesAccepted, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', reason: NoConflicts}
    - {type: Established, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', reason: InitialNamesAccepted}
