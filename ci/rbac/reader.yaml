# All that `hopcheck diagnose`, `preflight` and `diff` need. It cannot write, or read a Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hopcheck-reader
rules:
- apiGroups: [""]
  resources: [nodes, namespaces, pods, services, events, persistentvolumeclaims, persistentvolumes]
  verbs: [list, watch]
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [admin-gates, admin-acks], verbs: [get, list]}
- {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list]}
- {apiGroups: [apps], resources: [deployments, replicasets, daemonsets, statefulsets], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [storage.k8s.io], resources: [volumeattachments], verbs: [list, watch]}
- {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [list, watch]}
- {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [list, watch]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [list, watch]
- apiGroups: [config.openshift.io]
  resources: [clusterversions, clusteroperators, infrastructures, proxies, imagedigestmirrorsets]
  verbs: [list, watch]
# MachineConfigs hold the pull secret. hopcheck drops their contents as it reads them, but the role allows the read.
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools, machineconfigs, machineconfignodes, kubeletconfigs, containerruntimeconfigs]
  verbs: [list, watch]
- {apiGroups: [machine.openshift.io], resources: [machines, machinesets], verbs: [list, watch]}
- {apiGroups: [operator.openshift.io], resources: [imagecontentsourcepolicies], verbs: [list, watch]}
- {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [list, watch]}
- {apiGroups: [apiserver.openshift.io], resources: [apirequestcounts], verbs: [list]}
- apiGroups: [operators.coreos.com]
  resources: [subscriptions, installplans, clusterserviceversions, catalogsources]
  verbs: [list, watch]
- {apiGroups: [olm.operatorframework.io], resources: [clusterextensions], verbs: [list, watch]}
- {apiGroups: [hypershift.openshift.io], resources: [hostedclusters, nodepools], verbs: [list, watch]}
- {apiGroups: [kubevirt.io], resources: [virtualmachineinstances], verbs: [list, watch]}
# The rest is for `hopcheck diff`, and for what a run reports that each hop changed.
- apiGroups:
  - config.openshift.io
  - operator.openshift.io
  - imageregistry.operator.openshift.io
  - ingress.operator.openshift.io
  - network.operator.openshift.io
  - samples.operator.openshift.io
  resources: ["*"]
  verbs: [list]
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses, csidrivers], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs], verbs: [list]}
