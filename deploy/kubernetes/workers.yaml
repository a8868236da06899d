# A Dask scheduler and its workers. Only they and the nightly job may reach each other.
apiVersion: apps/v1
kind: Deployment
metadata: {name: symspot-scheduler}
spec:
  replicas: 1
  selector:
    matchLabels: {app: symspot, role: scheduler}
  template:
    metadata:
      labels: {app: symspot, role: scheduler}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: scheduler
          image: symspot:0.1.0
          args: [dask, scheduler, --no-dashboard, --dashboard-address, "127.0.0.1:0"]
          resources: {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 2Gi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: cache, mountPath: /cache}]
      volumes: [{name: cache, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: symspot-scheduler}
spec:
  type: ClusterIP
  selector: {app: symspot, role: scheduler}
  ports: [{port: 8786}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: symspot-worker}
spec:
  replicas: 4
  selector:
    matchLabels: {app: symspot, role: worker}
  template:
    metadata:
      labels: {app: symspot, role: worker}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: worker
          image: symspot:0.1.0
          # Dask's own limit would be the pod's memory divided by the host's cores.
          args: [dask, worker, "tcp://symspot-scheduler:8786", --nthreads, "1", --memory-limit, "0", --no-dashboard]
          resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 3Gi}}
          envFrom: [{secretRef: {name: symspot-storage}}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: cache, mountPath: /cache}]
      volumes: [{name: cache, emptyDir: {}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: symspot-cluster}
spec:
  podSelector:
    matchLabels: {app: symspot}
    matchExpressions: [{key: role, operator: In, values: [scheduler, worker]}]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: symspot}
            matchExpressions: [{key: role, operator: In, values: [scheduler, worker, index]}]
