apiVersion: operators.coreos.com/v1alpha1
kind: SubscriptionList
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: oncall-operator, namespace: oncall-operator, uid: fda56095-42d0-49ed-850e-738f50761b04, creationTimestamp: '2025-06-16T15:00:00Z'}
  spec: {name: oncall-operator, channel: stable, source: grove-operators, sourceNamespace: openshift-marketplace, installPlanApproval: Automatic}
  status:
    state: AtLatestKnown
    currentCSV: oncall-operator.v0.4.2
    installedCSV: oncall-operator.v0.4.2
    lastUpdated: '2025-10-14T14:13:00Z'
    installPlanRef: {apiVersion: operators.coreos.com/v1alpha1, kind: InstallPlan, name: install-z57v8, namespace: oncall-operator}
    conditions:
    - {type: CatalogSourcesUnhealthy, status: 'False', lastTransitionTime: '2025-09-24T15:00:00Z', reason: AllCatalogSourcesHealthy}
    - {type: InstallPlanFailed, status: 'True', lastTransitionTime: '2025-10-14T14:13:00Z', reason: InstallComponentFailed, message: 'error validating existing CRs against new CRD''s schema for "oncallintegrations.oncall.example.com": error validating custom resource against new schema for OncallIntegration oncall-operator/billing-api: [].spec.serviceOrchestration: Required value'}
