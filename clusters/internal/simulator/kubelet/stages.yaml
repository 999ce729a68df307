# When kwok plays a node or a pod. What a pod's containers then do is decided in runtime.go,
# and when a deleted pod goes in terminate.go.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-ready}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
    - {key: '.status.conditions.[] | select(.type == "Ready") | .status', operator: NotIn, values: ["True"]}
  next:
    statusTemplate: |
      {{ $now := Now | Quote }}
      conditions:
      - {type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, lastHeartbeatTime: {{ $now }}}
      - {type: DiskPressure, status: "False", reason: KubeletHasNoDiskPressure, lastHeartbeatTime: {{ $now }}}
      - type: Ready
        status: "True"
        reason: KubeletReady
        message: kubelet is posting ready status
        lastHeartbeatTime: {{ $now }}
        lastTransitionTime: {{ $now }}
      addresses:
      - {type: InternalIP, address: {{ NodeIP | Quote }}}
      - {type: Hostname, address: {{ .metadata.name | Quote }}}
      daemonEndpoints: {kubeletEndpoint: {Port: {{ NodePort }}}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-start}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Pending, Running]}
    - key: 'any(.status.conditions[]?; .type == "Ready" and .status == "True") and all(.metadata.ownerReferences[]?; .kind != "Job") | tostring'
      operator: In
      values: ["false"]
  delay:
    # A container that waits is retried. Others take their readiness probe's delay.
    durationFrom:
      expressionFrom: >-
        if any(.status.containerStatuses[]?; .state.waiting.reason == "ContainerCreating") then "200ms"
        elif any(.status.containerStatuses[]?; .state.waiting) then "1s"
        else [.spec.containers[].readinessProbe.initialDelaySeconds // 0] | "\(max * 1000 + 20)ms" end
  next:
    statusTemplate: |
      {{ RunPod . (or .status.podIP (PodIPWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace)) }}
