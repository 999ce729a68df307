apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: kube-apiserver-alder
    namespace: kube-system
    uid: c64fbcde-316e-40e4-acf3-01a570f14921
    creationTimestamp: '2025-10-14T14:13:00Z'
    labels: {component: kube-apiserver, tier: control-plane}
    annotations: {kubernetes.io/config.mirror: 3ddd18007da0e2a1e7da24b251a2d691, kubernetes.io/config.source: file}
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: alder, uid: b0452269-af0b-4fa1-a390-a6f918d97de0, controller: false}
  spec:
    nodeName: alder
    containers:
    - {name: kube-apiserver, image: 'registry.example.com/kube-apiserver:v1.17.3'}
  status:
    phase: Running
    startTime: '2025-10-14T14:13:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:13:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:13:18Z'}
    containerStatuses:
    - name: kube-apiserver
      image: registry.example.com/kube-apiserver:v1.17.3
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T14:13:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: kube-controller-manager-alder
    namespace: kube-system
    uid: 92681492-3196-4f20-bc7f-28257305fed2
    creationTimestamp: '2025-10-14T14:13:00Z'
    labels: {component: kube-controller-manager, tier: control-plane}
    annotations: {kubernetes.io/config.mirror: 4a994d4ab83b7a29e79cbeef1e000050, kubernetes.io/config.source: file}
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: alder, uid: b0452269-af0b-4fa1-a390-a6f918d97de0, controller: false}
  spec:
    nodeName: alder
    containers:
    - {name: kube-controller-manager, image: 'registry.example.com/kube-controller-manager:v1.17.3'}
  status:
    phase: Running
    startTime: '2025-10-14T14:13:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:13:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:13:18Z'}
    containerStatuses:
    - name: kube-controller-manager
      image: registry.example.com/kube-controller-manager:v1.17.3
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T14:13:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: kube-scheduler-alder
    namespace: kube-system
    uid: f8038328-1f22-4c6c-96b3-6032c5ababa8
    creationTimestamp: '2025-10-14T14:13:00Z'
    labels: {component: kube-scheduler, tier: control-plane}
    annotations: {kubernetes.io/config.mirror: a6fbf422f675e85853635a96c221a1a3, kubernetes.io/config.source: file}
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: alder, uid: b0452269-af0b-4fa1-a390-a6f918d97de0, controller: false}
  spec:
    nodeName: alder
    containers:
    - {name: kube-scheduler, image: 'registry.example.com/kube-scheduler:v1.17.3'}
  status:
    phase: Running
    startTime: '2025-10-14T14:13:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:13:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:13:18Z'}
    containerStatuses:
    - name: kube-scheduler
      image: registry.example.com/kube-scheduler:v1.17.3
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T14:13:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: coredns-4b6479665-kzzsv
    namespace: kube-system
    uid: c0886218-66bf-41ee-8dbb-fef4fc19850c
    creationTimestamp: '2025-10-14T14:15:00Z'
    labels: {k8s-app: kube-dns, pod-template-hash: 4b6479665}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: coredns-4b6479665, uid: c342bbae-3507-44d6-9788-dab3e0705628, controller: true}
  spec:
    nodeName: birch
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
  status:
    phase: Running
    startTime: '2025-10-14T14:15:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:15:00Z'}
    - {type: Ready, status: 'False', lastTransitionTime: '2025-10-14T14:15:00Z', reason: ContainersNotReady, message: 'containers with unready status: [coredns]'}
    containerStatuses:
    - name: coredns
      image: registry.example.com/coredns:1.6.7-1
      ready: false
      started: false
      restartCount: 13
      state:
        waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=coredns pod=coredns-4b6479665-kzzsv_kube-system(c0886218-66bf-41ee-8dbb-fef4fc19850c)}
      lastState:
        terminated: {exitCode: 1, reason: Error, startedAt: '2025-10-14T14:57:57Z', finishedAt: '2025-10-14T14:58:00Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: coredns-4b6479665-bl748
    namespace: kube-system
    uid: 57a94375-e2a0-4f95-a410-5996145966ec
    creationTimestamp: '2025-10-14T14:15:00Z'
    labels: {k8s-app: kube-dns, pod-template-hash: 4b6479665}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: coredns-4b6479665, uid: c342bbae-3507-44d6-9788-dab3e0705628, controller: true}
  spec:
    nodeName: cedar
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
  status:
    phase: Running
    startTime: '2025-10-14T14:15:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:15:00Z'}
    - {type: Ready, status: 'False', lastTransitionTime: '2025-10-14T14:15:00Z', reason: ContainersNotReady, message: 'containers with unready status: [coredns]'}
    containerStatuses:
    - name: coredns
      image: registry.example.com/coredns:1.6.7-1
      ready: false
      started: false
      restartCount: 13
      state:
        waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container=coredns pod=coredns-4b6479665-bl748_kube-system(57a94375-e2a0-4f95-a410-5996145966ec)}
      lastState:
        terminated: {exitCode: 1, reason: Error, startedAt: '2025-10-14T14:57:57Z', finishedAt: '2025-10-14T14:58:00Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: coredns-59b78c794-5jwdj
    namespace: kube-system
    uid: c80f87c8-0e5b-4812-96cb-b6b1a3a50100
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {k8s-app: kube-dns, pod-template-hash: 59b78c794}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: coredns-59b78c794, uid: bc9d867a-7aa3-4618-99de-520550b2b199, controller: true}
  spec:
    nodeName: alder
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
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: coredns
      image: registry.example.com/coredns:1.6.7-1
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
