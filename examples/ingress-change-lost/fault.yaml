apiVersion: hopcheck/v1
kind: Fault
description: From 4.17.3 the ingress operator drops the default IngressController's replicas as it upgrades.
since: 4.17.3
mechanisms:
  rewrites:
  - operator: ingress
    apiVersion: operator.openshift.io/v1
    kind: IngressController
    namespace: openshift-ingress-operator
    name: default
    remove: [/spec/replicas]
