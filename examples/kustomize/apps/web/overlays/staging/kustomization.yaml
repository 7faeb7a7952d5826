namespace: web
resources: [../../base]
configMapGenerator:
  - name: web
    literals: [LOG_LEVEL=debug]
