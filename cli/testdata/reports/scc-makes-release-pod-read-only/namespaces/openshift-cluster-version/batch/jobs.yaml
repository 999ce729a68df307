apiVersion: batch/v1
kind: JobList
items:
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: version-4.10.20-6xxwp
    namespace: openshift-cluster-version
    uid: cd1af62e-bcd2-4dc9-aca8-83dc31a78a72
    creationTimestamp: '2025-10-14T14:55:00Z'
    labels: {job-name: version-4.10.20-6xxwp}
  spec:
    activeDeadlineSeconds: 120
    backoffLimit: 6
    completions: 1
    template:
      metadata:
        labels: {job-name: version-4.10.20-6xxwp}
      spec:
        restartPolicy: OnFailure
        initContainers:
        - name: make-temporary-directory
          image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
          command: [mkdir, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp]
          securityContext: {privileged: true}
        - name: move-operator-manifests-to-temporary-directory
          image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
          command: [mv, /manifests, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp/manifests]
          securityContext: {privileged: true}
        containers:
        - name: rename-to-final-location
          image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
          command: [mv, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2]
          securityContext: {privileged: true}
        volumes:
        - name: payloads
          hostPath: {path: /etc/cvo/updatepayloads}
  status:
    startTime: '2025-10-14T14:55:00Z'
    failed: 1
    conditions:
    - {type: Failed, status: 'True', lastTransitionTime: '2025-10-14T14:57:00Z', reason: DeadlineExceeded, message: Job was active longer than specified deadline}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: version-4.10.20-7s94r
    namespace: openshift-cluster-version
    uid: b12f04ac-8821-4df3-b4c7-ba0abd8d5b30
    creationTimestamp: '2025-10-14T14:58:30Z'
    labels: {job-name: version-4.10.20-7s94r}
  spec:
    activeDeadlineSeconds: 120
    backoffLimit: 6
    completions: 1
    template:
      metadata:
        labels: {job-name: version-4.10.20-7s94r}
      spec:
        restartPolicy: OnFailure
        initContainers:
        - name: make-temporary-directory
          image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
          command: [mkdir, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp]
          securityContext: {privileged: true}
        - name: move-operator-manifests-to-temporary-directory
          image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
          command: [mv, /manifests, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp/manifests]
          securityContext: {privileged: true}
        containers:
        - name: rename-to-final-location
          image: registry.example.com/ocp/release@sha256:37a3353139d7c6b80b5592f7f1d2e820d7f4879204beee6902c3d8e00f8c8639
          command: [mv, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2-tmp, /etc/cvo/updatepayloads/vzmcrbc7zfbswmhj5m9cc2]
          securityContext: {privileged: true}
        volumes:
        - name: payloads
          hostPath: {path: /etc/cvo/updatepayloads}
  status: {startTime: '2025-10-14T14:58:30Z', active: 1}
