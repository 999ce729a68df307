apiVersion: operators.coreos.com/v1alpha1
kind: SubscriptionList
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: community-kubevirt-hyperconverged, namespace: kubevirt-hyperconverged, uid: 4379b21b-d9bb-49e8-9f84-62f2df43756c, creationTimestamp: '2025-06-16T15:00:00Z'}
  spec: {name: community-kubevirt-hyperconverged, channel: stable, source: grove-operators, sourceNamespace: openshift-marketplace, installPlanApproval: Automatic}
  status:
    state: AtLatestKnown
    currentCSV: kubevirt-hyperconverged-operator.v1.4.0
    installedCSV: kubevirt-hyperconverged-operator.v1.4.0
    lastUpdated: '2025-10-14T13:39:00Z'
    installPlanRef: {apiVersion: operators.coreos.com/v1alpha1, kind: InstallPlan, name: install-f6mz9, namespace: kubevirt-hyperconverged}
    conditions:
    - {type: CatalogSourcesUnhealthy, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AllCatalogSourcesHealthy}
