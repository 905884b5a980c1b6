# One campaign on 16 pods. Each pod does its own shard, and the first failure ends the Job.
#
# The image holds your package's test binary, built with
#   CGO_ENABLED=0 go test -c -o commit.test ./commit
# For a program that speaks the --exec conversation, use this command instead:
#   [lockstep, fuzz, 2pc, --exec, ./my-commit, --seed, "7", --runs, "100000000"]
apiVersion: batch/v1
kind: Job
metadata:
  name: lockstep-campaign
spec:
  completionMode: Indexed
  completions: 16
  parallelism: 16
  # A shard is deterministic, so a failure would only come again. A pod that is evicted starts over.
  backoffLimit: 0
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
      containers:
        - name: campaign
          image: registry.example/my-commit-tests:1.0
          command: [/commit.test, -test.run=^TestCampaign$, -test.timeout=0]
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            # The number after the slash must equal completions.
            - name: LOCKSTEP_SHARD
              value: $(INDEX)/16
          resources:
            requests: {cpu: "4", memory: 1Gi}
            limits: {cpu: "4", memory: 1Gi}
