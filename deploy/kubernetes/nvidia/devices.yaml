apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: benchlane-agent
  namespace: benchlane
spec:
  template:
    spec:
      nodeSelector: {benchlane/agent: nvidia}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      # Where NVIDIA's runtime is not the node's default:
      # runtimeClassName: nvidia
      containers:
        - name: agent
          env:
            # `utility` brings NVML, which the agent loads.
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility"}
          resources:
            # All of the node's GPUs, so that the device plugin gives none to another pod.
            limits: {nvidia.com/gpu: 8}
