# The daemon, and the monitor by which the Prometheus Operator scrapes it. Every pod of the cluster can read its pages.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: heapsoak}
spec:
  serviceName: heapsoak
  replicas: 1
  selector: {matchLabels: {app: heapsoak}}
  template:
    metadata: {labels: {app: heapsoak}}
    spec:
      terminationGracePeriodSeconds: 120
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001}
      containers:
        - name: heapsoak
          image: heapsoak:0.3.0
          args: [serve, /etc/heapsoak/demo.yaml, --listen, "0.0.0.0:19743", --out, /var/lib/heapsoak/soak]
          ports: [{name: http, containerPort: 19743}]
          startupProbe: {httpGet: {path: /-/ready, port: http}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 120}
          livenessProbe: {httpGet: {path: /-/healthy, port: http}, periodSeconds: 30, timeoutSeconds: 10}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: state, mountPath: /var/lib/heapsoak}]
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 5Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: heapsoak, labels: {app: heapsoak}}
spec:
  clusterIP: None
  selector: {app: heapsoak}
  ports: [{name: http, port: 19743, targetPort: http}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: heapsoak}
spec:
  selector: {matchLabels: {app: heapsoak}}
  endpoints:
    - port: http
      interval: 15s
      # A pod's address changes with every restart, and its name does not.
      relabelings: [{sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}]
