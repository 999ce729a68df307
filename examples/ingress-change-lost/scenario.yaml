# The bug is the release's, so the scenario is the same for both runs. From the repository's root:
#   red:    hopcheck run examples/ingress-change-lost/scenario.yaml --fault examples/ingress-change-lost/fault.yaml
#   green:  hopcheck run examples/ingress-change-lost/scenario.yaml
apiVersion: hopcheck/v1
name: ingress-change-lost
description: A change to the default IngressController lasts through the hop.
from: 4.16.20
path: [4.17.5]
tests:
- name: the router keeps its replicas
  setup:
  - patch:
      apiVersion: operator.openshift.io/v1
      kind: IngressController
      namespace: openshift-ingress-operator
      name: default
      merge: {spec: {replicas: 3}}
  - wait: &threeRouters
      apiVersion: apps/v1
      kind: Deployment
      namespace: openshift-ingress
      name: router-default
      expression: self.status.availableReplicas == 3
  after:
  - assert:
      apiVersion: operator.openshift.io/v1
      kind: IngressController
      namespace: openshift-ingress-operator
      name: default
      expression: self.spec == oldSelf.spec
  - assert: *threeRouters
