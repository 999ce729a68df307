apiVersion: apps/v1
kind: ReplicaSetList
items:
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: coredns-4b6479665
    namespace: kube-system
    uid: c342bbae-3507-44d6-9788-dab3e0705628
    creationTimestamp: '2025-10-14T14:15:00Z'
    generation: 1
    labels: {k8s-app: kube-dns, pod-template-hash: 4b6479665}
    annotations: {deployment.kubernetes.io/revision: '2'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: coredns, uid: f95ad5fa-93b1-4014-8767-548dfd40e404, controller: true}
  spec:
    replicas: 2
    selector:
      matchLabels: {k8s-app: kube-dns, pod-template-hash: 4b6479665}
    template:
      metadata:
        labels: {k8s-app: kube-dns, pod-template-hash: 4b6479665}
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
  status: {observedGeneration: 1, replicas: 2, readyReplicas: 0, availableReplicas: 0}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: coredns-59b78c794
    namespace: kube-system
    uid: bc9d867a-7aa3-4618-99de-520550b2b199
    creationTimestamp: '2025-09-24T15:00:00Z'
    generation: 1
    labels: {k8s-app: kube-dns, pod-template-hash: 59b78c794}
    annotations: {deployment.kubernetes.io/revision: '1'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: Deployment, name: coredns, uid: f95ad5fa-93b1-4014-8767-548dfd40e404, controller: true}
  spec:
    replicas: 1
    selector:
      matchLabels: {k8s-app: kube-dns, pod-template-hash: 59b78c794}
    template:
      metadata:
        labels: {k8s-app: kube-dns, pod-template-hash: 59b78c794}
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
            - {key: Corefile, path: Corefile}
  status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
