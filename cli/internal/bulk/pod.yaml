apiVersion: v1
kind: Pod
metadata:
  annotations:
    k8s.ovn.org/pod-networks: '{"default":{"ip_addresses":["10.131.0.21/23"],"mac_address":"0a:58:0a:83:00:15","gateway_ips":["10.131.0.1"],"routes":[{"dest":"10.128.0.0/14","nextHop":"10.131.0.1"},{"dest":"172.30.0.0/16","nextHop":"10.131.0.1"}],"ip_address":"10.131.0.21/23","gateway_ip":"10.131.0.1","role":"primary"}}'
    k8s.v1.cni.cncf.io/network-status: |-
      [{
          "name": "ovn-kubernetes",
          "interface": "eth0",
          "ips": ["10.131.0.21"],
          "mac": "0a:58:0a:83:00:15",
          "default": true,
          "dns": {}
      }]
    openshift.io/scc: restricted-v2
    seccomp.security.alpha.kubernetes.io/pod: runtime/default
  creationTimestamp: "2025-02-28T12:00:00Z"
  generateName: APP-7f8b9c5d6c-
  labels: {app: APP, app.kubernetes.io/part-of: shop, pod-template-hash: 7f8b9c5d6c}
  name: POD
  namespace: SPACE
  ownerReferences: [{apiVersion: apps/v1, blockOwnerDeletion: true, controller: true, kind: ReplicaSet, name: APP-7f8b9c5d6c, uid: 3d1f5c1e-6a0b-4c55-9f0e-2b7d8a4c9e11}]
  resourceVersion: "48211907"
  uid: POD-4c55-9f0e-2b7d8a4c9e11
spec:
  containers:
  - &container
    name: server
    image: registry.example.com/shop/server@sha256:5b1f0c7e9a3d4f6b8c2e1a0d9f7b5c3e1a8d6f4b2c0e9a7d5f3b1c8e6a4d2f0b
    imagePullPolicy: IfNotPresent
    args: [--listen=:8443, --tls-cert-file=/etc/tls/tls.crt, --tls-key-file=/etc/tls/tls.key, --log-level=2]
    env:
    - {name: GOMAXPROCS, value: "2"}
    - {name: UPSTREAM, value: "https://catalog.shop.svc:8443"}
    - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
    ports: [{containerPort: 8443, name: https, protocol: TCP}]
    readinessProbe: {failureThreshold: 3, httpGet: {path: /ready, port: 8443, scheme: HTTPS}, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1}
    resources: {requests: {cpu: 10m, memory: 50Mi}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true, runAsUser: 1000650000}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - {mountPath: /etc/tls, name: tls, readOnly: true}
    - {mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access-x7k2p, readOnly: true}
  - <<: *container
    name: proxy
    ports: [{containerPort: 9443, name: metrics, protocol: TCP}]
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  imagePullSecrets: [{name: default-dockercfg-q7w4z}]
  nodeName: NODE
  nodeSelector: {kubernetes.io/os: linux}
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Always
  schedulerName: default-scheduler
  securityContext: {fsGroup: 1000650000, seLinuxOptions: {level: "s0:c26,c0"}, seccompProfile: {type: RuntimeDefault}}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
  - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  - {effect: NoSchedule, key: node.kubernetes.io/memory-pressure, operator: Exists}
  volumes:
  - {name: tls, secret: {defaultMode: 420, secretName: APP-tls}}
  - name: kube-api-access-x7k2p
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
      - downwardAPI: {items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}]}
      - configMap: {name: openshift-service-ca.crt, items: [{key: service-ca.crt, path: service-ca.crt}]}
status:
  conditions:
  - &condition {lastTransitionTime: "2025-02-28T12:00:09Z", status: "True", type: PodReadyToStartContainers}
  - {<<: *condition, type: Initialized}
  - {<<: *condition, type: Ready}
  - {<<: *condition, type: ContainersReady}
  - {<<: *condition, type: PodScheduled}
  containerStatuses:
  - &status
    name: server
    containerID: cri-o://9c3e1a8d6f4b2c0e9a7d5f3b1c8e6a4d2f0b5b1f0c7e9a3d4f6b8c2e1a0d9f7b
    image: registry.example.com/shop/server@sha256:5b1f0c7e9a3d4f6b8c2e1a0d9f7b5c3e1a8d6f4b2c0e9a7d5f3b1c8e6a4d2f0b
    imageID: registry.example.com/shop/server@sha256:5b1f0c7e9a3d4f6b8c2e1a0d9f7b5c3e1a8d6f4b2c0e9a7d5f3b1c8e6a4d2f0b
    ready: true
    restartCount: 0
    started: true
    state: {running: {startedAt: "2025-02-28T12:00:08Z"}}
  - {<<: *status, name: proxy}
  hostIP: 10.0.128.4
  phase: Running
  podIP: 10.131.0.21
  podIPs: [{ip: 10.131.0.21}]
  qosClass: Burstable
  startTime: "2025-02-28T12:00:00Z"
