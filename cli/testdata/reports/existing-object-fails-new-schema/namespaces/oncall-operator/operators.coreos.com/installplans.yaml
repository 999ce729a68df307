apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlanList
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: InstallPlan
  metadata:
    name: install-z57v8
    namespace: oncall-operator
    uid: 6553c1c6-408c-44a2-82f7-107b605c8c27
    creationTimestamp: '2025-10-14T14:12:00Z'
    ownerReferences:
    - {apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, name: oncall-operator, uid: fda56095-42d0-49ed-850e-738f50761b04, controller: false}
  spec:
    approval: Automatic
    approved: true
    clusterServiceVersionNames: [oncall-operator.v0.4.2]
  status:
    phase: Failed
    message: 'error validating existing CRs against new CRD''s schema for "oncallintegrations.oncall.example.com": error validating custom resource against new schema for OncallIntegration oncall-operator/billing-api: [].spec.serviceOrchestration: Required value'
    conditions:
    - {type: Installed, status: 'False', lastTransitionTime: '2025-10-14T14:13:00Z', reason: InstallComponentFailed, message: 'error validating existing CRs against new CRD''s schema for "oncallintegrations.oncall.example.com": error validating custom resource against new schema for OncallIntegration oncall-operator/billing-api: [].spec.serviceOrchestration: Required value'}
