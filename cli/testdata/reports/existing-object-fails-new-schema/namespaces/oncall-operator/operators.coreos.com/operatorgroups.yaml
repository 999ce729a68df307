apiVersion: operators.coreos.com/v1
kind: OperatorGroupList
items:
- apiVersion: operators.coreos.com/v1
  kind: OperatorGroup
  metadata: {name: oncall-operator, namespace: oncall-operator, uid: e58f60a9-a61d-44c4-b51b-b230a22e54d8, creationTimestamp: '2025-06-16T15:00:00Z'}
  spec:
    targetNamespaces: [oncall-operator]
  status:
    namespaces: [oncall-operator]
