environments: [staging, prod]
defaults: {namespace: shop}
apps:
  - path: apps/{app}
