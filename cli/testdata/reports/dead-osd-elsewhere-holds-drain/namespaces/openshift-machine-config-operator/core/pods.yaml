apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: machine-config-controller-f9b6d478b-zxl54
    namespace: openshift-machine-config-operator
    uid: 2ab1669c-50e0-4710-b05c-a77be5dabc47
    creationTimestamp: '2025-10-14T13:26:00Z'
    labels: {k8s-app: machine-config-controller, pod-template-hash: f9b6d478b}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: machine-config-controller-f9b6d478b, uid: e2bb8600-e770-4b56-a036-773d99b1fef4, controller: true}
  spec:
    nodeName: birch
    containers:
    - {name: machine-config-controller, image: 'registry.example.com/ocp/mco:4.17.14'}
  status:
    phase: Running
    startTime: '2025-10-14T13:26:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T13:26:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-10-14T13:26:18Z'}
    containerStatuses:
    - name: machine-config-controller
      image: registry.example.com/ocp/mco:4.17.14
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-10-14T13:26:06Z'}
