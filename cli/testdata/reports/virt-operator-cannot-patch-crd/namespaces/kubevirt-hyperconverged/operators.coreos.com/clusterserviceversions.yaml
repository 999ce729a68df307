apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersionList
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: kubevirt-hyperconverged-operator.v1.4.0, namespace: kubevirt-hyperconverged, uid: e9d909a5-1f3b-4e5f-a7ed-9db86794eb9c, creationTimestamp: '2025-10-14T13:38:30Z'}
  spec:
    version: 1.4.0
    install:
      strategy: deployment
      spec:
        deployments:
        - {name: hco-operator}
        - {name: virt-operator}
    replaces: kubevirt-hyperconverged-operator.v1.3.0
    customresourcedefinitions:
      owned:
      - {name: hyperconvergeds.hco.kubevirt.io, kind: HyperConverged, version: v1beta1}
      - {name: kubevirts.kubevirt.io, kind: KubeVirt, version: v1}
  status: {phase: Succeeded, reason: InstallSucceeded, message: install strategy completed with no errors, lastTransitionTime: '2025-10-14T13:41:00Z', lastUpdateTime: '2025-10-14T13:41:00Z'}
