function(name, image, replicas) {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: name, labels: { environment: std.extVar('env') } },
  spec: {
    replicas: replicas,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: name, image: image }] },
    },
  },
}
