# Where the Terraform resource is named, so that a namePrefix or nameSuffix reaches the gate and its Role.
nameReference:
  - kind: Terraform
    group: infra.contrib.fluxcd.io
    fieldSpecs:
      - {kind: Role, path: rules/resourceNames}
      - {kind: Job, path: spec/template/spec/containers/args}
