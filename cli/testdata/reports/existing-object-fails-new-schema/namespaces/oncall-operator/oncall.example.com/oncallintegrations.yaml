apiVersion: oncall.example.com/v1alpha1
kind: OncallIntegrationList
items:
- apiVersion: oncall.example.com/v1alpha1
  kind: OncallIntegration
  metadata: {name: billing-api, namespace: oncall-operator, uid: f1df2914-fda6-40ed-bb38-5861cb1bfe28, creationTimestamp: '2025-07-16T15:00:00Z', generation: 1}
  spec: {escalationPolicy: daytime, servicePrefix: billing}
- apiVersion: oncall.example.com/v1alpha1
  kind: OncallIntegration
  metadata: {name: storefront, namespace: oncall-operator, uid: 7aef2318-c896-42b5-87a7-41e623c6c9f7, creationTimestamp: '2025-09-14T15:00:00Z', generation: 2}
  spec:
    escalationPolicy: always
    servicePrefix: store
    serviceOrchestration: {enabled: false}
