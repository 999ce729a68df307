apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinitionList
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: oncallintegrations.oncall.example.com, uid: a6ae52bb-7d92-47d0-8be4-48954facf2ca, creationTimestamp: '2025-06-16T15:00:00Z'}
  spec:
    group: oncall.example.com
    scope: Namespaced
    names: {kind: OncallIntegration, plural: oncallintegrations}
    versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
  status:
    storedVersions: [v1alpha1]
    conditions:
    - {type: NamesAccepted, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', reason: NoConflicts}
    - {type: Established, status: 'True', lastTransitionTime: '2025-06-16T15:00:00Z', reason: InitialNamesAccepted}
