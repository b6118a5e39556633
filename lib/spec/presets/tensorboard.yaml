# Event files. Each scalar's tag is a metric, and the job gives it a unit and a direction.
formats:
  tensorboard:
    type: tensorboard
    varying: "@folder"
    fields: {"*": "*"}
