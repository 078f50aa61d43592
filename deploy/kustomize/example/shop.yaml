# Stands for your own Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  labels:
    outbox-relay/sidecar: "true"
spec:
  replicas: 2
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      # 30 for the shop, and then 30 for the relay.
      terminationGracePeriodSeconds: 60
      containers:
        - name: shop
          image: registry.example.com/shop:v1
          ports:
            - {name: http, containerPort: 8080}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
