apiVersion: v1
kind: EndpointsList
items:
- apiVersion: v1
  kind: Endpoints
  metadata: {name: validation-webhook, namespace: guard, uid: e83f0b4b-27eb-47d8-9333-2d204767ea3b, creationTimestamp: '2025-06-16T15:00:00Z'}
  subsets:
  - addresses:
    - ip: 10.129.0.21
      nodeName: birch
      targetRef: {kind: Pod, namespace: guard, name: validation-webhook-4d7489977-s59kd}
    ports:
    - {port: 5000}
