#@data/values-schema
---
namespace: default
image: example.com/web:1.4.2
replicas: 1
