# What `hopcheck run` needs on a standalone cluster, besides hopcheck-reader: bind both. Whoever may
# choose a cluster's release controls the cluster, so guard this as you would cluster-admin.
# Operators, tests and manifests of your own, custom pools and rebootMaster need the rights for what they make.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hopcheck-runner
rules:
- {apiGroups: [config.openshift.io], resources: [clusterversions], verbs: [get, patch]}
- {apiGroups: [machineconfiguration.openshift.io], resources: [machineconfigpools], verbs: [patch]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [admin-acks], verbs: [patch]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [hopcheck], verbs: [get, update, delete]}
# The workloads.
- {apiGroups: [""], resources: [namespaces], verbs: [get, create, delete]}
- {apiGroups: [""], resources: [configmaps, secrets], verbs: [create]}
- {apiGroups: [""], resources: [configmaps, secrets], resourceNames: [page], verbs: [get]}
- {apiGroups: [""], resources: [serviceaccounts], resourceNames: [default], verbs: [get]}
- {apiGroups: [""], resources: [services], verbs: [get, create]}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, create]}
- {apiGroups: [batch], resources: [jobs], verbs: [get, create]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [create]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
# The probes and the alerts.
- {apiGroups: [image.openshift.io], resources: [imagestreams], verbs: [list]}
- {apiGroups: [oauth.openshift.io], resources: [oauthclients], verbs: [list]}
- {apiGroups: [route.openshift.io], resources: [routes], verbs: [get, create]}
- {apiGroups: [""], resources: [services/proxy], resourceNames: ["web:http", "https:image-registry:5000"], verbs: [get]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [default-ingress-cert], verbs: [get]}
- {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [prometheus-k8s], verbs: [create]}
