environments:
  prod: {kubeVersion: "1.33"}
apps:
  - path: module
    name: web
    namespace: shop
    valueFiles: [../prod.yaml]
  - path: bundle.cue
    name: shop
    values: {GREETING: hi}
