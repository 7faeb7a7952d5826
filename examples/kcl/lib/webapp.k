_env: str = option("env")

schema WebApp:
    """A stateless service: a Deployment and its Service, with an Ingress if it has a host."""
    name: str
    image: str
    port: int = 8080
    replicas: int = option("replicas") or (3 if _env == "prod" else 1)
    variables: {str:str} = {}
    host?: str

    check:
        ":" in image, "the image needs a tag"
        0 < port < 65536

render = lambda app: WebApp -> [any] {
    _labels = {"app.kubernetes.io/name" = app.name}
    _metadata = {name = app.name, labels = _labels}
    _deployment = {
        apiVersion = "apps/v1"
        kind = "Deployment"
        metadata = _metadata
        spec = {
            replicas = app.replicas
            selector.matchLabels = _labels
            template.metadata.labels = _labels
            template.spec.containers = [{
                name = app.name
                image = app.image
                ports = [{name = "http", containerPort = app.port}]
                env = [{name = key, value = text} for key, text in {ENVIRONMENT = _env, **app.variables}]
                readinessProbe.httpGet = {path = "/healthz", port = "http"}
            }]
        }
    }
    _service = {
        apiVersion = "v1"
        kind = "Service"
        metadata = _metadata
        spec = {selector = _labels, ports = [{name = "http", port = 80, targetPort = "http"}]}
    }
    _ingress = {
        apiVersion = "networking.k8s.io/v1"
        kind = "Ingress"
        metadata = _metadata
        spec.rules = [{
            host = app.host if _env == "prod" else "${_env}.${app.host}"
            http.paths = [{path = "/", pathType = "Prefix", backend.service = {name = app.name, port.name = "http"}}]
        }]
    }
    [_deployment, _service] + ([_ingress] if app.host else [])
}
