environments:
  staging: {kubeVersion: "1.34"}
  prod: {kubeVersion: "1.33", apiVersions: [monitoring.coreos.com/v1]}
apps:
  - path: charts/web
    namespace: web
    valueFiles: [{path: "values-{env}.yaml", optional: true}]
