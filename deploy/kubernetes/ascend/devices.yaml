apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: benchlane-agent
  namespace: benchlane
spec:
  template:
    spec:
      nodeSelector: {benchlane/agent: ascend}
      tolerations:
        - {key: huawei.com/Ascend910, operator: Exists, effect: NoSchedule}
      containers:
        - name: agent
          env:
            # Where the agent and its runs find the driver. Older runtimes do not add it.
            - name: LD_LIBRARY_PATH
              value: /usr/local/Ascend/driver/lib64/driver:/usr/local/Ascend/driver/lib64/common
          resources:
            # All of the node's chips. Ascend Docker Runtime mounts them and the driver.
            limits: {huawei.com/Ascend910: 8}
          volumeMounts:
            # The chips' own addresses, for rank tables.
            - {name: hccn, mountPath: /etc/hccn.conf, readOnly: true}
      volumes:
        - name: hccn
          hostPath: {path: /etc/hccn.conf, type: FileOrCreate}
