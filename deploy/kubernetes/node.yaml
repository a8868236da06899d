# The retrieval node. Put an ingress with TLS in front of its service.
apiVersion: apps/v1
kind: Deployment
metadata: {name: symspot-node}
spec:
  replicas: 1
  strategy: {type: Recreate}  # one node at a time has the state
  selector:
    matchLabels: {app: symspot, role: node}
  template:
    metadata:
      labels: {app: symspot, role: node}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: node
          image: symspot:0.1.0
          args: [symspot, serve, $(INDEX), --host, 0.0.0.0, --port, "8000"]
          env:
            - {name: SYMSPOT_TOKEN, valueFrom: {secretKeyRef: {name: symspot-node, key: token}}}
            - {name: SYMSPOT_STATE, value: /state}
          readinessProbe: {httpGet: {path: /healthz, port: 8000}}
          resources: {requests: {cpu: "2", memory: 4Gi}}
          envFrom: [{secretRef: {name: symspot-storage}}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: cache, mountPath: /cache}, {name: state, mountPath: /state}]
      volumes: [{name: cache, emptyDir: {}}, {name: state, persistentVolumeClaim: {claimName: symspot-state}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: symspot-state}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: symspot-node}
spec:
  type: ClusterIP
  selector: {app: symspot, role: node}
  ports: [{port: 8000}]
