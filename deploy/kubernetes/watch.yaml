# Watches each container and service on every node. To choose others, or to give them terms, add a config:
#   kubectl create configmap heapsoak-watch --from-file=watch.yaml
# It sees the whole node, so it serves only metrics and health checks. The NetworkPolicy at the end lets in only
# Prometheus: change its namespace if yours is not in `monitoring`.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: heapsoak-watch}
spec:
  selector: {matchLabels: {app: heapsoak-watch}}
  template:
    metadata: {labels: {app: heapsoak-watch}}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      containers:
        - name: heapsoak
          image: heapsoak:0.3.0
          args: [serve, /etc/heapsoak/watch.yaml, --or-each, --listen, "0.0.0.0:19743", --metrics-only, --out, /var/lib/heapsoak/watch]
          ports: [{name: http, containerPort: 19743}]
          livenessProbe: {httpGet: {path: /-/healthy, port: http}, periodSeconds: 30, timeoutSeconds: 10}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            # Kubernetes gives capabilities only to root, and the default AppArmor profile hides other processes' memory.
            runAsUser: 0
            capabilities: {drop: [ALL], add: [SYS_PTRACE, DAC_READ_SEARCH]}
            appArmorProfile: {type: Unconfined}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /etc/heapsoak, readOnly: true}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            # The names of these links are those of the containers. The logs that they lead to are not mounted.
            - {name: names, mountPath: /var/log/containers, readOnly: true}
            - {name: state, mountPath: /var/lib/heapsoak}
      volumes:
        - {name: config, configMap: {name: heapsoak-watch, optional: true}}
        - {name: cgroups, hostPath: {path: /sys/fs/cgroup}}
        - {name: names, hostPath: {path: /var/log/containers}}
        - {name: state, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: heapsoak-watch, labels: {app: heapsoak-watch}}
spec:
  clusterIP: None
  selector: {app: heapsoak-watch}
  ports: [{name: http, port: 19743, targetPort: http}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: heapsoak-watch}
spec:
  selector: {matchLabels: {app: heapsoak-watch}}
  endpoints:
    - port: http
      interval: 15s
      relabelings: [{sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: heapsoak-watch}
spec:
  podSelector: {matchLabels: {app: heapsoak-watch}}
  # It makes no connection of its own. The node's health checks need no rule.
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: http}]
      from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
          podSelector: {matchLabels: {app.kubernetes.io/name: prometheus}}
