apiVersion: v1
kind: ServiceList
items:
- apiVersion: v1
  kind: Service
  metadata: {name: validation-webhook, namespace: guard, uid: 48a19638-18a9-4500-ad0f-b94e1472b0f0, creationTimestamp: '2025-06-16T15:00:00Z'}
  spec:
    selector: {app: validation-webhook}
    ports:
    - {port: 443, targetPort: 5000}
