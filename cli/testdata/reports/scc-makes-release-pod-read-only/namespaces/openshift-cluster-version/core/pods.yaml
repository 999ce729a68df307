apiVersion: v1
kind: PodList
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: cluster-version-operator-74559bc5c-6klp8
    namespace: openshift-cluster-version
    uid: 6a42f86d-8b84-49ff-b8b1-bf77509d524f
    creationTimestamp: '2025-09-24T15:00:00Z'
    labels: {k8s-app: cluster-version-operator, pod-template-hash: 74559bc5c}
    annotations: {openshift.io/scc: hostaccess}
    ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: cluster-version-operator-74559bc5c, uid: 7db696da-96f3-453e-bcd1-1ea76e35ef47, controller: true}
  spec:
    nodeName: alder
    containers:
    - {name: cluster-version-operator, image: 'registry.example.com/ocp/release@sha256:96e49b7c596d5b6083d8691476f91cf91110dfdf0a795216d3e31b0da10ec4ef'}
  status:
    phase: Running
    startTime: '2025-09-24T15:00:00Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-09-24T15:00:00Z'}
    - {type: Ready, status: 'True', lastTransitionTime: '2025-09-24T15:00:18Z'}
    containerStatuses:
    - name: cluster-version-operator
      image: registry.example.com/ocp/release@sha256:96e49b7c596d5b6083d8691476f91cf91110dfdf0a795216d3e31b0da10ec4ef
      ready: true
      started: true
      restartCount: 0
      state:
        running: {startedAt: '2025-09-24T15:00:06Z'}
- apiVersion: v1
  kind: Pod
  metadata:
    name: version-4.10.20-7s94r-b6hmv
    namespace: openshift-cluster-version
    uid: 1d474e61-33fb-4c44-a51b-31789cacb7eb
    creationTimestamp: '2025-10-14T14:58:30Z'
    labels: {job-name: version-4.10.20-7s94r}
    annotations: {openshift.io/scc: lookout-collector}
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: version-4.10.20-7s94r, uid: b12f04ac-8821-4df3-b4c7-ba0abd8d5b30, controller: true}
  spec:
    nodeName: alder
    restartPolicy: OnFailure
    initContainers:
    - name: make-temporary-directory
      image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
      command: [mkdir, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp]
      securityContext: {privileged: true, readOnlyRootFilesystem: true}
    - name: move-operator-manifests-to-temporary-directory
      image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
      command: [mv, /manifests, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp/manifests]
      securityContext: {privileged: true, readOnlyRootFilesystem: true}
    containers:
    - name: rename-to-final-location
      image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
      command: [mv, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2]
      securityContext: {privileged: true, readOnlyRootFilesystem: true}
    volumes:
    - name: payloads
      hostPath: {path: /etc/cvo/updatepayloads}
  status:
    phase: Pending
    startTime: '2025-10-14T14:58:30Z'
    conditions:
    - {type: PodScheduled, status: 'True', lastTransitionTime: '2025-10-14T14:58:30Z'}
    - {type: Initialized, status: 'False', lastTransitionTime: '2025-10-14T14:58:30Z', reason: ContainersNotInitialized, message: 'containers with incomplete status: [move-operator-manifests-to-temporary-directory]'}
    - {type: Ready, status: 'False', lastTransitionTime: '2025-10-14T14:58:30Z', reason: ContainersNotReady, message: 'containers with unready status: [rename-to-final-location]'}
    containerStatuses:
    - name: rename-to-final-location
      ready: false
      restartCount: 0
      state:
        waiting: {reason: PodInitializing}
    initContainerStatuses:
    - name: make-temporary-directory
      ready: true
      restartCount: 0
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2025-10-14T14:58:33Z', finishedAt: '2025-10-14T14:58:33Z'}
    - name: move-operator-manifests-to-temporary-directory
      ready: false
      restartCount: 3
      state:
        waiting: {reason: CrashLoopBackOff, message: back-off 40s restarting failed container=move-operator-manifests-to-temporary-directory pod=version-4.10.20-7s94r-b6hmv_openshift-cluster-version(1d474e61-33fb-4c44-a51b-31789cacb7eb)}
      lastState:
        terminated: {exitCode: 1, reason: Error, startedAt: '2025-10-14T14:59:24Z', finishedAt: '2025-10-14T14:59:24Z'}
