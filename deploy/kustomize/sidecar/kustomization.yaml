# Adds the relay to each Deployment or StatefulSet that has the label outbox-relay/sidecar: "true".
# ../example uses it, and docs/kubernetes.md explains it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - path: sidecar.yaml
    target: &labelled
      kind: Deployment|StatefulSet
      labelSelector: outbox-relay/sidecar=true
  # A merge puts the relay first. Last, it starts after a database proxy and stops before it.
  - target: *labelled
    patch: |
      - {op: test, path: /spec/template/spec/initContainers/0/name, value: outbox-relay}
      - {op: move, from: /spec/template/spec/initContainers/0, path: /spec/template/spec/initContainers/-}
