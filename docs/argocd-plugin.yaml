# Mount at /home/argocd/cmp-server/config/plugin.yaml in a sidecar of the repo server.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: hydrant
spec:
  generate:
    command: [sh, -c, 'exec hydrant render -- "${ARGOCD_ENV_TARGET:?set TARGET in plugin.env}"']
  preserveFileMode: true
