release: {for: argo}
environments:
  dev: {kubeVersion: "1.33"}
  prod:
    kubeVersion: "1.33"
    images: ["example.com/shop/web:1.4.2"]
apps:
  - path: shop
    overrides:
      prod: {values: {replicas: 3}}
