local deployment = import 'deployment.libsonnet';

function(replicas=1) {
  web: { deployment: deployment('web', 'example.com/web:1.4.2', replicas) },
}
