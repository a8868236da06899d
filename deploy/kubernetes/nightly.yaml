# The nightly job. ARCHIVE and INDEX come from the secret symspot-storage, with the store's credentials.
apiVersion: batch/v1
kind: CronJob
metadata: {name: symspot-index}
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      podFailurePolicy:  # status 3 means that it committed but skipped files; a second try would do the same
        rules: [{action: FailJob, onExitCodes: {operator: In, values: [2, 3]}}]
      template:
        metadata:
          labels: {app: symspot, role: index}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
          containers:
            - name: index
              image: symspot:0.1.0
              args: [symspot, index, $(ARCHIVE), $(INDEX), --cluster, "tcp://symspot-scheduler:8786", --format, json]
              resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
              envFrom: [{secretRef: {name: symspot-storage}}]
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              volumeMounts: [{name: cache, mountPath: /cache}]
          volumes: [{name: cache, emptyDir: {}}]
