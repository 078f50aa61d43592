apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [shop.yaml]
components: [../sidecar]

images:
  - name: outbox-relay.invalid/outbox-relay
    newName: registry.example.com/outbox-relay
    newTag: v0.1.0

# The keys of the Secret named outbox-relay are files in /etc/outbox-relay.
configMapGenerator:
  - name: outbox-relay
    literals:
      - OUTBOX_DATABASE_URL_FILE=/etc/outbox-relay/database-url
      - OUTBOX_ENDPOINT_SECRET_FILE=/etc/outbox-relay/endpoint-secret
      - OUTBOX_ENDPOINT_URL=https://example.com/webhooks
      - OUTBOX_ENVIRONMENT=production
