apiVersion: apps/v1
kind: DeploymentList
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: coredns
    namespace: kube-system
    uid: f95ad5fa-93b1-4014-8767-548dfd40e404
    creationTimestamp: '2025-06-16T15:00:00Z'
    generation: 2
    labels: {k8s-app: kube-dns}
    annotations: {deployment.kubernetes.io/revision: '2'}
  spec:
    replicas: 2
    selector:
      matchLabels: {k8s-app: kube-dns}
    template:
      metadata:
        labels: {k8s-app: kube-dns}
      spec:
        containers:
        - name: coredns
          image: registry.example.com/coredns:1.6.7-1
          args: [-conf, /etc/coredns/Corefile]
          volumeMounts:
          - {name: config-volume, mountPath: /etc/coredns, readOnly: true}
        volumes:
        - name: config-volume
          configMap:
            name: coredns
            items:
            - {key: Corefile-backup, path: Corefile-backup}
    progressDeadlineSeconds: 600
    strategy:
      type: RollingUpdate
      rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}
  status:
    observedGeneration: 2
    replicas: 3
    updatedReplicas: 2
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - {type: Available, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z', reason: MinimumReplicasAvailable, message: Deployment has minimum availability.}
    - {type: Progressing, status: 'False', lastTransitionTime: '2025-10-14T14:25:00Z', reason: ProgressDeadlineExceeded, message: ReplicaSet "coredns-4b6479665" has timed out progressing.}
    unavailableReplicas: 2
