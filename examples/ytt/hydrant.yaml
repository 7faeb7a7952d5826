release: {for: argo}
environments: [staging, prod]
apps:
  - path: web
    namespace: web
    valueFiles: [{path: "values-{env}.yaml", optional: true}]
