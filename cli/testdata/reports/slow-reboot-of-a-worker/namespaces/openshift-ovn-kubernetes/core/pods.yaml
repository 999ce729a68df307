apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: ovnkube-node-dxzf4
    namespace: openshift-ovn-kubernetes
    uid: 1d4fdc6b-f18d-4749-9235-8397bceb4c36
    creationTimestamp: '2025-10-14T14:02:00Z'
    labels: {app: ovnkube-node, controller-revision-hash: c9c6f48b8, pod-template-generation: '3'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: ovnkube-node, uid: b0459b8c-d8ad-4a60-8f1a-3e50b6e17a4d, controller: true}
  spec:
    nodeName: alder
    tolerations:
    - {operator: Exists}
    containers:
    - {name: ovnkube-controller, image: 'registry.example.com/ocp/ovn-kubernetes:4.19.10'}
  status:
    phase: Running
    startTime: '2025-10-14T14:02:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:02:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:26:30Z'}
    containerStatuses:
    - name: ovnkube-controller
      image: registry.example.com/ocp/ovn-kubernetes:4.19.10
      ready: true
      started: true
      restartCount: 1
      state:
        running: {startedAt: '2025-10-14T14:26:00Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: ovnkube-node-ffqbz
    namespace: openshift-ovn-kubernetes
    uid: 8a4f2120-8375-4de4-844a-88d66e8e75f9
    creationTimestamp: '2025-10-14T14:02:00Z'
    labels: {app: ovnkube-node, controller-revision-hash: c9c6f48b8, pod-template-generation: '3'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: ovnkube-node, uid: b0459b8c-d8ad-4a60-8f1a-3e50b6e17a4d, controller: true}
  spec:
    nodeName: birch
    tolerations:
    - {operator: Exists}
    containers:
    - {name: ovnkube-controller, image: 'registry.example.com/ocp/ovn-kubernetes:4.19.10'}
  status:
    phase: Running
    startTime: '2025-10-14T14:02:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:02:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:37:30Z'}
    containerStatuses:
    - name: ovnkube-controller
      image: registry.example.com/ocp/ovn-kubernetes:4.19.10
      ready: true
      started: true
      restartCount: 1
      state:
        running: {startedAt: '2025-10-14T14:37:00Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: ovnkube-node-qqvfq
    namespace: openshift-ovn-kubernetes
    uid: 8eedda2a-fc27-4bc8-94e7-a38ba1f9c27b
    creationTimestamp: '2025-10-14T14:02:00Z'
    labels: {app: ovnkube-node, controller-revision-hash: c9c6f48b8, pod-template-generation: '3'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: ovnkube-node, uid: b0459b8c-d8ad-4a60-8f1a-3e50b6e17a4d, controller: true}
  spec:
    nodeName: cedar
    tolerations:
    - {operator: Exists}
    containers:
    - {name: ovnkube-controller, image: 'registry.example.com/ocp/ovn-kubernetes:4.19.10'}
  status:
    phase: Running
    startTime: '2025-10-14T14:02:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:02:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:48:30Z'}
    containerStatuses:
    - name: ovnkube-controller
      image: registry.example.com/ocp/ovn-kubernetes:4.19.10
      ready: true
      started: true
      restartCount: 1
      state:
        running: {startedAt: '2025-10-14T14:48:00Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: ovnkube-node-gjg7c
    namespace: openshift-ovn-kubernetes
    uid: bf926f01-b4f8-46f1-ab6b-b0862e0de5c5
    creationTimestamp: '2025-10-14T14:02:00Z'
    labels: {app: ovnkube-node, controller-revision-hash: c9c6f48b8, pod-template-generation: '3'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: ovnkube-node, uid: b0459b8c-d8ad-4a60-8f1a-3e50b6e17a4d, controller: true}
  spec:
    nodeName: damson
    tolerations:
    - {operator: Exists}
    containers:
    - {name: ovnkube-controller, image: 'registry.example.com/ocp/ovn-kubernetes:4.19.10'}
  status:
    phase: Running
    startTime: '2025-10-14T14:02:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:02:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T14:38:30Z'}
    containerStatuses:
    - name: ovnkube-controller
      image: registry.example.com/ocp/ovn-kubernetes:4.19.10
      ready: true
      started: true
      restartCount: 1
      state:
        running: {startedAt: '2025-10-14T14:38:00Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: ovnkube-node-4pzql
    namespace: openshift-ovn-kubernetes
    uid: fca04dd8-be1d-4d59-933f-4fd7adf8f8db
    creationTimestamp: '2025-10-14T14:02:00Z'
    labels: {app: ovnkube-node, controller-revision-hash: c9c6f48b8, pod-template-generation: '3'}
    ownerReferences:
    - {apiVersion: apps/v1, kind: DaemonSet, name: ovnkube-node, uid: b0459b8c-d8ad-4a60-8f1a-3e50b6e17a4d, controller: true}
  spec:
    nodeName: elder
    tolerations:
    - {operator: Exists}
    containers:
    - {name: ovnkube-controller, image: 'registry.example.com/ocp/ovn-kubernetes:4.19.10'}
  status:
    phase: Running
    startTime: '2025-10-14T14:02:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:02:00Z'}
    - {type: Ready, status: 'False', lastTransitionTime: '2025-10-14T14:46:30Z'}
    containerStatuses:
    - name: ovnkube-controller
      image: registry.example.com/ocp/ovn-kubernetes:4.19.10
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T14:02:06Z'}
