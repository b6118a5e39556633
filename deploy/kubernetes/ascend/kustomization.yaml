resources: [../agent]
nameSuffix: -ascend
labels:
  - pairs: {app.kubernetes.io/instance: ascend}
    includeSelectors: true
patches:
  - path: devices.yaml
images:
  # Yours: deploy/Dockerfile's target `agent`, on an image with your framework.
  - {name: benchlane-agent, newName: benchlane-agent-ascend}
