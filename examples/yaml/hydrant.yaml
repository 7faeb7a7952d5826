environments:
  staging:
    images: ["example.com/docs/site:1.3.0"]
  prod: {}
defaults: {namespace: docs}
apps:
  - path: apps/{app}
