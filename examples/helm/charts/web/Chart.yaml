apiVersion: v2
name: web
version: 1.0.0
dependencies:
  - {name: labels, version: 1.x, repository: "file://../labels"}
