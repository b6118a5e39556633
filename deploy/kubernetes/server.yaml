apiVersion: v1
kind: Namespace
metadata:
  name: benchlane
  labels:
    # The agents use the host's processes, network and a folder of it.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: Service
metadata:
  name: benchlane
  namespace: benchlane
spec:
  selector: {app.kubernetes.io/name: benchlane-server}
  ports:
    - {name: grpc, port: 7420, targetPort: grpc}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: benchlane-server
  namespace: benchlane
spec:
  # One server owns one database. Runs go on while it is away.
  replicas: 1
  serviceName: benchlane
  selector:
    matchLabels: {app.kubernetes.io/name: benchlane-server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: benchlane-server}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 7420
        runAsGroup: 7420
        fsGroup: 7420
        # Otherwise every start would walk all the logs, and open the key to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: benchlane-server:0.2.0
          args:
            - --listen=0.0.0.0:7420
            - --advertise=benchlane.benchlane.svc:7420
          ports:
            - {name: grpc, containerPort: 7420}
          # The kubelet's gRPC probe speaks no TLS. The port opens once the database is migrated.
          readinessProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        # Block storage: SQLite is not safe on NFS.
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
