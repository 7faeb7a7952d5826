environments: [staging, prod]
apps:
  - path: apps/{app}/overlays/{env}
