apiVersion: security.openshift.io/v1
kind: SecurityContextConstraintsList
items:
- apiVersion: security.openshift.io/v1
  kind: SecurityContextConstraints
  metadata: {name: privileged, uid: a9a94756-2551-4266-8a4d-b19a82ba53e0, creationTimestamp: '2025-06-16T15:00:00Z'}
  priority: null
  allowPrivilegedContainer: true
  readOnlyRootFilesystem: false
  seLinuxContext: {type: RunAsAny}
  runAsUser: {type: RunAsAny}
  allowHostDirVolumePlugin: true
  allowHostNetwork: true
  volumes: ['*']
  groups: ['system:cluster-admins', 'system:nodes', 'system:masters']
- apiVersion: security.openshift.io/v1
  kind: SecurityContextConstraints
  metadata: {name: hostaccess, uid: 15b9ee95-dcee-45a4-9ca7-f6ac85a08ba3, creationTimestamp: '2025-06-16T15:00:00Z'}
  priority: null
  allowPrivilegedContainer: false
  readOnlyRootFilesystem: false
  seLinuxContext: {type: MustRunAs}
  runAsUser: {type: MustRunAsRange}
  allowHostDirVolumePlugin: true
  allowHostNetwork: true
  volumes: [configMap, hostPath, projected, secret]
- apiVersion: security.openshift.io/v1
  kind: SecurityContextConstraints
  metadata: {name: lookout-collector, uid: 1fc3e25b-38d9-47ea-b0fb-205fad7b2028, creationTimestamp: '2025-10-08T15:00:00Z'}
  priority: null
  allowPrivilegedContainer: true
  readOnlyRootFilesystem: true
  seLinuxContext: {type: RunAsAny}
  runAsUser: {type: RunAsAny}
  allowHostDirVolumePlugin: true
  allowHostNetwork: false
  volumes: [configMap, hostPath, projected, secret]
  users: ['system:serviceaccount:lookout:collector']
