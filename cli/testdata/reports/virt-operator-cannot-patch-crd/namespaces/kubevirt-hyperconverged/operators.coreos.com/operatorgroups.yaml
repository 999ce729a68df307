apiVersion: operators.coreos.com/v1
kind: OperatorGroupList
items:
- apiVersion: operators.coreos.com/v1
  kind: OperatorGroup
  metadata: {name: community-kubevirt-hyperconverged, namespace: kubevirt-hyperconverged, uid: 32dd8f15-6c0c-46a6-95c6-64affd8adfdb, creationTimestamp: '2025-06-16T15:00:00Z'}
  spec:
    targetNamespaces: [kubevirt-hyperconverged]
  status:
    namespaces: [kubevirt-hyperconverged]
