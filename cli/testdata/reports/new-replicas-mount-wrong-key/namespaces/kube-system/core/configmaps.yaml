apiVersion: v1
kind: ConfigMapList
items:
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: coredns, namespace: kube-system, uid: 4af5ff30-126c-44fe-8a2b-f8fbb61e0a8d, creationTimestamp: '2025-06-16T15:00:00Z'}
  data:
    Corefile: |
      .:53 {
          errors
          health
          kubernetes cluster.local in-addr.arpa ip6.arpa
          forward . /etc/resolv.conf
          cache 30
      }
    Corefile-backup: |
      .:53 {
          errors
          health
          kubernetes cluster.local in-addr.arpa ip6.arpa
          forward . /etc/resolv.conf
          cache 30
      }
