apiVersion: apps/v1
kind: Deployment
metadata:
  name: localmass
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: localmass}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  # Time for clients to find a new replica before the next old one goes.
  minReadySeconds: 30
  template:
    metadata:
      labels: {app.kubernetes.io/name: localmass}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      # Their variables would begin with LOCALMASS_, like the server's settings.
      enableServiceLinks: false
      # Longer than the server's drain delay and drain timeout together.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: localmass}
      containers:
        - name: server
          image: localmass
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9090}
          # The server sizes its threads and its memory budget by the limits.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
            timeoutSeconds: 3
          # A replica with no room for connections is not ready, but is alive.
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
