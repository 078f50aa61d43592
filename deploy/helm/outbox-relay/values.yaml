# No image is published: build the Dockerfile, push it, and name it here.
image:
  repository: ""
  tag: ""
imagePullSecrets: []

# One leads, and the others stand by.
replicas: 2

# A Secret that you create. All its keys are files in /etc/outbox-relay, and each
# key listed here sets its variable: database-url sets OUTBOX_DATABASE_URL_FILE.
secret:
  name: outbox-relay
  keys: [database-url, endpoint-secret]

# The settings that are not secret, such as OUTBOX_ENDPOINT_URL: https://example.com/webhooks
env: {}

# How long a stop waits for requests in flight. The pod's grace period is 10 s longer.
shutdownSeconds: 20

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {cpu: "1", memory: 512Mi}

# The API, the console and the portal, on a Service inside the cluster. The Secret needs the key admin-token.
admin:
  enabled: false

# With a host, an Ingress routes /portal/ to the admin listener, and nothing else.
portal:
  host: ""
  ingressClassName: ""
  tlsSecretName: ""
  annotations: {}

monitoring:
  # A PodMonitor and a PrometheusRule. Both need the Prometheus Operator.
  enabled: false
  # The rules cover every relay that a Prometheus scrapes, so turn them off in a second release.
  rules: true
  # What your Prometheus selects them by, such as release: kube-prometheus-stack
  labels: {}
  # A ConfigMap with the label grafana_dashboard, for Grafana's dashboard sidecar.
  dashboard: false
  # Run no relay, and watch the Kustomize component's sidecars in this namespace.
  sidecars: false

# Placed in the pod as they are. A database proxy goes in initContainers, with restartPolicy: Always.
podAnnotations: {}
podLabels: {}
serviceAccountName: ""
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
initContainers: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Set both to null where the cluster assigns the user, as OpenShift does.
runAsUser: 65532
runAsGroup: 65532
