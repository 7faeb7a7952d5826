environments: [staging, prod]
defaults: {namespace: billing}
apps:
  - path: apps/{app}
  - path: apps/invoices
    overrides:
      prod: {values: {replicas: 5}}
