# A night in four shards, on Kubernetes 1.29 or later. The fifth pod waits for them, merges them, and gives the job
# its outcome. The image is built from deploy/Dockerfile; add your modules and config to it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: heapsoak-nights}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 20Gi}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: heapsoak-nightly}
spec:
  schedule: "0 22 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 5
      parallelism: 5
      backoffLimitPerIndex: 0
      activeDeadlineSeconds: 43200
      template:
        spec:
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
          containers:
            - name: heapsoak
              image: heapsoak:0.3.0
              workingDir: /var/lib/heapsoak
              env:
                - {name: SHARDS, value: "4"}
                - {name: CONFIG, value: /etc/heapsoak/nightly.yaml}
                # How long the merge waits for all shards, and for one that has started and then fallen silent.
                - {name: PATIENCE_SECONDS, value: "39600"}
                - {name: SILENCE_SECONDS, value: "300"}
                - name: NIGHT
                  valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}}
              command:
                - bash
                - -c
                - |
                  mkdir -p "$NIGHT"
                  if [ "$JOB_COMPLETION_INDEX" -lt "$SHARDS" ]; then
                    # A kill for want of memory takes this script too, so it shows that it is alive.
                    while echo "$SECONDS" >"$NIGHT/alive-$JOB_COMPLETION_INDEX"; do sleep 10; done >/dev/null 2>&1 &
                    heapsoak run "$CONFIG" --shard "$JOB_COMPLETION_INDEX/$SHARDS" --history history \
                      --out "$NIGHT/shard-$JOB_COMPLETION_INDEX" --listen off
                    kill $!
                    exec touch "$NIGHT/ended-$JOB_COMPLETION_INDEX"
                  fi
                  for ((index = 0; index < SHARDS; index++)); do
                    sign="" deadline=$PATIENCE_SECONDS
                    until [ -e "$NIGHT/ended-$index" ] || ((SECONDS >= deadline || SECONDS >= PATIENCE_SECONDS)); do
                      latest=$(cat "$NIGHT/alive-$index" 2>/dev/null)
                      if [ "$latest" != "$sign" ]; then sign=$latest deadline=$((SECONDS + SILENCE_SECONDS)); fi
                      sleep 1
                    done
                  done
                  heapsoak prune history --keep 120
                  exec heapsoak report "$NIGHT"/shard-* --out "$NIGHT"
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {cpu: "2", memory: 4Gi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              volumeMounts: [{name: nights, mountPath: /var/lib/heapsoak}]
          volumes:
            - name: nights
              persistentVolumeClaim: {claimName: heapsoak-nights}
