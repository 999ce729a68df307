apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersionList
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: oncall-operator.v0.4.1, namespace: oncall-operator, uid: f566fdb3-dc10-4917-bacc-e1a8d9e95ed7, creationTimestamp: '2025-09-24T15:00:00Z'}
  spec:
    version: 0.4.1
    install:
      strategy: deployment
      spec:
        deployments:
        - {name: oncall-operator}
    customresourcedefinitions:
      owned:
      - {name: oncallintegrations.oncall.example.com, kind: OncallIntegration, version: v1alpha1}
  status: {phase: Replacing, reason: BeingReplaced, message: 'being replaced by csv: oncall-operator.v0.4.2', lastTransitionTime: '2025-10-14T14:12:12Z', lastUpdateTime: '2025-10-14T14:12:12Z'}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: oncall-operator.v0.4.2, namespace: oncall-operator, uid: e8afff98-b928-40ef-93a6-80125913cd9a, creationTimestamp: '2025-10-14T14:12:12Z'}
  spec:
    version: 0.4.2
    install:
      strategy: deployment
      spec:
        deployments:
        - {name: oncall-operator}
    replaces: oncall-operator.v0.4.1
    customresourcedefinitions:
      owned:
      - {name: oncallintegrations.oncall.example.com, kind: OncallIntegration, version: v1alpha1}
  status:
    phase: Pending
    reason: RequirementsNotMet
    message: one or more requirements couldn't be found
    lastTransitionTime: '2025-10-14T14:12:12Z'
    lastUpdateTime: '2025-10-14T14:12:12Z'
    requirementStatus:
    - {group: apiextensions.k8s.io, kind: CustomResourceDefinition, name: oncallintegrations.oncall.example.com, version: v1, status: PresentNotSatisfied, message: 'CRD installed alongside other CSV(s): oncall-operator.v0.4.1'}
