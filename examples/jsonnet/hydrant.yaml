environments: [staging, prod]
apps:
  - path: apps/{app}
    namespace: web
    libs: [../../lib]
    overrides:
      prod: {values: {replicas: 3}}
