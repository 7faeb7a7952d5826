#@ load("@ytt:data", "data")
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  annotations: {kapp.k14s.io/change-group: example.com/settings}
data:
  url: #@ "http://web." + data.values.namespace
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {kapp.k14s.io/change-rule: upsert after upserting example.com/settings}
spec:
  replicas: #@ data.values.replicas
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: #@ data.values.image
