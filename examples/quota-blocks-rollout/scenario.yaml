# The fixed configuration. From the repository's root:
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
  after:
  - assert:
      apiVersion: apps/v1
      kind: Deployment
      namespace: openshift-image-registry
      name: image-registry
      expression: self.status.updatedReplicas == self.spec.replicas
