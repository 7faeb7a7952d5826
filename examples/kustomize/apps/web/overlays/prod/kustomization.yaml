namespace: web
resources: [../../base]
components: [../../../../components/highly-available]
