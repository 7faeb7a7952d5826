environments: [staging, prod]
apps:
  - path: apps/{app}
    namespace: web
