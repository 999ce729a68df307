apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlanList
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: InstallPlan
  metadata:
    name: install-f6mz9
    namespace: kubevirt-hyperconverged
    uid: 0ec64ffa-6a1e-444c-bce4-6b2596954cd1
    creationTimestamp: '2025-10-14T13:38:00Z'
    ownerReferences:
    - {apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, name: community-kubevirt-hyperconverged, uid: 4379b21b-d9bb-49e8-9f84-62f2df43756c, controller: false}
  spec:
    approval: Automatic
    approved: true
    clusterServiceVersionNames: [kubevirt-hyperconverged-operator.v1.4.0]
  status:
    phase: Complete
    conditions:
    - {type: Installed, status: 'True', lastTransitionTime: '2025-10-14T13:39:00Z'}
