# The customer's configuration, which differs from scenario.yaml in one setting. From the repository's root:
#   red:    hopcheck run examples/quota-blocks-rollout/bug.yaml
#   green:  hopcheck run examples/quota-blocks-rollout/scenario.yaml
apiVersion: hopcheck/v1
name: quota-blocks-rollout
description: The image registry rolls out under its namespace's quota.
from: 4.16.20
path: [4.17.5]
tests:
- name: the registry rolls out under a quota
  setup:
  - apply:
      manifests:
      - apiVersion: v1
        kind: ResourceQuota
        metadata: {namespace: openshift-image-registry, name: team-default}
        spec:
          hard:
            pods: "50"
            # The bug. A quota on limits refuses every pod that sets none, and the platform's pods do not.
            # Those that run stay, so nothing shows until the upgrade replaces them.
            limits.memory: 64Gi
  after:
  - assert:
      apiVersion: apps/v1
      kind: Deployment
      namespace: openshift-image-registry
      name: image-registry
      expression: self.status.updatedReplicas == self.spec.replicas
