apiVersion: security.openshift.io/v1
kind: SecurityContextConstraintsList
items:
- apiVersion: security.openshift.io/v1
  kind: SecurityContextConstraints
  metadata: {name: hostnetwork-v2, uid: 4550668e-2b30-46d3-ba99-8604c195bfc3, creationTimestamp: '2025-06-16T15:00:00Z'}
  priority: null
  allowPrivilegedContainer: false
  readOnlyRootFilesystem: false
  seLinuxContext: {type: MustRunAs}
  runAsUser: {type: MustRunAsRange}
  allowHostNetwork: true
  allowHostPorts: true
  volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
