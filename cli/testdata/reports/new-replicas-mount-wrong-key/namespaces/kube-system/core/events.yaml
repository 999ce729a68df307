apiVersion: v1
kind: EventList
items:
- apiVersion: v1
  kind: Event
  metadata: {name: coredns-4b6479665-kzzsv.186e7bf00a564c60, namespace: kube-system, uid: 0daca49a-6ac8-4106-9a38-6d125de8fb21, creationTimestamp: '2025-10-14T14:15:12Z'}
  involvedObject: {apiVersion: v1, kind: Pod, name: coredns-4b6479665-kzzsv, namespace: kube-system, uid: c0886218-66bf-41ee-8dbb-fef4fc19850c, fieldPath: 'spec.containers{coredns}'}
  type: Warning
  reason: BackOff
  message: Back-off restarting failed container
  count: 208
  firstTimestamp: '2025-10-14T14:15:12Z'
  lastTimestamp: '2025-10-14T14:59:30Z'
  source: {component: kubelet}
- apiVersion: v1
  kind: Event
  metadata: {name: coredns-4b6479665-bl748.186e8e1718dc2103, namespace: kube-system, uid: 0b68b554-3c48-4cb9-aa2f-85e57c55db74, creationTimestamp: '2025-10-14T14:15:12Z'}
  involvedObject: {apiVersion: v1, kind: Pod, name: coredns-4b6479665-bl748, namespace: kube-system, uid: 57a94375-e2a0-4f95-a410-5996145966ec, fieldPath: 'spec.containers{coredns}'}
  type: Warning
  reason: BackOff
  message: Back-off restarting failed container
  count: 208
  firstTimestamp: '2025-10-14T14:15:12Z'
  lastTimestamp: '2025-10-14T14:59:30Z'
  source: {component: kubelet}
