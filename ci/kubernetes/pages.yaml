# Serves the history page and the nights that job.yaml has kept. Apply it after the first night, which makes their folder.
# They hold must-gathers and this asks for no login, so read it with `kubectl port-forward service/hopcheck-history 8080`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hopcheck-history
spec:
  selector:
    matchLabels: {app: hopcheck-history}
  template:
    metadata:
      labels: {app: hopcheck-history}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: nginx
        image: docker.io/nginxinc/nginx-unprivileged:stable-alpine
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        resources: {requests: {cpu: 10m, memory: 32Mi}}
        volumeMounts:
        - {name: results, subPath: nights, mountPath: /usr/share/nginx/html, readOnly: true}
      volumes:
      - {name: results, persistentVolumeClaim: {claimName: hopcheck-results}}
---
apiVersion: v1
kind: Service
metadata:
  name: hopcheck-history
spec:
  selector: {app: hopcheck-history}
  ports:
  - port: 8080
---
# No pod may read it until another policy lets that pod in. Port forwarding is not affected.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hopcheck-history
spec:
  podSelector:
    matchLabels: {app: hopcheck-history}
  policyTypes: [Ingress]
