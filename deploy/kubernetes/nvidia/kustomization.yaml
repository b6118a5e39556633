resources: [../agent]
nameSuffix: -nvidia
labels:
  - pairs: {app.kubernetes.io/instance: nvidia}
    includeSelectors: true
patches:
  - path: devices.yaml
images:
  # Yours: deploy/Dockerfile's target `agent`, on an image with your framework.
  - {name: benchlane-agent, newName: benchlane-agent-nvidia}
