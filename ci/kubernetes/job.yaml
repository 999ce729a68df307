# Set the image, and create this with `kubectl create`. It needs a ReadWriteMany claim named
# hopcheck-results, and a ConfigMap hopcheck-policy made from policy.yaml.
# The claim keeps each night below nights/, beside the history page that pages.yaml serves.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: hopcheck-nightly-
spec:
  completionMode: Indexed
  # One more than SHARDS: the last index is the gate, and its exit code is the Job's.
  completions: 3
  parallelism: 3
  backoffLimit: 0
  activeDeadlineSeconds: 28800
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: hopcheck
        image: registry.example.com/hopcheck:latest
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        resources: {requests: {cpu: "2", memory: 3Gi}}
        env:
        - {name: SHARDS, value: "2"}
        - {name: KEEP_DAYS, value: "90"}
        - {name: JOB, valueFrom: {fieldRef: {fieldPath: "metadata.labels['job-name']"}}}
        command: [bash, -c]
        args:
        - |
          set -eu
          nights=/results/nights
          night=$nights/$JOB
          mkdir -p "$night"
          if [ "$JOB_COMPLETION_INDEX" -lt "$SHARDS" ]; then
            shard=$((JOB_COMPLETION_INDEX + 1))
            hopcheck run nightly --shard "$shard/$SHARDS" --retries 1 --artifacts "$night/shard-$shard" || true
            exec touch "$night/ended-$shard"
          fi
          for ((shard = 1; shard <= SHARDS; shard++)); do
            until [ -e "$night/ended-$shard" ]; do sleep 10; done
          done
          find "$nights" -mindepth 1 -maxdepth 1 -type d -mtime "+$KEEP_DAYS" -exec rm -rf {} +
          hopcheck history "$nights" --reports "$nights" && cp "$nights/history-summary.html" "$nights/index.html"
          exec hopcheck gate "$night" --history "$nights" --policy /policy/policy.yaml --reports "$night"
        volumeMounts:
        - {name: results, mountPath: /results}
        - {name: policy, mountPath: /policy}
      volumes:
      - {name: results, persistentVolumeClaim: {claimName: hopcheck-results}}
      - {name: policy, configMap: {name: hopcheck-policy}}
