apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfigurationList
items:
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: guard-scc-validation, uid: c2ec3eb3-71af-4ac6-941f-f080ff7882cd, creationTimestamp: '2025-06-16T15:00:00Z'}
  webhooks:
  - name: scc-validation.guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service: {namespace: guard, name: validation-webhook, path: /scc-validation, port: 443}
    rules:
    - apiGroups: [security.openshift.io]
      apiVersions: ['*']
      operations: [UPDATE, DELETE]
      resources: [securitycontextconstraints]
      scope: Cluster
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: guard-namespace-validation, uid: 74576787-a47c-4f0e-ae1b-a83fea96b7a8, creationTimestamp: '2025-06-16T15:00:00Z'}
  webhooks:
  - name: namespace-validation.guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service: {namespace: guard, name: validation-webhook, path: /namespace-validation, port: 443}
    rules:
    - apiGroups: ['']
      apiVersions: ['*']
      operations: [UPDATE, DELETE]
      resources: [namespaces]
      scope: Cluster
