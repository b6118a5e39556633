# What the agents of every vendor share. Apply ../nvidia or ../ascend, which complete it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: benchlane-agent
  namespace: benchlane
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: benchlane-agent}
  # A pod's end is the end of its runs, so pods are replaced only when you delete them.
  updateStrategy: {type: OnDelete}
  template:
    metadata:
      labels: {app.kubernetes.io/name: benchlane-agent}
    spec:
      # Drivers name processes by the host's ids, and an intruder is known by those.
      hostPID: true
      # For runs on several nodes, and so that results carry the node's host name.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      # Users' commands could read both.
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: agent
          image: benchlane-agent:0.2.0
          args:
            - --access=/etc/benchlane/agent.access
            - --state=/var/lib/benchlane-agent
            - --name=$(NODE_NAME)
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          # No limit on CPU or memory: throttling would pass for a slow model.
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              # To run commands as another user, and to watch, end and clean up after them.
              # The last lifts their limit on locked memory, which RDMA needs.
              add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID, SYS_PTRACE, SYS_RESOURCE]
          volumeMounts:
            - {name: access, mountPath: /etc/benchlane, readOnly: true}
            - {name: state, mountPath: /var/lib/benchlane-agent}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: access
          secret: {secretName: benchlane-agent, defaultMode: 256}  # 0400
        # The agent's identity, its builds and unsent results must outlive the pod.
        - name: state
          hostPath: {path: /var/lib/benchlane-agent, type: DirectoryOrCreate}
        # Data loaders and collectives need more than a container's 64 MiB.
        - name: shm
          emptyDir: {medium: Memory}
